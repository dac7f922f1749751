#include "source/live/mapped_file.h"

#include "proc/procfs.h"
#include "source/live/segment_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The path is the process's to choose, so nothing is opened until it is known to be the very file that is mapped. */
static int open_if_mapped(const char *path, const struct vma *vma, bool writing)
{
    const int handle = open(path, O_PATH | O_CLOEXEC);
    if (handle < 0)
        return -1;
    struct stat status;
    int fd = -1;
    errno = ENOENT;
    if (fstat(handle, &status) == 0 && S_ISREG(status.st_mode) && status.st_ino == vma->inode)
        fd = segment_file_reopen(handle, writing);
    const int code = errno;
    close(handle);
    errno = code;
    return fd;
}

/* Root can reach even a file that has been removed. */
int mapped_file_open(int32_t pid, const char *proc, const struct vma *vma, const char *name, bool writing)
{
    char path[PROCFS_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, vma->start, vma->end);
    const int fd = open_if_mapped(path, vma, writing);
    if (fd >= 0)
        return fd;
    snprintf(path, sizeof path, "%s/root%s", proc, name);
    return open_if_mapped(path, vma, writing);
}
