/* An untagged server with a small leak beside a churning 20 MB cache; everything goes through one wrapper.
 * audit_log leaks about 200 blocks of 48 bytes a second, all still reachable, on the thread worker-2.
 * Prints its PID once the cache is full, and runs until standard input ends. With the argument "lockstep" it does
 * 2.5 seconds of work at once for each line of input, answers the line, and otherwise stands still. */
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEEP_FRAME __attribute__((noinline))
enum { WORKERS = 4, SLOTS = 2000, ROUNDS_PER_STEP = 500 };

static void *volatile caches[WORKERS][SLOTS], *volatile audit_trail;
static pthread_barrier_t all_threads;
static void rest_after(long round);

KEEP_FRAME static void *xmalloc(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    *(volatile char *)block = 1;
    return block;
}

KEEP_FRAME static void audit_log(void)
{
    void **entry = xmalloc(48);
    *entry = audit_trail;
    audit_trail = entry;
}

KEEP_FRAME static void cache_put(int worker, int slot, unsigned *seed)
{
    free(caches[worker][slot]);
    caches[worker][slot] = xmalloc(500 + (size_t)rand_r(seed) % 4000);
}

static void *serve(void *number)
{
    int worker = (int)(intptr_t)number;
    unsigned seed = (unsigned)worker;
    char name[16];
    snprintf(name, sizeof name, "worker-%d", worker);
    pthread_setname_np(pthread_self(), name);
    for (int slot = 0; slot < SLOTS; slot++)
        cache_put(worker, slot, &seed);
    pthread_barrier_wait(&all_threads);
    for (long round = 1;; round++) {
        for (int request = 0; request < 20; request++)
            cache_put(worker, rand_r(&seed) % SLOTS, &seed);
        if (worker == 2)
            audit_log();
        rest_after(round);
    }
    return NULL;
}

static bool lockstep;

static void rest_after(long round)
{
    if (!lockstep) {
        usleep(5000);
    } else if (round % ROUNDS_PER_STEP == 0) {
        pthread_barrier_wait(&all_threads); /* this step is done */
        pthread_barrier_wait(&all_threads); /* the next is wanted */
    }
}

int main(int argc, char **argv)
{
    lockstep = argc > 1 && strcmp(argv[1], "lockstep") == 0;
    pthread_barrier_init(&all_threads, NULL, WORKERS + 1);
    for (intptr_t worker = 0; worker < WORKERS; worker++) {
        pthread_t thread;
        pthread_create(&thread, NULL, serve, (void *)worker);
    }
    pthread_barrier_wait(&all_threads);
    if (lockstep)
        pthread_barrier_wait(&all_threads);
    printf("%d\n", (int)getpid());
    fflush(stdout);
    for (int byte; (byte = getchar()) != EOF;) {
        if (lockstep && byte == '\n') {
            pthread_barrier_wait(&all_threads);
            pthread_barrier_wait(&all_threads);
            puts("done");
            fflush(stdout);
        }
    }
    return 0;
}
