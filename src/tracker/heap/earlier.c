#include "tracker/heap/earlier.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "tracker/heap/allocator.h"
#include "tracker/heap/heap.h"
#include "tracker/heap/listed_blocks.h"
#include "tracker/names.h"
#include "tracker/ranges.h"
#include "tracker/unwind/sites.h"

static struct {
    uint32_t account; /* 0 unless the tracker was attached */
    int64_t since;
    _Atomic int64_t left;
    size_t (*usable_size)(const void *block);
} earlier;

/* What mallinfo2 returns, from glibc and from tcmalloc. */
enum { INFO_MAPPED = 4, INFO_IN_USE = 7, INFO_FIELDS = 10 };

struct malloc_info {
    size_t fields[INFO_FIELDS];
};

typedef struct malloc_info mallinfo2_function(void);
typedef int mallctl_function(const char *name, void *old, size_t *old_size, const void *new, size_t new_size);

/* jemalloc's figures are those of its last epoch. */
static int64_t ask_jemalloc(mallctl_function *mallctl, int64_t otherwise)
{
    size_t allocated, size = sizeof allocated;
    const bool told = mallctl("epoch", NULL, NULL, &(uint64_t){1}, sizeof(uint64_t)) == 0 &&
                      mallctl("stats.allocated", &allocated, &size, NULL, 0) == 0;
    return told ? (int64_t)allocated : otherwise;
}

static void measure(const struct module *allocator, const struct wire_attach *request)
{
    mallinfo2_function *mallinfo2 = (mallinfo2_function *)hooks_find_function(allocator, "mallinfo2");
    mallctl_function *mallctl = (mallctl_function *)hooks_find_function(allocator, "mallctl");
    earlier.usable_size = (__typeof__(earlier.usable_size))hooks_find_function(allocator, "malloc_usable_size");
    if (mallinfo2) {
        const struct malloc_info info = mallinfo2();
        earlier.left = (int64_t)(info.fields[INFO_IN_USE] + info.fields[INFO_MAPPED]);
    } else {
        earlier.left = mallctl ? ask_jemalloc(mallctl, request->anonymous_rss) : request->anonymous_rss;
    }
}

/* So that readers know these mappings for the allocator's, and measure how much of them is resident. Any may have been
 * freed since llmtop looked. */
static void note_mapped_blocks(struct wire_block_run run)
{
    size_t header[2];
    for (uint64_t size; run.start < run.end && os_copy(header, (const void *)(uintptr_t)run.start, sizeof header);
         run.start += size) {
        size = header[1] & ~(os_page_size() - 1);
        if (size == 0 || size > run.end - run.start || !allocator_has_own_mapping(header + 2))
            return;
        ranges_add((const void *)(uintptr_t)run.start, size, WIRE_OWNER_ALLOCATOR, 0);
        if (size >= WIRE_LISTED_SIZE)
            listed_blocks_add(run.start, (struct block){.account = earlier.account, .size = size});
    }
}

static uint32_t make_account(void)
{
    struct wire_key key = {.tag = names_register_tag(WIRE_EARLIER_TAG, NULL),
                           .site = sites_add_placeholder(WIRE_EARLIER_TAG),
                           .thread = WIRE_ID_OUTSIDE};
    for (enum wire_set set = 0; set < WIRE_SET_COUNT; set++)
        key.names[set] = WIRE_ID_OUTSIDE;
    return accounts_find(&key);
}

void earlier_begin(const struct module *allocator, const struct wire_attach *request)
{
    measure(allocator, request);
    if (!earlier_is_known())
        earlier.account = make_account();
    earlier.since = clock_now();
    earlier_publish();
    earlier_recount();
    for (size_t i = 0; allocator_traits.is_glibc && i < request->run_count && i < WIRE_MAX_BLOCK_RUNS; i++)
        note_mapped_blocks(request->runs[i]);
}

void earlier_publish(void)
{
    if (!earlier_is_known())
        return;
    segment.header->attached = earlier.since;
    segment.header->earlier_tag = accounts_key(earlier.account)->tag;
}

void earlier_recount(void)
{
    if (earlier_is_known())
        thread_counters_record(NULL, earlier.account, (struct wire_change){.bytes = earlier.left});
}

bool earlier_is_known(void)
{
    return earlier.account != ACCOUNT_NONE;
}

/* As the allocator's figure had it, which for glibc is with the header. */
static int64_t forget_block(const void *block)
{
    if (!allocator_has_own_mapping(block))
        return earlier.usable_size ? (int64_t)(earlier.usable_size(block) + allocator_traits.is_glibc * sizeof(size_t))
                                   : 0;
    const struct own_mapping mapping = allocator_own_mapping(block);
    ranges_remove(mapping.start, mapping.size, ranges_ticket());
    listed_blocks_remove((uintptr_t)mapping.start);
    return (int64_t)mapping.size;
}

/* A block may also lack a record because it came through a pointer to malloc that was copied before the attach. */
bool earlier_count_free(const void *block)
{
    if (!earlier_is_known())
        return false;
    const int64_t size = forget_block(block);
    int64_t left = earlier.left;
    while (left > 0 && !atomic_compare_exchange_weak(&earlier.left, &left, larger(left - size, 0))) {
    }
    if (left > 0)
        heap_count_bytes(earlier.account, -smaller(size, left));
    return true;
}
