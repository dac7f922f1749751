#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* Writes at the descriptor's offset, which is `offset`. */
static int write_all(int fd, int64_t offset, const struct buffer *buffer)
{
    if (buffer->failed)
        return ENOMEM;
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
        (uint64_t)offset + buffer->size > limit.rlim_cur)
        return EFBIG;

    for (size_t done = 0; done < buffer->size;) {
        const ssize_t written = write(fd, buffer->bytes + done, buffer->size - done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            return written == 0 ? ENOSPC : errno;
    }
    return 0;
}

int file_append(int fd, const struct buffer *buffer)
{
    const off_t end = lseek(fd, 0, SEEK_END);
    if (end < 0)
        return errno;
    const int code = write_all(fd, end, buffer);
    if (code != 0 && ftruncate(fd, end) == 0)
        lseek(fd, end, SEEK_SET);
    return code;
}

int file_overwrite(int fd, int64_t offset, const struct buffer *buffer)
{
    return lseek(fd, offset, SEEK_SET) < 0 ? errno : write_all(fd, offset, buffer);
}

int file_replace(const char *path, const struct buffer *buffer)
{
    char beside[PATH_MAX];
    if (snprintf(beside, sizeof beside, "%s.%d.tmp", path, (int)getpid()) >= (int)sizeof beside)
        return ENAMETOOLONG;
    unlink(beside); /* left by a killed process that had this PID */
    const int fd = open(beside, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return errno;
    struct stat old;
    if (stat(path, &old) == 0)
        fchmod(fd, old.st_mode & 0777); /* which some file systems cannot do */
    int code = write_all(fd, 0, buffer);
    if (close(fd) != 0 && code == 0)
        code = errno;
    if (code == 0 && rename(beside, path) != 0)
        code = errno;
    if (code != 0)
        unlink(beside);
    return code;
}

static int create(struct temp_file *temp)
{
    temp->fd = open(temp->path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    temp->named = temp->fd >= 0;
    return temp->named ? 0 : errno;
}

int temp_file_open(struct temp_file *temp, const char *folder, const char *path)
{
    *temp = (struct temp_file){.fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666), .path = path};
    return temp->fd >= 0 ? 0 : create(temp);
}

static int copy_to_name(const struct temp_file *temp)
{
    struct temp_file copy = {.path = temp->path};
    const int code = create(&copy);
    if (code != 0)
        return code;
    off_t offset = 0;
    ssize_t sent;
    while ((sent = sendfile(copy.fd, temp->fd, &offset, 1 << 30)) > 0 || (sent < 0 && errno == EINTR)) {
    }
    return temp_file_close(&copy, sent < 0 ? errno : 0);
}

/* Android refuses an app any hard link. */
static int give_name(struct temp_file *temp)
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", temp->fd);
    const bool linked = linkat(AT_FDCWD, link, AT_FDCWD, temp->path, AT_SYMLINK_FOLLOW) == 0;
    const int code = linked ? 0 : copy_to_name(temp);
    temp->named = code == 0;
    return code;
}

int temp_file_close(struct temp_file *temp, int code)
{
    if (code == 0 && !temp->named)
        code = give_name(temp);
    if (close(temp->fd) != 0 && code == 0)
        code = errno;
    if (code != 0 && temp->named)
        unlink(temp->path);
    return code;
}

static const char *remedy(int code)
{
    switch (code) {
    case ENOSPC:
    case EDQUOT:
        return "free some space, or write somewhere else";
    case EFBIG:
        return "raise the limit on file size (ulimit -f), or use a longer interval";
    case ENOMEM:
        return "free some memory and start again";
    case ESTALE:
        return "leave the file alone while it is written, and work on a copy";
    default:
        return "choose a place that you can write to";
    }
}

bool file_error(struct error *error, const char *path, int code)
{
    const char *cause = code == ESTALE ? "another program has moved or changed it" : strerror(code);
    return error_set(error, "cannot write %s: %s; %s", path, cause, remedy(code));
}
