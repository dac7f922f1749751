/* The C library's allocation functions. Each forwards to its namesake and returns that very pointer. */
#include "hook/count.h"
#include "tracker/heap/shadow_trim.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

/* C23's, and two that not every libc declares. */
HOOK void free_sized(void *block, size_t size);
HOOK void free_aligned_sized(void *block, size_t alignment, size_t size);
HOOK void *valloc(size_t size);
HOOK void *pvalloc(size_t size);

REAL_DECLARE(valloc);
REAL_DECLARE(pvalloc);

HOOK void *malloc(size_t size)
{
    return COUNT_ALLOCATION(real.malloc(size), size);
}

/* A product that overflows is never counted, because the allocator refuses it. */
HOOK void *calloc(size_t count, size_t size)
{
    return COUNT_ALLOCATION(real.calloc(count, size), count * size);
}

static NEVER_INLINE void *end_resize(void *block, struct block old, void *resized, size_t size,
                                     const struct call_frame *caller)
{
    heap_end_resize(block, old, resized, size, size == 0, caller);
    leave_after_growth();
    return resized;
}

static NEVER_INLINE void *resize_slowly(void *block, size_t size, uintptr_t caller, uintptr_t sp, uintptr_t fp)
{
    const struct block old = heap_begin_resize(block);
    return end_resize(block, old, real.realloc(block, size), size, &(const struct call_frame){caller, sp, fp});
}

/* A mapping of the block's own is on record, so the fast path is for where that stays as it is. */
static NEVER_INLINE void *resize_large(void *block, size_t size, uintptr_t caller, uintptr_t sp, uintptr_t fp)
{
    struct large_record old;
    if (UNLIKELY(segment.is_parents) || UNLIKELY(!large_try_to_find(block, &old))) /* see backlog.h */
        return resize_slowly(block, size, caller, sp, fp);
    const bool had_mapping = allocator_has_own_mapping(block);
    if (had_mapping && UNLIKELY(!allocator_keeps_mapping(block, size)))
        return resize_slowly(block, size, caller, sp, fp);
    *old.cell = 0;
    void *resized = real.realloc(block, size);
    if (UNLIKELY(!resized) || UNLIKELY(!had_mapping && allocator_has_own_mapping(resized)) ||
        UNLIKELY(!large_try_to_add(resized, LIKELY(resized == block) ? old.cell : large_cell(resized), size, old.block,
                                   caller, sp)))
        return end_resize(block, old.block, resized, size, &(const struct call_frame){caller, sp, fp});
    tracker_leave();
    return resized;
}

/* For a block whose record has been removed. */
static NEVER_INLINE void *resize_small(void *block, size_t size, struct bucket removed)
{
    void *resized = real.realloc(block, size);
    if (UNLIKELY(!resized) && size != 0)
        heap_restore(block, removed);
    return resized;
}

/* glibc's realloc hands NULL to its malloc, but only after 24 instructions of its own. */
ALWAYS_INLINE void *begin_block(size_t size)
{
    return LIKELY(heap_is_glibcs()) ? real.malloc(size) : real.realloc(NULL, size);
}

HOOK void *realloc(void *block, size_t size)
{
    if (!enter_hook())
        return LIKELY(real.found) ? real.realloc(block, size) : NULL;
    if (LIKELY(!block)) /* Lua, for one, allocates so, and that must cost no more than malloc */
        return leave_with_block(begin_block(size), size);
    struct bucket removed;
    if (!heap_try_to_remove(block, &removed))
        return resize_large(block, size, CALLER_ADDRESS(), CALLER_SP(), CALLER_FP());
    return leave_with_block(resize_small(block, size, removed), size);
}

static NEVER_INLINE void enter_and_free(void *block)
{
    if (real_ready())
        COUNT_FREE(real.free(block), block);
}

static NEVER_INLINE void free_and_leave(void *block)
{
    real.free(block);
    tracker_leave();
}

static NEVER_INLINE void free_slowly(void *block)
{
    if (!large_try_to_remove(block))
        heap_remove_slowly(block);
    real.free(block);
    tracker_leave();
}

/* glibc's free never calls a hook, so there the thread need not stay busy. */
HOOK void free(void *block)
{
    struct bucket removed;
    if (!block)
        return;
    if (UNLIKELY(!tracker_try_to_enter())) {
        if (tracker_is_off())
            real.free(block);
        else
            enter_and_free(block);
    } else if (UNLIKELY(!heap_try_to_remove(block, &removed))) {
        free_slowly(block);
    } else if (LIKELY(heap_is_glibcs())) {
        tracker_leave();
        real.free(block);
    } else {
        free_and_leave(block);
    }
}

/* Through realloc, as libc's own goes: an allocator that lacks this one must not have its blocks sent to libc. */
HOOK void *reallocarray(void *block, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) {
        errno = ENOMEM;
        return NULL;
    }
    return realloc(block, total);
}

HOOK void *memalign(size_t alignment, size_t size)
{
    return COUNT_ALLOCATION(real.memalign(alignment, size), size);
}

HOOK void *aligned_alloc(size_t alignment, size_t size)
{
    return COUNT_ALLOCATION(real.aligned_alloc(alignment, size), size);
}

HOOK int posix_memalign(void **block, size_t alignment, size_t size)
{
    if (!enter_hook())
        return real.found ? real.posix_memalign(block, alignment, size) : ENOMEM;
    const int problem = real.posix_memalign(block, alignment, size);
    leave_with_block(problem ? NULL : *block, size);
    return problem;
}

HOOK void *valloc(size_t size)
{
    return REAL(valloc) ? COUNT_ALLOCATION(REAL(valloc)(size), size) : memalign(os_page_size(), size);
}

/* It promises whole pages, so that is what the program has asked for. */
HOOK void *pvalloc(size_t size)
{
    const size_t pages = os_whole_pages(size) >= size ? os_whole_pages(size) : size;
    return REAL(pvalloc) ? COUNT_ALLOCATION(REAL(pvalloc)(size), pages) : memalign(os_page_size(), pages);
}

#ifdef __GLIBC__
REAL_DECLARE(malloc_trim);

HOOK int malloc_trim(size_t spare)
{
    if (tracker_read_state() == TRACKER_ON && tracker_enter()) {
        shadow_trim_now(&heap_blocks.shadow, segment.header->heap.total);
        tracker_leave();
    }
    return REAL(malloc_trim)(spare);
}
#endif

/* The size is only a hint, and free serves under every allocator. */
void free_sized(void *block, size_t size)
{
    (void)size;
    free(block);
}

void free_aligned_sized(void *block, size_t alignment, size_t size)
{
    (void)alignment, (void)size;
    free(block);
}
