/* The steps that every allocation hook is made of. The two functions follow a tracker_enter that succeeded. */
#ifndef HOOK_COUNT_H
#define HOOK_COUNT_H

#include "hook/real.h"
#include "tracker/heap/heap.h"
#include "tracker/heap/inherited.h"
#include "tracker/heap/large_blocks.h"
#include "tracker/tracker.h"

/* As tracker_enter. If it fails, the call is to be forwarded, provided that `real.found`. */
ALWAYS_INLINE bool enter_hook(void)
{
    return LIKELY(tracker_try_to_enter()) || (!tracker_is_off() && real_ready() && tracker_enter_for_heap());
}

/* After the slow path of an allocation. */
static inline void leave_after_growth(void)
{
    tracker_leave();
    if (UNLIKELY(segment.is_parents) && !inherited_is_within_peaks())
        tracker_wake_child();
}

/* Counts a block unless the allocator failed, and returns it. The caller's frame comes in registers, so that the hook
 * needs no room for it and can end in a jump. */
static NEVER_INLINE __attribute__((unused)) void *leave_slowly(void *block, size_t size, uintptr_t caller, uintptr_t sp,
                                                               uintptr_t fp)
{
    if (block)
        heap_add_slowly(block, size, &(const struct call_frame){caller, sp, fp});
    leave_after_growth();
    return block;
}

/* The same, after trying the fast path for large blocks. */
static NEVER_INLINE __attribute__((unused)) void *leave_with_large(void *block, size_t size, uintptr_t caller,
                                                                   uintptr_t sp, uintptr_t fp)
{
    if (UNLIKELY(!block) || UNLIKELY(allocator_has_own_mapping(block)) ||
        UNLIKELY(!large_try_to_add(block, large_cell(block), size, (struct block){0}, caller, sp)))
        return leave_slowly(block, size, caller, sp, fp);
    tracker_leave();
    return block;
}

/* The same, inlined into the hook, whose caller it charges. */
ALWAYS_INLINE void *leave_with_block(void *block, size_t size)
{
    if (UNLIKELY(size >= SHADOW_LARGE))
        return leave_with_large(block, size, CALLER_ADDRESS(), CALLER_SP(), CALLER_FP());
    if (UNLIKELY(!block) || UNLIKELY(!heap_try_to_add(block, size, CALLER_ADDRESS(), CALLER_SP())))
        return leave_slowly(block, size, CALLER_ADDRESS(), CALLER_SP(), CALLER_FP());
    tracker_leave();
    return block;
}

/* `call` allocates `size` bytes. */
#define COUNT_ALLOCATION(call, size) (enter_hook() ? leave_with_block(call, size) : LIKELY(real.found) ? (call) : NULL)

/* `call` frees the block at `address`. */
#define COUNT_FREE(call, address)                                                              \
    do {                                                                                       \
        const bool counts = (address) && tracker_enter_for_heap();                             \
        struct bucket removed;                                                                 \
        if (counts && !heap_try_to_remove(address, &removed) && !large_try_to_remove(address)) \
            heap_remove_slowly(address);                                                       \
        call;                                                                                  \
        if (counts)                                                                            \
            tracker_leave();                                                                   \
    } while (0)

#endif
