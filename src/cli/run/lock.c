#include "cli/run/lock.h"

#include "base/clock.h"
#include "source/catalog.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Less than any segment begins with. */
enum { LEAST_ROOM = 32 << 10 };

static bool is_full(const char *folder)
{
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 && disk.f_blocks > 0 &&
           (uint64_t)(geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize < LEAST_ROOM;
}

/* Returns 0 or an errno value. */
static int create_locked(struct run_lock *lock)
{
    for (;;) {
        lock->id = (uint64_t)clock_wall() << 22 | (uint32_t)getpid();
        wire_run_lock_path(lock->path, lock->folder, lock->id);
        lock->fd = open(lock->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (lock->fd < 0)
            return errno;
        struct stat status = {0};
        const int code = flock(lock->fd, LOCK_EX) == 0 && fstat(lock->fd, &status) == 0 ? 0 : errno;
        if (code == 0 && status.st_nlink > 0)
            return 0;
        /* With no error, another llmtop took the file for a stale one before it was locked. */
        unlink(lock->path);
        close(lock->fd);
        if (code != 0)
            return code;
    }
}

bool run_lock_take(struct run_lock *lock, struct error *error)
{
    int code = wire_folder_path(lock->folder, getenv("LLM_DIR"), getenv("TMPDIR"));
    if (code != 0)
        return error_set(error, "cannot name the folder for segments: %s; set $LLM_DIR to a short absolute path",
                         strerror(code));
    code = wire_folder_prepare(lock->folder);
    if (code == 0 && is_full(lock->folder))
        return error_set(error, "there is no room for segments in '%s'; run 'llmtop clean', or set $LLM_DIR",
                         lock->folder);
    if (code == 0)
        code = create_locked(lock);
    return code == 0 || error_set(error, "cannot keep segments in '%s': %s; set $LLM_DIR to a folder of your own",
                                  lock->folder, wire_folder_problem(code));
}

bool run_lock_drop(struct run_lock *lock, struct error *error)
{
    unlink(lock->path);
    close(lock->fd);
    return catalog_tidy(CATALOG_DEFAULT_LIMITS, NULL, error);
}
