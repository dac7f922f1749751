#include "source/live/segment_file.h"

#include "segment/section_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { STALE_SECONDS = 60 };

static bool read_at(void *context, uint64_t offset, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got = pread(*(const int *)context, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

static bool write_at(void *context, uint64_t offset, const void *bytes, size_t size)
{
    /* A write past the limit raises SIGXFSZ even where it does not make the file any longer. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY && offset + size > limit.rlim_cur)
        return false;
    return pwrite(*(const int *)context, bytes, size, (off_t)offset) == (ssize_t)size;
}

struct segment_io segment_file_io(int *fd)
{
    return (struct segment_io){.read = read_at, .write = write_at, .context = fd};
}

/* Where others may write, a second link may be theirs to a file of ours. */
static bool lies_in_shared_folder(int folder_fd, const char *path)
{
    char copy[PATH_MAX];
    struct stat folder;
    snprintf(copy, sizeof copy, "%s", path);
    return fstatat(folder_fd, dirname(copy), &folder, 0) != 0 || (folder.st_mode & S_IWOTH);
}

int segment_file_open(int folder_fd, const char *path, bool writing)
{
    const int flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;
    int fd = writing ? openat(folder_fd, path, O_RDWR | flags) : -1;
    if (fd < 0)
        fd = openat(folder_fd, path, O_RDONLY | flags);
    struct stat status;
    if (fd >= 0 && (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
                    (status.st_nlink > 1 && lies_in_shared_folder(folder_fd, path)))) {
        close(fd);
        errno = EINVAL;
        return -1;
    }
    return fd;
}

int segment_file_reopen(int fd, bool writing)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    const int writable = writing ? open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK) : -1;
    if (writable >= 0)
        return writable;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

bool segment_file_header(int fd, struct wire_header *header, struct error *error)
{
    return section_cache_load_header(segment_file_io(&fd), header, error);
}

void segment_file_note(int fd, size_t offset, const void *value, size_t size)
{
    int writable = segment_file_reopen(fd, true);
    if (writable < 0)
        return;
    write_at(&writable, offset, value, size);
    close(writable);
}

bool segment_file_is_stale(const struct stat *status)
{
    return status->st_mtime < time(NULL) - STALE_SECONDS;
}

int32_t segment_file_pid(const char *name, const char *extra_suffix)
{
    const size_t digits = strspn(name, "0123456789");
    if (digits == 0 || digits > 9 || name[digits] != '-')
        return 0;
    const char *suffix = name + digits + 1;
    suffix += strspn(suffix, "0123456789abcdef");
    if (strncmp(suffix, WIRE_SEGMENT_SUFFIX, strlen(WIRE_SEGMENT_SUFFIX)) != 0 ||
        strcmp(suffix + strlen(WIRE_SEGMENT_SUFFIX), extra_suffix) != 0)
        return 0;
    return (int32_t)strtol(name, NULL, 10);
}

int segment_folder_open_own(const char *path)
{
    const int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || (fstat(fd, &status) == 0 && status.st_uid == geteuid()))
        return fd;
    close(fd);
    errno = EPERM;
    return -1;
}
