#include "tracker/heap/shadow_trim.h"

#include "base/clock.h"
#include "tracker/os/threads.h"
#include "tracker/thread.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* Other threads' allocations wait for a step, which takes about a tenth of a millisecond for each leaf. */
enum { LEAST_FALL = 32 << 20, LEAST_FALL_ON_REQUEST = 4 << 20, LEAVES_PER_STEP = 8 };

/* A heap that grows again pays a page fault for each page that was given back. So the next fall is trimmed only after
 * this long for each MiB of the last, which keeps those faults under a quarter of a percent. */
#define REST_PER_MIB (10 * MILLISECOND)

#define NO_PASS (UINT64_C(1) << SHADOW_ADDRESS_BITS)

/* Changed under the lock, but for `highest`, which need not be exact. */
static struct {
    _Atomic int64_t highest; /* the heap's size, since the last pass began */
    _Atomic int64_t at_last_pass, rest_until;
    atomic_bool in_pass;
    uint64_t next_address;
} trim;

static bool is_empty(const char *page, size_t size)
{
    return page[0] == 0 && memcmp(page, page + 1, size - 1) == 0;
}

/* Returns whether all of it was empty. */
static bool trim_leaf(const char *cells, size_t size)
{
    const size_t page = os_page_size();
    size_t run = 0;
    for (size_t at = 0; at <= size; at += page) {
        if (at < size && is_empty(cells + at, page))
            continue;
        if (at > run)
            os_call(SYS_madvise, (long)(cells + run), (long)(at - run), MADV_DONTNEED);
        if (at < size)
            run = at + page;
    }
    return run == 0;
}

/* Returns the address to go on from, or NO_PASS. */
static uint64_t trim_some(struct shadow *shadow, uint64_t address)
{
    shadow_trims.begun++;
    threads_forget_settings();
    if (!os_fence_all_threads())
        return NO_PASS;
    for (int step = 0; step < LEAVES_PER_STEP && (address = shadow_next_leaves(shadow, address)) < NO_PASS; step++) {
        struct shadow_leaf *leaves = shadow_leaves(shadow, address);
        for (enum shadow_level level = 0; level < LEVEL_COUNT; level++)
            if (leaves[level].cells && trim_leaf(leaves[level].cells, shadow_leaf_size(shadow, level)))
                leaves[level].cells = NULL;
        address += 1U << SHADOW_LEAF_BITS;
    }
    return address;
}

static bool pass_is_due(int64_t heap)
{
    const int64_t highest = atomic_load_explicit(&trim.highest, memory_order_relaxed);
    if (heap > highest + LEAST_FALL / 32)
        atomic_store_explicit(&trim.highest, heap, memory_order_relaxed);
    if (heap > highest / 2 || highest - heap < LEAST_FALL)
        return false;
    const bool has_grown_again = highest > trim.at_last_pass + LEAST_FALL / 2;
    return !has_grown_again || clock_read(CLOCK_MONOTONIC_COARSE) >= trim.rest_until;
}

static void begin_pass(int64_t heap)
{
    const int64_t until = clock_read(CLOCK_MONOTONIC_COARSE) + ((trim.highest - heap) >> 20) * REST_PER_MIB;
    if (until > trim.rest_until)
        trim.rest_until = until;
    trim.highest = trim.at_last_pass = heap;
    trim.next_address = 0;
}

/* Drops the lock. */
static void step_pass(struct shadow *shadow)
{
    trim.next_address = trim_some(shadow, trim.next_address);
    trim.in_pass = trim.next_address < NO_PASS;
    lock_drop(&shadow_trims.lock);
}

void shadow_trim_if_due(struct shadow *shadow, int64_t heap)
{
    if (!(trim.in_pass || pass_is_due(heap)) || !lock_try(&shadow_trims.lock))
        return;
    if (!trim.in_pass)
        begin_pass(heap);
    step_pass(shadow);
}

void shadow_trim_now(struct shadow *shadow, int64_t heap)
{
    if (!trim.in_pass && trim.highest - heap < LEAST_FALL_ON_REQUEST)
        return;
    lock_take(&shadow_trims.lock);
    begin_pass(heap);
    for (step_pass(shadow); trim.in_pass; step_pass(shadow))
        lock_take(&shadow_trims.lock);
}

void shadow_trim_after_fork(void)
{
    lock_after_fork(&shadow_trims.lock);
}
