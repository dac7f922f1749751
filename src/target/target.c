#include "target/target.h"

#include "base/mem.h"
#include "base/text.h"
#include "csv/read/csv_source.h"
#include "recording/read/recording_source.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Any text could be CSV, so that comes last. */
static const struct source_ops *const formats[] = {&segment_ops, &recording_ops, &event_log_ops, &csv_ops};

static const struct source_ops *recognise(int fd, const char *name, struct error *error)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        error_set(error, "%s is not a plain file; give a PID, a segment, a recording, a CSV capture or an event log",
                  name);
        return NULL;
    }
    uint8_t first_bytes[512];
    const ssize_t size = pread(fd, first_bytes, sizeof first_bytes, 0);
    for (size_t i = 0; size > 0 && i < COUNT_OF(formats); i++)
        if (formats[i]->recognises(first_bytes, (size_t)size))
            return formats[i];
    if (size < 0)
        error_set(error, "cannot read %s: %s", name, strerror(errno));
    else
        error_set(error, "%s is %s; give a PID, a segment, or a capture from 'llmtop run --save' or '--csv'", name,
                  size == 0 ? "empty"
                            : "not a segment or a recording, nor text in UTF-8 or in UTF-16 with a byte order mark");
    return NULL;
}

static struct source *open_path(const char *path, const struct source_options *options, struct error *error)
{
    char name[256];
    text_escape(name, sizeof name, path, strlen(path));
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0) {
        error_set(error, "cannot open '%s': %s; give a PID from 'llmtop list', a segment, a recording or a CSV capture",
                  name, strerror(errno));
        return NULL;
    }
    const struct source_ops *format = recognise(fd, name, error);
    if (format)
        return source_opened(format->open(fd, path, options, error));
    close(fd);
    return NULL;
}

/* DEFAULT.csv+PLATFORM.csv names a pair whose own names no longer tell that it is a pair. */
static struct source *open_files(const char *target, const struct source_options *options, struct error *error)
{
    char first[PATH_MAX] = "";
    const char *plus = access(target, F_OK) == 0 ? NULL : strchr(target, '+');
    for (; plus; plus = strchr(plus + 1, '+')) {
        snprintf(first, sizeof first, "%.*s", (int)(plus - target), target);
        if (access(first, F_OK) == 0 && access(plus + 1, F_OK) == 0)
            break;
    }
    struct source *source = open_path(plus ? first : target, options, error);
    if (!source || !plus || source_add_file(source, plus + 1))
        return source;
    source_close(source);
    source = open_path(plus + 1, options, error);
    if (source)
        error_set(error, "'%s' and '%s' are not the Default and Platform files of one CSV capture; open them apart",
                  first, plus + 1);
    source_close(source);
    return NULL;
}

struct source *target_open_with(const char *target, const struct source_options *options, struct error *error)
{
    if (!*target || target[strspn(target, "0123456789")] != '\0')
        return open_files(target, options, error);
    const long long pid = strtoll(target, NULL, 10);
    if (pid > 0 && pid <= INT32_MAX)
        return source_open_pid((int32_t)pid, error);
    error_set(error, "%s is not a PID; for a file of that name, write ./%s", target, target);
    return NULL;
}

struct source *target_open(const char *target, struct error *error)
{
    return target_open_with(target, &(struct source_options){0}, error);
}
