#include "recording/write/writer.h"

#include "base/file.h"
#include "base/xalloc.h"
#include "recording/write/encoder.h"
#include "recording/write/encoding.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct recording_writer {
    char path[PATH_MAX];
    char earlier[PATH_MAX + sizeof ".4294967295"]; /* empty if there was no earlier recording */
    int fd;
    int failure; /* an errno value, or 0 */
    size_t member_count, latest_member;
    struct buffer out, record;
};

/* Opens and locks the file, and checks that it is empty or a recording. */
static bool claim(const char *path, int *fd, struct stat *status, struct error *error)
{
    *fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666);
    if (*fd < 0 || fstat(*fd, status) != 0)
        return file_error(error, path, errno);
    if (!S_ISREG(status->st_mode))
        return error_set(error, "cannot record to %s: it is not a regular file; name one, such as game.llm", path);
    if (flock(*fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return error_set(error, "another llmtop is recording to %s; choose another name", path);

    uint8_t start[sizeof RECORDING_MAGIC] = {0};
    if (status->st_size > 0 && (pread(*fd, start, sizeof start, 0) < 0 || !recording_has_magic(start, sizeof start)))
        return error_set(error, "%s exists and is not a recording; choose another name, or remove it first", path);
    return true;
}

/* A symbolic link to the file stays. */
static bool remove_file(const char *path, struct error *error)
{
    char real[PATH_MAX];
    return (realpath(path, real) && unlink(real) == 0) || file_error(error, path, errno);
}

static bool may_rename_file(const char *path, struct error *error)
{
    char real[PATH_MAX];
    return (realpath(path, real) && access(dirname(real), W_OK | X_OK) == 0) || file_error(error, path, errno);
}

bool recording_writer_check(const char *path, struct error *error)
{
    struct stat status = {0};
    const bool existed = access(path, F_OK) == 0;
    int fd;
    const bool usable = claim(path, &fd, &status, error) &&
                        (existed ? status.st_size == 0 || may_rename_file(path, error) : remove_file(path, error));
    if (fd >= 0)
        close(fd);
    return usable;
}

/* Returns 0 or an errno value: EEXIST if `to` is taken. */
static int rename_if_free(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    if (errno != EINVAL && errno != ENOSYS)
        return errno;
    struct stat status; /* This file system cannot look and rename in one step. */
    return lstat(to, &status) == 0 ? EEXIST : rename(from, to) == 0 ? 0 : errno;
}

/* Gives the file the first free number. A link stays, and will lead to the new recording. */
static bool set_aside(struct recording_writer *writer, struct error *error)
{
    char real[PATH_MAX];
    struct stat status;
    const bool linked = lstat(writer->path, &status) == 0 && S_ISLNK(status.st_mode);
    const char *path = linked && realpath(writer->path, real) ? real : writer->path;
    int code = EEXIST;
    for (unsigned number = 1; code == EEXIST; number++) {
        snprintf(writer->earlier, sizeof writer->earlier, "%s.%u", path, number);
        code = rename_if_free(path, writer->earlier);
    }
    return code == 0 || error_set(error, "cannot keep the earlier recording as %s: %s; choose another name",
                                  writer->earlier, strerror(code));
}

/* An old recording is renamed and never emptied, so whoever has it open, this very capture included, reads on. */
static bool create_file(struct recording_writer *writer, struct error *error)
{
    struct stat old = {0}, fresh;
    if (!claim(writer->path, &writer->fd, &old, error))
        return false;
    if (old.st_size == 0)
        return true;

    if (!set_aside(writer, error))
        return false;
    close(writer->fd);
    if (!claim(writer->path, &writer->fd, &fresh, error))
        return false;
    fchmod(writer->fd, old.st_mode & 0777); /* Some file systems have no modes. */
    return true;
}

bool recording_writer_add(struct recording_writer *writer, struct buffer *records, struct error *error)
{
    if (writer->failure == 0 && records->size > 0)
        writer->failure = file_append(writer->fd, records);
    buffer_clear(records);
    return writer->failure == 0 || file_error(error, writer->path, writer->failure);
}

bool recording_writer_add_for(struct recording_writer *writer, size_t *number, struct buffer *records,
                              struct error *error)
{
    if (records->size == 0 || (writer->member_count > 0 && *number == writer->latest_member))
        return recording_writer_add(writer, records, error);
    if (*number == RECORDING_NEW_MEMBER)
        *number = writer->member_count++;
    writer->latest_member = *number;
    put_size(&writer->record, *number);
    put_record(&writer->out, RECORD_SWITCH, &writer->record);
    move_bytes(&writer->out, records);
    return recording_writer_add(writer, &writer->out, error);
}

struct recording_writer *recording_writer_open(const char *path, struct error *error)
{
    if (strlen(path) >= PATH_MAX) {
        file_error(error, path, ENAMETOOLONG);
        return NULL;
    }
    struct recording_writer *writer = xalloc(1, sizeof *writer);
    snprintf(writer->path, sizeof writer->path, "%s", path);
    encoder_put_header(&writer->out);
    if (create_file(writer, error) && recording_writer_add(writer, &writer->out, error))
        return writer;
    struct error later;
    recording_writer_close(writer, &later);
    return NULL;
}

const char *recording_writer_path(const struct recording_writer *writer)
{
    return writer->path;
}

const char *recording_writer_earlier(const struct recording_writer *writer)
{
    return *writer->earlier ? writer->earlier : NULL;
}

bool recording_writer_close(struct recording_writer *writer, struct error *error)
{
    const bool closed = writer->fd < 0 || close(writer->fd) == 0 || file_error(error, writer->path, errno);
    buffer_free(&writer->out);
    buffer_free(&writer->record);
    free(writer);
    return closed;
}
