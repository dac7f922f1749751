/* An untagged server with a small leak beside a churning 20 MB cache; everything goes through one wrapper.
 * audit_log leaks about 200 blocks of 48 bytes a second, all still reachable, on the thread worker-2.
 * Prints its PID once the cache is full, and runs until standard input ends.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEEP_FRAME __attribute__((noinline))
enum { WORKERS = 4, SLOTS = 2000 };

static void *volatile caches[WORKERS][SLOTS];
static void *volatile audit_back_stack;
static pthread_barrier_t caches_full;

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
    *entry = audit_back_stack;
    audit_back_stack = entry;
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
    pthread_barrier_wait(&caches_full);
    while (true) {
        for (int request = 0; request < 20; request++)
            cache_put(worker, rand_r(&seed) % SLOTS, &seed);
        if (worker == 2)
            audit_log();
        usleep(5000);
    }
    return NULL;
}

int main(void)
{
    pthread_barrier_init(&caches_full, NULL, WORKERS + 1);
    for (intptr_t worker = 0; worker < WORKERS; worker++) {
        pthread_t thread;
        pthread_create(&thread, NULL, serve, (void *)worker);
    }
    pthread_barrier_wait(&caches_full);
    printf("%d\n", (int)getpid());
    fflush(stdout);
    while (getchar() != EOF) {
    }
    return 0;
}
