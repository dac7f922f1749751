/* The program's own mappings. These hooks may run in a signal handler, or inside the allocator. */
#include "hook/next.h"
#include "tracker/mappings.h"
#include "tracker/ranges.h"
#include "tracker/tracker.h"

#include <stdarg.h>
#include <sys/mman.h>

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

static void *record(void *mapped, size_t size, int flags, const struct frame *caller)
{
    if (mapped != MAP_FAILED && tracker_is_on())
        mappings_add(mapped, size, !(flags & MAP_ANONYMOUS), caller);
    return mapped;
}

HOOK void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    if (!next_ready())
        return MAP_FAILED;
    return record(next.mmap(address, size, protection, flags, fd, offset), size, flags, CALLER_FRAME());
}

#if defined(__GLIBC__) || defined(__BIONIC__)
NEXT_DECLARE(mmap64);

HOOK void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
{
    return record(NEXT(mmap64)(address, size, protection, flags, fd, offset), size, flags, CALLER_FRAME());
}
#endif

HOOK int munmap(void *address, size_t size)
{
    if (!next_ready())
        return -1;
    if (!tracker_is_on())
        return next.munmap(address, size);
    const uint64_t ticket = ranges_ticket();
    const int result = next.munmap(address, size);
    if (result == 0)
        ranges_remove(address, size, ticket);
    return result;
}

HOOK void *mremap(void *address, size_t old_size, size_t new_size, int flags, ...)
{
    va_list more;
    va_start(more, flags);
    void *target = (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP)) ? va_arg(more, void *) : NULL;
    va_end(more);
    if (!next_ready())
        return MAP_FAILED;
    if (!tracker_is_on())
        return next.mremap(address, old_size, new_size, flags, target);

    const bool of_file = mappings_is_of_file(address);
    const uint64_t ticket = ranges_ticket();
    void *moved = next.mremap(address, old_size, new_size, flags, target);
    if (moved == MAP_FAILED)
        return moved;
    if (!(flags & MREMAP_DONTUNMAP))
        ranges_remove(address, old_size, ticket);
    mappings_add(moved, new_size, of_file, CALLER_FRAME());
    return moved;
}
