/* The program's own mappings. These hooks may run in a signal handler, or inside the allocator.
 *
 * Signals arrive as a system call returns, and a handler may fork. So each asks after the call whether to record. */
#include "hook/real.h"
#include "tracker/mappings.h"
#include "tracker/ranges.h"
#include "tracker/tracker.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

/* bionic maps a page before it has an environment, without which the tracker cannot tell whether it may start. */
static void *record(void *mapped, size_t size, int flags, const struct call_frame *caller)
{
    if (mapped != MAP_FAILED && (environ || tracker_has_started()) && tracker_is_on())
        mappings_add(mapped, size, !(flags & MAP_ANONYMOUS), caller);
    return mapped;
}

HOOK void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    if (!real_ready())
        return MAP_FAILED;
    return record(real.mmap(address, size, protection, flags, fd, offset), size, flags, CALLER_FRAME());
}

#if defined(__GLIBC__) || defined(__BIONIC__)
REAL_DECLARE(mmap64);

HOOK void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
{
    return record(REAL(mmap64)(address, size, protection, flags, fd, offset), size, flags, CALLER_FRAME());
}
#endif

/* The page on which the old break lies is the allocator's or the program's already. */
static void record_break(uintptr_t before, uintptr_t after, const struct call_frame *caller)
{
    const uintptr_t old_end = os_whole_pages(before), new_end = os_whole_pages(after);
    if (new_end > old_end)
        record((void *)old_end, new_end - old_end, MAP_ANONYMOUS, caller);
    else if (new_end < old_end && tracker_is_on())
        ranges_remove((void *)new_end, old_end - new_end, ranges_ticket());
}

HOOK void *sbrk(intptr_t change)
{
    if (!real_ready())
        return MAP_FAILED;
    void *before = real.sbrk(change);
    if (before != MAP_FAILED)
        record_break((uintptr_t)before, (uintptr_t)before + (uintptr_t)change, CALLER_FRAME());
    return before;
}

REAL_DECLARE(brk);

HOOK int brk(void *end)
{
    const void *before = real_ready() ? real.sbrk(0) : end;
    const int result = REAL(brk)(end);
    if (result == 0)
        record_break((uintptr_t)before, (uintptr_t)end, CALLER_FRAME());
    return result;
}

HOOK int munmap(void *address, size_t size)
{
    if (!real_ready())
        return -1;
    const uint64_t ticket = ranges_ticket();
    const int result = real.munmap(address, size);
    if (result == 0 && tracker_is_on())
        ranges_remove(address, size, ticket);
    return result;
}

HOOK void *mremap(void *address, size_t old_size, size_t new_size, int flags, ...)
{
    va_list more;
    va_start(more, flags);
    void *target = (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP)) ? va_arg(more, void *) : NULL;
    va_end(more);
    if (!real_ready())
        return MAP_FAILED;
    if (!tracker_is_on())
        return real.mremap(address, old_size, new_size, flags, target);

    const bool of_file = mappings_is_of_file(address);
    const uint64_t ticket = ranges_ticket();
    ranges_note_change();
    void *moved = real.mremap(address, old_size, new_size, flags, target);
    if (moved == MAP_FAILED || !tracker_is_on())
        return moved;
    if (!(flags & MREMAP_DONTUNMAP))
        ranges_remove(address, old_size, ticket);
    mappings_add(moved, new_size, of_file, CALLER_FRAME());
    return moved;
}
