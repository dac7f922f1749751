/* Usage: churn THREADS ASSETS
 * Threads replace small blocks, in batches that go in turn straight to libc and through the tracker. Prints the CPU
 * nanoseconds of a free and a malloc in libc, what the tracker adds, and how many blocks the tag Churn should hold. */
#include "measure.h"

#include <dlfcn.h>
#include <llm/llm.h>
#include <pthread.h>

enum { BATCHES = 21, PAIRS_PER_BATCH = 1 << 20, LIVE = 1024, BLOCKS_PER_VISIT = 16 };
enum { MOST_THREADS = 64, MOST_ASSETS = 100000 };
enum side { PLAIN, TRACKED, SIDES };

static struct allocator {
    void *(*allocate)(size_t size);
    void (*release)(void *block);
} allocators[SIDES] = {[TRACKED] = {malloc, free}};

struct churner {
    void *blocks[LIVE];
    uint32_t random;
    size_t next_block, next_asset;
};

static size_t threads, assets;
static char asset_names[MOST_ASSETS][32];
static void *volatile kept;
static pthread_barrier_t barrier;
static double costs[SIDES][BATCHES];

static void replace_blocks(struct churner *churner, const struct allocator *allocator)
{
    for (int i = 0; i < BLOCKS_PER_VISIT; i++) {
        void **block = &churner->blocks[churner->next_block++ % LIVE];
        churner->random = churner->random * 1664525 + 1013904223;
        allocator->release(*block);
        *block = allocator->allocate((size_t)16 * (1 + (churner->random >> 28)));
    }
}

/* Both sides enter the assets' scopes, so the difference is that of the allocations alone. */
static void run_batch(struct churner *churner, const struct allocator *allocator)
{
    for (size_t visit = PAIRS_PER_BATCH / BLOCKS_PER_VISIT / threads; visit > 0; visit--) {
        if (assets)
            llm_push_asset(asset_names[churner->next_asset++ % assets]);
        replace_blocks(churner, allocator);
        if (assets)
            llm_pop();
    }
}

/* One thread gets a table for the costs, and reads the clock of the whole process. */
static void *churn(void *table)
{
    double(*timed)[BATCHES] = table;
    struct churner churners[SIDES] = {0};
    LLM_SCOPE_NAMED("Churn");
    for (int batch = 0; batch < BATCHES; batch++)
        for (int side = 0; side < SIDES; side++) {
            const double began = timed ? nanoseconds(CLOCK_PROCESS_CPUTIME_ID) : 0;
            pthread_barrier_wait(&barrier);
            run_batch(&churners[side], &allocators[side]);
            pthread_barrier_wait(&barrier);
            if (timed)
                timed[side][batch] = (nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - began) / PAIRS_PER_BATCH;
        }
    return NULL;
}

/* Each keeps a block, so that all of them are alive. */
static void load_assets(void)
{
    for (size_t i = 0; i < assets; i++) {
        snprintf(asset_names[i], sizeof *asset_names, "/Game/Props/Prop%u", (unsigned)i);
        LLM_SCOPE_ASSET(asset_names[i]);
        kept = malloc(64);
    }
}

int main(int argc, char **argv)
{
    require(argc == 3 && llm_is_active(), "Usage: llmtop run -- churn THREADS ASSETS");
    threads = strtoul(argv[1], NULL, 10);
    assets = strtoul(argv[2], NULL, 10);
    require(threads >= 1 && threads <= MOST_THREADS && assets <= MOST_ASSETS, "churn: a number is out of range");
    void *libc = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
    require(libc != NULL, "churn: this needs glibc");
    *(void **)&allocators[PLAIN].allocate = dlsym(libc, "malloc");
    *(void **)&allocators[PLAIN].release = dlsym(libc, "free");
    load_assets();

    /* The main thread only waits: while a process has one thread, libc takes no locks. */
    pthread_t workers[MOST_THREADS];
    pthread_barrier_init(&barrier, NULL, (unsigned)threads);
    for (size_t i = 0; i < threads; i++)
        require(pthread_create(&workers[i], NULL, churn, i == 0 ? costs : NULL) == 0, "churn: cannot start a thread");
    for (size_t i = 0; i < threads; i++)
        pthread_join(workers[i], NULL);

    for (int batch = 0; batch < BATCHES; batch++)
        costs[TRACKED][batch] -= costs[PLAIN][batch];
    printf("%.3f %.3f %zu\n", median(costs[PLAIN], BATCHES), median(costs[TRACKED], BATCHES), threads * LIVE);
    return 0;
}
