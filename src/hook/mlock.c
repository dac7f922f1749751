/* mlockall goes by the whole address space, in which the tracker has far more than a user may lock, and it would fill
 * the tracker's sparse tables. So the program's own mappings are locked one by one. */
#include "hook/real.h"
#include "proc/procfs.h"
#include "tracker/ranges.h"
#include "tracker/tracker.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { ALL_ON_FAULT = 4, RANGE_ON_FAULT = 1 }; /* MCL_ONFAULT and MLOCK_ONFAULT */

REAL_DECLARE(mlockall);

static atomic_bool future_was_locked;

/* Like mlockall, it does not mind pages that cannot be filled. */
static void lock_range(uintptr_t start, size_t size, int flags)
{
    if (flags & ALL_ON_FAULT)
        os_call(SYS_mlock2, (long)start, (long)size, RANGE_ON_FAULT);
    else if (flags & MCL_CURRENT)
        os_call(SYS_mlock, (long)start, (long)size);
}

static uint64_t lock_around_tracker(uint64_t start, uint64_t end, int flags)
{
    uint64_t size = 0;
    while (start < end) {
        const struct address_range own = ranges_next_of_tracker(start, end);
        if (own.start > start) {
            lock_range((uintptr_t)start, (size_t)(own.start - start), flags);
            size += own.start - start;
        }
        start = own.end;
    }
    return size;
}

/* Returns the size of the program's mappings, or 0 if that is not known. With no flags it only measures. */
static uint64_t lock_program(int flags)
{
    struct procfs_file maps;
    uint64_t size = 0;
    if (!procfs_open(&maps, "/proc/thread-self", "maps"))
        return 0;
    for (char *line; (line = procfs_line(&maps));) {
        const uint64_t start = strtoull(line, &line, 16), end = strtoull(line + 1, NULL, 16);
        if (start <= INT64_MAX) /* not the vsyscall page */
            size += lock_around_tracker(start, end, flags);
    }
    procfs_close(&maps);
    return size;
}

/* Past the limit the kernel decides: it lets a privileged process lock any amount. */
static int lock_present_and_future(int flags, uint64_t size)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (size > limit.rlim_cur && REAL(mlockall)(MCL_CURRENT | ALL_ON_FAULT) != 0)
        return -1;
    if (!(flags & MCL_FUTURE) && future_was_locked)
        munlockall(); /* the only other way to end MCL_FUTURE */
    if ((flags & MCL_FUTURE) && REAL(mlockall)(flags & ~MCL_CURRENT) != 0)
        return -1;
    lock_program(flags);
    return 0;
}

static bool can_lock_by_ranges(int flags)
{
    return (flags & MCL_CURRENT) && !(flags & ~(MCL_CURRENT | MCL_FUTURE | ALL_ON_FAULT)) && tracker_has_started() &&
           seccomp_allows_files() && os_call((flags & ALL_ON_FAULT) ? SYS_mlock2 : SYS_mlock) == 0;
}

HOOK int mlockall(int flags)
{
    const int saved = errno;
    if (flags & MCL_FUTURE) {
        future_was_locked = true;
        os_keep_new_pages_unlocked();
    }
    const uint64_t size = can_lock_by_ranges(flags) ? lock_program(0) : 0;
    errno = saved;
    return size > 0 ? lock_present_and_future(flags, size) : REAL(mlockall)(flags);
}
