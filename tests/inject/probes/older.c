/* Usage: older SCENARIO. It has a heap before the test attaches, and changes it at each of the test's lines. */
#include "filter.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { SMALL_BLOCKS = 20000, SMALL = 1000, LARGE_BLOCKS = 10, NEW_BLOCKS = 1000, NEW = 3000 };

static void *volatile small[SMALL_BLOCKS], *volatile large[LARGE_BLOCKS], *volatile fresh[NEW_BLOCKS];

static void fill(void)
{
    for (size_t i = 0; i < SMALL_BLOCKS; i++)
        small[i] = hold(SMALL);
    for (size_t i = 0; i < LARGE_BLOCKS; i++)
        large[i] = hold(2 * MIB);
}

static __attribute__((noinline)) void allocate_anew(void)
{
    for (size_t i = 0; i < NEW_BLOCKS; i++) {
        free(fresh[i]);
        fresh[i] = memset(malloc(NEW), 1, NEW);
    }
}

static void free_half(void)
{
    for (size_t i = 0; i < SMALL_BLOCKS; i += 2)
        free(small[i]);
    for (size_t i = 0; i < LARGE_BLOCKS; i += 2)
        free(large[i]);
}

static __attribute__((noinline)) void resize_one(void)
{
    large[1] = realloc(large[1], 3 * MIB);
}

static void steps(void)
{
    fill();
    memset(mmap(NULL, 8 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 8 * MIB);
    probe_wait();
    allocate_anew();
    free_half();
    probe_wait();
    resize_one();
}

static void untouched(void)
{
    large[0] = malloc(400 * MIB);
}

static void renewing(void)
{
    for (;; allocate_anew())
        probe_wait();
}

static void forking(void)
{
    fill();
    probe_wait();
    if (fork() != 0)
        exit(wait(NULL) < 0);
    free_half();
    renewing();
}

static void loading(void)
{
    probe_wait();
    void *library = dlopen("libresolv.so.2", RTLD_LAZY | RTLD_DEEPBIND);
    void *(*allocate)(size_t size) = (void *(*)(size_t))dlsym(library, "malloc");
    large[0] = allocate(5 * MIB);
    static char *volatile text;
    text = memset(calloc(1, 2 * MIB), 'x', MIB);
    large[1] = strndup(text, MIB);
    CHECK(dlclose(library) == 0);
}

static void locked(void)
{
    CHECK(mlockall(MCL_FUTURE) == 0);
    renewing();
}

static void mild(void)
{
    filter_by_name("mild");
    renewing();
}

static void strict(void)
{
    filter_by_name("strict");
    renewing();
}

/* The only pointer to a block lies where no child has it. */
static void uninherited(void)
{
    const int advice[] = {MADV_DONTFORK, MADV_WIPEONFORK};
    for (size_t i = 0; i < 2; i++) {
        void **page = mmap(NULL, 4 * KIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(madvise(page, 4 * KIB, advice[i]) == 0);
        *page = malloc(NEW);
    }
    allocate_anew();
}

static void on_signal(int signal)
{
    (void)signal;
}

/* Each signal must end a pause. */
static void pausing(void)
{
    signal(SIGUSR1, on_signal);
    for (probe_announce();; probe_announce())
        pause();
}

int main(int count, char **arguments)
{
    (void)count;
    static const struct scenario scenarios[] = {SCENARIO(steps),   SCENARIO(untouched), SCENARIO(renewing),
                                                SCENARIO(forking), SCENARIO(loading),   SCENARIO(locked),
                                                SCENARIO(mild),    SCENARIO(strict),    SCENARIO(uninherited),
                                                SCENARIO(pausing), SCENARIO(fill),      {0}};
    return probe_main(scenarios, arguments);
}
