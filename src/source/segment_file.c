#include "source/segment_file.h"

#include "sample/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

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

int segment_file_open(int folder_fd, const char *path, bool writing)
{
    const int flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;
    int fd = writing ? openat(folder_fd, path, O_RDWR | flags) : -1;
    if (fd < 0)
        fd = openat(folder_fd, path, O_RDONLY | flags);
    struct stat status;
    if (fd >= 0 && (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))) {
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
    const int writable = writing ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (writable >= 0)
        return writable;
    return open(path, O_RDONLY | O_CLOEXEC);
}

bool segment_file_header(int fd, struct wire_header *header, struct error *error)
{
    return reader_load_header(segment_file_io(&fd), header, error);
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

bool segment_folder_open(char folder[WIRE_FOLDER_SIZE], int *fd, struct error *error)
{
    *fd = -1;
    int code = wire_folder_path(folder, getenv("LLM_DIR"), getenv("TMPDIR"));
    if (code != 0)
        return error_set(error, "cannot name the segments' folder: %s; set LLM_DIR to a short path", strerror(code));
    code = wire_folder_check(folder);
    if (code == ENOENT)
        return true;
    if (code == 0 && (*fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) < 0)
        code = errno;
    return code == 0 || error_set(error, "cannot use the folder %s: %s; set LLM_DIR to a folder of your own", folder,
                                  wire_folder_problem(code));
}
