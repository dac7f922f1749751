/* Finds the account (accounts.h) that an allocation is charged to, from the thread's tags, the console's settings and
 * the call site. Each thread caches the answers. For a thread that is busy, with the tracker on. */
#ifndef TRACKER_HEAP_ACCOUNT_CACHE_H
#define TRACKER_HEAP_ACCOUNT_CACHE_H

#include "tracker/heap/context.h"
#include "tracker/heap/shadow.h"
#include "tracker/segment/segment.h"
#include "tracker/thread.h"

/* Whether the thread's cache, and what it has derived from the control block, still hold. */
static inline bool account_cache_is_current(const struct thread *thread)
{
    return PEEK(thread->settings) == segment_settings();
}

/* The cache key: the context, with ones in the fields that make no difference to the account. While the set Sizes is
 * on, a size class takes the place of the platform tag, so the fast path's key matches nothing. */
static inline uint64_t account_cache_key(const struct thread *thread, uint64_t context)
{
    return context | thread->ignored;
}

static inline uint32_t size_class_of(uint64_t size)
{
    return size <= 1U << WIRE_LOWEST_SIZE_CLASS ? WIRE_LOWEST_SIZE_CLASS : (uint32_t)(64 - __builtin_clzll(size - 1));
}

static inline uint64_t account_cache_key_of_block(const struct thread *thread, uint64_t context, uint64_t size)
{
    const uint64_t key = account_cache_key(thread, context);
    return (thread->sets & 1U << WIRE_SET_SIZES) ? context_with(key, CONTEXT_PLATFORM_TAG, size_class_of(size)) : key;
}

/* An account is cached at its home, or beside it if a newer one has moved in. */
static inline size_t account_cache_home(uint64_t key, uintptr_t caller)
{
    return (size_t)((key + caller) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - THREAD_CACHE_BITS));
}

static inline bool account_cache_matches(const struct cached_account *cached, uint64_t key, uintptr_t caller)
{
    return LIKELY(cached->caller == caller) && LIKELY(cached->key == key);
}

static inline const struct cached_account *account_cache_find(const struct thread *thread, uint64_t key,
                                                              uintptr_t caller)
{
    const struct cached_account *home = &thread->cache[account_cache_home(key, caller)];
    return account_cache_matches(home, key, caller)       ? home
           : account_cache_matches(home + 1, key, caller) ? home + 1
                                                          : NULL;
}

/* The fast path; NULL on a miss. A call from libc or the C++ runtime is never cached, so it misses, and the lookup is
 * repeated one frame further out. */
ALWAYS_INLINE const struct cached_account *account_cache_try(const struct thread *thread, uint64_t key,
                                                             uintptr_t caller, uintptr_t sp)
{
    const struct cached_account *home = &thread->cache[account_cache_home(key, caller)];
    while (UNLIKELY(!account_cache_matches(home, key, caller))) {
        if (!unwind_try_to_skip(&thread->unwinder, &caller, &sp))
            return account_cache_matches(home + 1, key, caller) ? home + 1 : NULL;
        home = &thread->cache[account_cache_home(key, caller)];
    }
    return home;
}

/* The record of a new heap block, with its stack if that is wanted or sampled. `thread` is the calling thread's state,
 * or NULL. A pause of LLM_KIND_MALLOC applies. */
struct block charge_heap(struct thread *thread, uint64_t context, uint64_t size, const struct call_frame *caller);

/* For an earlier call from outside the runtime, made while no tag set was on and no stack was wanted. */
uint32_t charge_site(uint64_t context, uintptr_t return_address);

uint32_t charge_external(uint32_t tag);
uint32_t charge_estimate(uint32_t tag, const struct call_frame *caller);
uint32_t charge_to_tag(uint32_t account, uint32_t tag); /* like that account in all else */
uint32_t charge_mapping(uint32_t tag, uint64_t size, const struct call_frame *caller);

#endif
