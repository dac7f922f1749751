/* What an allocation is charged to: from the thread's context, the console's settings and the caller, to an account.
 * For a thread that is busy, with the tracker on. */
#ifndef TRACKER_CHARGE_H
#define TRACKER_CHARGE_H

#include "tracker/context.h"
#include "tracker/map.h"
#include "tracker/segment.h"
#include "tracker/thread.h"

/* Whether the thread's cache, and what it has derived from the control block, still hold. */
static inline bool charge_is_current(const struct thread *thread)
{
    return atomic_load_explicit(&thread->settings, memory_order_relaxed) == segment_settings();
}

/* The context, less its platform tag and the names of the sets that are off, above a size. */
static inline uint64_t charge_key(const struct thread *thread, uint64_t context, uint64_t size)
{
    return (context | thread->sets_off) << CONTEXT_TAG_BITS | size;
}

static inline struct cached_charge *charge_entry(struct thread *thread, uint64_t key, uintptr_t caller)
{
    return &thread->cache[(key ^ (uint64_t)caller << 16) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - THREAD_CACHE_BITS)];
}

/* The fast path, for a block under MAP_LARGE bytes; NULL if the cache has no answer. A call from the runtime is never
 * cached, so it misses, and is asked about again from one frame further out. */
ALWAYS_INLINE const struct cached_charge *charge_try(struct thread *thread, uint64_t size, uintptr_t caller,
                                                     uintptr_t sp)
{
    const uint64_t key = charge_key(thread, self.context, size);
    const struct cached_charge *cached = charge_entry(thread, key, caller);
    while (UNLIKELY(cached->caller != caller) || UNLIKELY(cached->key != key)) {
        if (!unwind_try_to_pass(&thread->unwinder, &caller, &sp))
            return NULL;
        cached = charge_entry(thread, key, caller);
    }
    return cached;
}

/* The record of a new heap block, with its stack if that is wanted or sampled, and the colour for map_put. `thread` is
 * the caller's part, or NULL. LLM_KIND_MALLOC is the pause that applies. */
struct block charge_heap(struct thread *thread, uint64_t context, uint64_t size, const struct frame *caller,
                         uint16_t *colour);

uint32_t charge_external(uint32_t tag);
uint32_t charge_mapping(uint32_t tag, uint64_t size, const struct frame *caller);

#endif
