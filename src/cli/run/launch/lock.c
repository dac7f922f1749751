#include "cli/run/launch/lock.h"

#include "base/clock.h"
#include "source/catalog/catalog.h"
#include "source/catalog/segment_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Less than any segment begins with. */
enum { LEAST_ROOM = 32 << 10 };

#define LEAVING_PATIENCE (5 * SECOND)

static bool is_full(const char *folder)
{
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 && disk.f_blocks > 0 &&
           (uint64_t)(geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize < LEAST_ROOM;
}

static void remove_lock(const char *folder, uint64_t run, int fd)
{
    char path[WIRE_PATH_SIZE];
    wire_run_lock_path(path, folder, run);
    unlink(path);
    close(fd);
}

/* Returns a descriptor, or a negated errno value. Tidying spares a young file, so it cannot be removed before it is
 * locked. */
static int create_lock(const char *folder, uint64_t run, mode_t mode)
{
    char path[WIRE_PATH_SIZE];
    wire_run_lock_path(path, folder, run);
    const int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -errno;
    if (flock(fd, LOCK_EX) == 0 && fchmod(fd, mode) == 0)
        return fd;
    const int code = errno;
    remove_lock(folder, run, fd);
    return -code;
}

static int open_to_guests(struct run_lock *lock)
{
    if (!guests_create(&lock->guests, lock->folder, lock->id))
        return -1;
    const int fd = create_lock(lock->guests.folder, lock->id, 0644);
    if (fd >= 0 && guests_publish(&lock->guests))
        return fd;
    if (fd >= 0)
        close(fd);
    guests_remove(&lock->guests);
    return -1;
}

/* Returns 0 or an errno value. */
static int create_locks(struct run_lock *lock)
{
    /* Random, since runs in two containers may share the folder, a PID and an instant. */
    if (getentropy(&lock->id, sizeof lock->id) != 0)
        return errno;
    lock->id |= 1;
    lock->fd = create_lock(lock->folder, lock->id, 0600);
    if (lock->fd < 0)
        return -lock->fd;
    lock->guests_fd = open_to_guests(lock);
    return 0;
}

bool run_lock_take(struct run_lock *lock, struct error *error)
{
    if (!segment_folder_name(lock->folder, error))
        return false;
    int code = wire_folder_prepare(lock->folder);
    struct error ignored; /* the sweep at the end will tell, but an earlier run may not have lived to see its own */
    catalog_tidy(CATALOG_DEFAULT_LIMITS, NULL, &ignored);
    if (code == 0 && is_full(lock->folder))
        return error_set(error, "there is no room for segments in '%s'; run 'llmtop clean', or set $LLM_DIR",
                         lock->folder);
    if (code == 0)
        code = create_locks(lock);
    return code == 0 || error_set(error, "cannot keep segments in '%s': %s; set $LLM_DIR to a folder of your own",
                                  lock->folder, wire_folder_problem(code));
}

static bool someone_is_leaving(struct catalog *catalog, uint64_t run)
{
    struct error ignored; /* tidying will tell */
    bool found = false;
    if (catalog_scan(catalog, &ignored))
        for (size_t i = 0; i < catalog->count; i++)
            found |= catalog->entries[i].run == run && catalog->entries[i].leaving;
    return found;
}

/* A host in the middle of its exit or exec may have seen the lock, and so left its file to us. But the file cannot go
 * before that is over, since an exec may fail. */
static void await_leavers(uint64_t run)
{
    struct catalog catalog = {0};
    for (int64_t rest = MILLISECOND; rest < LEAVING_PATIENCE && someone_is_leaving(&catalog, run); rest *= 2)
        nanosleep(&(struct timespec){.tv_sec = rest / SECOND, .tv_nsec = rest % SECOND}, NULL);
    catalog_free(&catalog);
}

void run_lock_release(struct run_lock *lock, bool descendants_live)
{
    if (lock->fd < 0)
        return;
    remove_lock(lock->folder, lock->id, lock->fd);
    lock->fd = -1;
    if (lock->guests_fd >= 0) {
        remove_lock(lock->guests.folder, lock->id, lock->guests_fd);
        guests_release(&lock->guests, descendants_live);
    }
}

bool run_lock_sweep(const struct run_lock *lock, bool descendants_live, struct error *error)
{
    if (descendants_live)
        await_leavers(lock->id);
    return catalog_tidy(CATALOG_DEFAULT_LIMITS, NULL, error);
}
