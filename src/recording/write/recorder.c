#include "recording/write/recorder.h"

#include "base/file.h"
#include "base/xalloc.h"
#include "recording/format.h"
#include "recording/write/demand_encoder.h"
#include "recording/write/encoder.h"
#include "recording/write/span_encoder.h"
#include "recording/write/timing_encoder.h"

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

struct recorder {
    char path[PATH_MAX];
    char earlier[PATH_MAX + sizeof ".4294967295"]; /* empty if there was no earlier recording */
    int fd;
    struct encoder encoder, peak_encoder;
    struct demand_encoder demands;
    struct buffer out;
    struct timing_encoder timing;
    struct span_encoder spans;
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

bool recorder_check(const char *path, struct error *error)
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
static bool set_aside(struct recorder *recorder, struct error *error)
{
    char real[PATH_MAX];
    struct stat status;
    const bool linked = lstat(recorder->path, &status) == 0 && S_ISLNK(status.st_mode);
    const char *path = linked && realpath(recorder->path, real) ? real : recorder->path;
    int code = EEXIST;
    for (unsigned number = 1; code == EEXIST; number++) {
        snprintf(recorder->earlier, sizeof recorder->earlier, "%s.%u", path, number);
        code = rename_if_free(path, recorder->earlier);
    }
    return code == 0 || error_set(error, "cannot keep the earlier recording as %s: %s; choose another name",
                                  recorder->earlier, strerror(code));
}

/* An old recording is renamed and never emptied, so whoever has it open, this very capture included, reads on. */
static bool create_file(struct recorder *recorder, struct error *error)
{
    struct stat old = {0}, fresh;
    if (!claim(recorder->path, &recorder->fd, &old, error))
        return false;
    if (old.st_size == 0)
        return true;

    if (!set_aside(recorder, error))
        return false;
    close(recorder->fd);
    if (!claim(recorder->path, &recorder->fd, &fresh, error))
        return false;
    fchmod(recorder->fd, old.st_mode & 0777); /* Some file systems have no modes. */
    return true;
}

static bool write_out(struct recorder *recorder, struct error *error)
{
    const int code = file_append(recorder->fd, &recorder->out);
    buffer_clear(&recorder->out);
    return code == 0 || file_error(error, recorder->path, code);
}

struct recorder *recorder_open(const char *path, struct error *error)
{
    if (strlen(path) >= PATH_MAX) {
        file_error(error, path, ENAMETOOLONG);
        return NULL;
    }
    struct recorder *recorder = xalloc(1, sizeof *recorder);
    snprintf(recorder->path, sizeof recorder->path, "%s", path);
    recorder->peak_encoder.of_peaks = true;
    encoder_put_header(&recorder->out);
    if (create_file(recorder, error) && write_out(recorder, error))
        return recorder;
    struct error later;
    recorder_close(recorder, false, &later);
    return NULL;
}

const char *recorder_earlier(const struct recorder *recorder)
{
    return *recorder->earlier ? recorder->earlier : NULL;
}

static bool add_snapshot(struct recorder *recorder, struct encoder *encoder, const struct snapshot *snapshot,
                         const struct named_code *code, struct error *error)
{
    if (!encoder_put_snapshot(encoder, &recorder->out, snapshot, code))
        return error_set(error, "%s has as many names as a recording can hold; start another", recorder->path);
    return write_out(recorder, error);
}

bool recorder_add_snapshot(struct recorder *recorder, const struct snapshot *snapshot, const struct named_code *code,
                           struct error *error)
{
    return add_snapshot(recorder, &recorder->encoder, snapshot, code, error);
}

bool recorder_add_peak(struct recorder *recorder, const struct snapshot *peak, const struct named_code *code,
                       struct error *error)
{
    if (code && peak->site_usage_count > 0)
        encoder_put_code(&recorder->encoder, &recorder->out, code);
    return add_snapshot(recorder, &recorder->peak_encoder, peak, code, error);
}

bool recorder_add_mark(struct recorder *recorder, const struct mark *mark, struct error *error)
{
    encoder_put_mark(&recorder->encoder, &recorder->out, mark);
    return write_out(recorder, error);
}

bool recorder_add_demands(struct recorder *recorder, const struct demand_list *demands, struct error *error)
{
    demand_encoder_put(&recorder->demands, &recorder->out, demands);
    return write_out(recorder, error);
}

bool recorder_add_timing(struct recorder *recorder, const struct timing *timing, bool last, struct error *error)
{
    timing_encoder_put(&recorder->timing, &recorder->out, timing, last);
    return write_out(recorder, error);
}

bool recorder_spans_are_due(const struct recorder *recorder, const struct timing *timing)
{
    return span_encoder_is_due(&recorder->spans, timing);
}

bool recorder_add_spans(struct recorder *recorder, const struct timing *timing, struct span_list *backlog, bool last,
                        struct error *error)
{
    span_encoder_put(&recorder->spans, &recorder->out, timing, backlog, last);
    return write_out(recorder, error);
}

bool recorder_add_omissions(struct recorder *recorder, const struct omissions *omissions, struct error *error)
{
    encoder_put_omissions(&recorder->encoder, &recorder->out, omissions);
    return write_out(recorder, error);
}

bool recorder_close(struct recorder *recorder, bool complete, struct error *error)
{
    bool closed = true;
    if (complete) {
        encoder_put_end(&recorder->out);
        closed = write_out(recorder, error);
    }
    if (recorder->fd >= 0 && close(recorder->fd) != 0)
        closed = file_error(error, recorder->path, errno);
    encoder_free(&recorder->encoder);
    encoder_free(&recorder->peak_encoder);
    demand_encoder_free(&recorder->demands);
    buffer_free(&recorder->out);
    timing_encoder_free(&recorder->timing);
    free(recorder);
    return closed;
}
