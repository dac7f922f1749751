/* Usage: churn THREADS ASSETS
 * Threads replace small blocks, in batches that go in turn straight to libc and through the tracker. Prints the CPU
 * nanoseconds of a free and a malloc in libc, what the tracker adds, and how many blocks the tag Churn should hold. */
#include "measure.h"
#include "turns.h"

#include <llm/llm.h>

enum { PAIRS_PER_BATCH = 1 << 20, LIVE = 1024, BLOCKS_PER_VISIT = 16, MOST_ASSETS = 100000 };

/* Aligned, so that threads share no cache line. */
static struct churner {
    _Alignas(128) void *blocks[LIVE];
    uint32_t random;
    size_t next_block, next_asset;
} churners[MOST_THREADS][SIDES];

static struct allocator allocators[SIDES];
static size_t threads, assets;
static char asset_names[MOST_ASSETS][32];
static void *volatile kept;

static void replace_blocks(struct churner *churner, const struct allocator *allocator)
{
    for (int i = 0; i < BLOCKS_PER_VISIT; i++) {
        void **block = &churner->blocks[churner->next_block++ % LIVE];
        allocator->release(*block);
        *block = allocator->allocate(16 * (1 + random_below(&churner->random, 16)));
    }
}

/* Both sides enter the assets' scopes, so the difference is that of the allocations alone. */
static void run_batch(size_t thread, enum side side)
{
    struct churner *churner = &churners[thread][side];
    LLM_SCOPE_NAMED("Churn");
    for (size_t visit = PAIRS_PER_BATCH / BLOCKS_PER_VISIT / threads; visit > 0; visit--) {
        if (assets)
            llm_push_asset(asset_names[churner->next_asset++ % assets]);
        replace_blocks(churner, &allocators[side]);
        if (assets)
            llm_pop();
    }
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
    allocators[PLAIN] = allocator_of(PLAIN);
    allocators[TRACKED] = allocator_of(TRACKED);
    load_assets();

    const struct cost cost = time_in_turns(threads, PAIRS_PER_BATCH, run_batch);
    printf("%.3f %.3f %zu\n", cost.plain, cost.added, threads * LIVE);
    return 0;
}
