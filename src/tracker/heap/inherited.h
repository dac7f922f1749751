/* The totals that a forked child begins with. Its parent's are in the segment and have moved on since the fork. So a
 * parent with one thread saves them in private memory before it forks; any other child counts its records again, which
 * takes time in proportion to the heap. For a thread that is busy. */
#ifndef TRACKER_HEAP_INHERITED_H
#define TRACKER_HEAP_INHERITED_H

#include "tracker/memory/chunked_array.h"
#include "tracker/os/os.h"

INTERNAL struct inherited {
    atomic_bool is_saved; /* and no block has been counted elsewhere since */
    uint32_t count;
    struct chunked_array totals;
    int64_t growth; /* of all the accounts that have grown since */
} inherited;

/* Before a fork. Afterwards the thread's next change takes the slow path, which must call inherited_forget. */
void inherited_save(void);

static inline void inherited_forget(void)
{
    if (UNLIKELY(atomic_load_explicit(&inherited.is_saved, memory_order_relaxed)))
        inherited.is_saved = false;
}

/* For a child that has no segment yet: changes the saved totals. */
void inherited_count(uint32_t account, struct wire_change change);

/* Whether the child has no more than its parent's peaks allow for. */
static inline bool inherited_is_within_peaks(void)
{
    return inherited.is_saved && inherited.growth <= WIRE_PENDING_LIMIT;
}

/* Brings a child's new segment up to date. No other thread may count meanwhile. */
void inherited_publish(void);

#endif
