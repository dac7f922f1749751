/* The steps that every allocation hook is made of. The two functions follow a tracker_enter that succeeded. */
#ifndef HOOK_COUNT_H
#define HOOK_COUNT_H

#include "hook/next.h"
#include "tracker/heap.h"
#include "tracker/tracker.h"

/* Counts a block unless the allocator failed, and returns it. */
ALWAYS_INLINE void *leave_with_block(void *block, size_t size)
{
    if (LIKELY(block))
        heap_add(block, size);
    tracker_leave();
    return block;
}

/* `resized` is the allocator's answer for `old`, which was lifted before the call. NULL means that `old` still stands,
 * unless the call `frees` it. */
ALWAYS_INLINE void settle_lifted(const void *old, struct block lifted, const void *resized, bool frees)
{
    if (resized || frees)
        heap_drop(lifted);
    else
        heap_put_back(old, lifted);
}

/* `call` allocates `size` bytes. */
#define COUNT_ALLOCATION(call, size) (tracker_enter() ? leave_with_block(call, size) : (call))

/* `call` frees the block at `address`. */
#define COUNT_FREE(call, address)                           \
    do {                                                    \
        if ((address) && tracker_enter()) {                 \
            const struct block lifted = heap_lift(address); \
            call;                                           \
            heap_drop(lifted);                              \
            tracker_leave();                                \
        } else {                                            \
            call;                                           \
        }                                                   \
    } while (0)

#endif
