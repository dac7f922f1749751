/* Usage: shuffle SEED LEDGER. Threads allocate, resize and free one another's blocks through every entry point, under
 * random tags and assets. The probe writes its own ledger as JSON, in the shape of `llmtop dump`, and waits. */
#include "probe.h"

#include <llm/llm.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

enum { WAVES = 3, THREADS = 4, STEPS = 40000, SLOTS = 20000, TAGS = 12, ASSETS = 150 };

void free_sized(void *block, size_t size);
__attribute__((weak)) void *mallocx(size_t size, int flags);
#ifndef __GLIBC__
/* musl lacks one and bionic both, but libllm has them. */
void *valloc(size_t size);
void *pvalloc(size_t size);
#endif

#ifdef WITHOUT_CXX_RUNTIME
#define operator_new malloc
#define operator_delete free
#else
void *operator_new(size_t size) __asm__("_Znwm");
void operator_delete(void *block) __asm__("_ZdlPv");
#endif

struct slot {
    void *block;
    size_t size;
    int tag, asset;
    bool by_new;
    atomic_flag taken;
};

static struct slot slots[SLOTS];
static char tag_names[TAGS][32], asset_names[ASSETS][32];
static llm_tag tags[TAGS];

/* Mostly small, with every boundary between the map's planes, and a few that glibc maps by themselves. */
static size_t random_size(unsigned *seed)
{
    static const size_t edges[] = {0, 1, 8, 24, 31, 32, 33, 1023, 1024, 1025, 65519, 65520, 65521, 65536};
    const size_t roll = (size_t)rand_r(seed) % 1000, any = (size_t)rand_r(seed);
    if (roll < 30)
        return edges[any % (sizeof edges / sizeof *edges)];
    return any % (roll < 500 ? 64 : roll < 950 ? 1024 : roll < 998 ? 20000 : 2 * MIB);
}

static void *allocate(size_t *size, unsigned *seed)
{
    static const char text[] = "a string that strndup copies";
    const size_t alignment = (size_t)16 << rand_r(seed) % 6;
    void *block = NULL;
    switch (rand_r(seed) % 16) {
    case 0:
        *size = *size / 4 * 4;
        return calloc(*size / 4, 4);
    case 1:
        return realloc(NULL, *size);
    case 2:
        *size = *size / 2 * 2;
        return reallocarray(NULL, 2, *size / 2);
    case 3:
        return memalign(alignment, *size);
    case 4:
        *size = *size / alignment * alignment;
        return aligned_alloc(alignment, *size);
    case 5:
        return posix_memalign(&block, alignment, *size) == 0 ? block : NULL;
    case 6:
        return valloc(*size);
    case 7:
        if (mallocx) /* jemalloc has no pvalloc, and cannot free libc's */
            return mallocx(++*size, 0);
        block = pvalloc(*size + 1);
        *size = (*size + (size_t)getpagesize()) / (size_t)getpagesize() * (size_t)getpagesize();
        return block;
    case 8:
        *size = *size % sizeof text + 1;
        return strndup(text, *size - 1);
    default:
        return malloc(*size);
    }
}

static void step(struct slot *slot, unsigned *seed)
{
    const int tag = rand_r(seed) % TAGS, asset = rand_r(seed) % ASSETS, action = rand_r(seed) % 8;
    size_t size = random_size(seed);
    LLM_SCOPE(tags[tag]);
    LLM_SCOPE_ASSET(asset_names[asset]);
    if (slot->block && slot->by_new) {
        operator_delete(slot->block);
        slot->block = NULL;
        return;
    }
    if (slot->block && action == 0) {
        const volatile size_t impossible = SIZE_MAX / 4;
        CHECK(!realloc(slot->block, impossible)); /* and so the block keeps its tag */
        return;
    }
    if (slot->block && action > 3) {
        action % 2 ? free(slot->block) : free_sized(slot->block, slot->size);
        slot->block = NULL;
        return;
    }
    slot->by_new = !slot->block && action == 0;
    if (slot->block)
        slot->block = action % 2 ? realloc(slot->block, ++size) : reallocarray(slot->block, ++size, 1);
    else
        slot->block = slot->by_new ? operator_new(++size) : allocate(&size, seed);
    CHECK(slot->block);
    slot->size = size;
    slot->tag = tag;
    slot->asset = asset;
}

static void *work(void *first_seed)
{
    unsigned seed = (unsigned)(uintptr_t)first_seed;
    for (int i = 0; i < STEPS; i++) {
        struct slot *slot = &slots[rand_r(&seed) % SLOTS];
        if (!atomic_flag_test_and_set(&slot->taken)) {
            step(slot, &seed);
            atomic_flag_clear(&slot->taken);
        }
    }
    return NULL;
}

/* Tags 4 and up are the children of tag % 4. */
static void write_row(FILE *out, const char *name, int tag, int asset)
{
    size_t bytes = 0, blocks = 0;
    for (const struct slot *slot = slots; slot < slots + SLOTS; slot++) {
        const bool counts = slot->block && (slot->asset == asset || slot->tag == tag || slot->tag % 4 == tag);
        bytes += counts ? slot->size : 0;
        blocks += counts;
    }
    fprintf(out, "%s\"%s\": {\"bytes\": %zu, \"blocks\": %zu}\n", tag == 0 ? "{" : ",", name, bytes, blocks);
}

int main(int count, char **arguments)
{
    CHECK(count >= 3);
    for (int tag = 0; tag < TAGS; tag++) {
        snprintf(tag_names[tag], sizeof *tag_names, tag < 4 ? "T%d" : "T%d/Child%d", tag % 4, tag);
        tags[tag] = llm_tag_register(tag_names[tag], NULL);
    }
    for (int asset = 0; asset < ASSETS; asset++)
        snprintf(asset_names[asset], sizeof *asset_names, "/Game/A%d", asset);

    /* The main thread joins in, so that some changes are still in a thread's lines at the end. */
    uintptr_t seed = 100 * strtoul(arguments[1], NULL, 10);
    for (int wave = 0; wave < WAVES; wave++) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            CHECK(pthread_create(&threads[i], NULL, work, (void *)seed++) == 0);
        work((void *)seed++);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }

    FILE *out = fopen(arguments[2], "w");
    CHECK(out);
    for (int tag = 0; tag < TAGS; tag++)
        write_row(out, tag_names[tag], tag, -1);
    for (int asset = 0; asset < ASSETS; asset++)
        write_row(out, asset_names[asset], -1, asset);
    CHECK(fputs("}\n", out) >= 0 && fclose(out) == 0);
    probe_wait();
    return 0;
}
