/* Steps through the changes that a copy of the host's threads holds, and that its gauges lack. One thread at a time. */
#ifndef SEGMENT_HEAP_PENDING_H
#define SEGMENT_HEAP_PENDING_H

#include "segment/section_cache.h"
#include "wire/version1.h"

/* Zeroed, it stands before the first. */
struct pending {
    uint32_t account; /* not checked */
    int64_t bytes, blocks;
    int64_t allocations; /* meaningless in version 1 */
    size_t thread, next;
};

static inline bool pending_next(struct pending *pending, const struct section_cache *sections)
{
    const struct section_copy *threads = &sections->copies[WIRE_THREADS];
    while (pending->next < (size_t)threads->count * WIRE_PENDING_ENTRIES) {
        pending->thread = pending->next / WIRE_PENDING_ENTRIES;
        const void *thread = section_item(threads, pending->thread);
        const uint32_t entry = (uint32_t)(pending->next++ % WIRE_PENDING_ENTRIES);
        struct wire_change change;
        pending->account = sections->opened.version == 1 ? wire_v1_thread_pending(thread, entry, &change)
                                                         : wire_thread_pending(thread, entry, &change);
        pending->bytes = change.bytes;
        pending->blocks = change.allocations - change.frees;
        pending->allocations = change.allocations;
        if (pending->account != 0 && (change.bytes != 0 || change.allocations != 0 || change.frees != 0))
            return true;
    }
    return false;
}

#endif
