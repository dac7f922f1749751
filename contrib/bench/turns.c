#include "turns.h"

#include "measure.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

enum { BATCHES = 21 };

struct team {
    void (*run_batch)(size_t thread, enum side side);
    pthread_barrier_t barrier;
};

struct member {
    struct team *team;
    size_t index;
    pthread_t thread;
    double spent[SIDES][BATCHES];
};

/* The tracker points even libc's own `malloc` at its hook, for plug-ins, but leaves the aliases alone. */
static void *find_in_libc(const char *alias)
{
    void *function = dlsym(RTLD_DEFAULT, alias);
    Dl_info found;
    require(function && dladdr(function, &found) && strstr(found.dli_fname, "/libc.so"), "this needs glibc, unhooked");
    return function;
}

struct allocator allocator_of(enum side side)
{
    struct allocator allocator = {malloc, realloc, free};
    if (side == PLAIN) {
        *(void **)&allocator.allocate = find_in_libc("__libc_malloc");
        *(void **)&allocator.resize = find_in_libc("__libc_realloc");
        *(void **)&allocator.release = find_in_libc("__libc_free");
    }
    return allocator;
}

/* Reading the process's clock leaves out what a thread on another core has used since the last tick, so each thread
 * reads its own. */
static void *take_turns(void *argument)
{
    struct member *member = argument;
    for (int batch = 0; batch < BATCHES; batch++)
        for (enum side side = 0; side < SIDES; side++) {
            pthread_barrier_wait(&member->team->barrier);
            const double began = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
            member->team->run_batch(member->index, side);
            member->spent[side][batch] = nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began;
        }
    return NULL;
}

struct cost time_in_turns(size_t threads, size_t operations, void (*run_batch)(size_t thread, enum side side))
{
    struct team team = {.run_batch = run_batch};
    struct member members[MOST_THREADS];
    pthread_barrier_init(&team.barrier, NULL, (unsigned)threads);

    /* The main thread only waits: while a process has one thread, libc takes no locks. */
    for (size_t i = 0; i < threads; i++) {
        members[i] = (struct member){.team = &team, .index = i};
        require(pthread_create(&members[i].thread, NULL, take_turns, &members[i]) == 0, "cannot start a thread");
    }

    double plain[BATCHES] = {0}, added[BATCHES] = {0};
    for (const struct member *member = members; member < members + threads; member++) {
        pthread_join(member->thread, NULL);
        for (int batch = 0; batch < BATCHES; batch++) {
            plain[batch] += member->spent[PLAIN][batch];
            added[batch] += member->spent[TRACKED][batch] - member->spent[PLAIN][batch];
        }
    }
    return (struct cost){.plain = median(plain, BATCHES) / (double)operations,
                         .added = median(added, BATCHES) / (double)operations};
}
