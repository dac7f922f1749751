#include "target/target.h"

#include "base/mem.h"
#include "base/text.h"
#include "csv/read/csv_source.h"
#include "recording/read/recording_source.h"
#include "source/tree/tree_source.h"
#include "target/when.h"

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

/* DEFAULT.csv+PLATFORM.csv names a pair whose own names no longer tell that it is a pair. Returns its "+", or NULL. */
static const char *split_pair(const char *target, char first[PATH_MAX])
{
    const char *plus = access(target, F_OK) == 0 ? NULL : strchr(target, '+');
    for (; plus; plus = strchr(plus + 1, '+')) {
        snprintf(first, PATH_MAX, "%.*s", (int)(plus - target), target);
        if (access(first, F_OK) == 0 && access(plus + 1, F_OK) == 0)
            break;
    }
    return plus;
}

static struct source *open_files(const char *target, const struct source_options *options, struct error *error)
{
    char first[PATH_MAX] = "";
    const char *plus = split_pair(target, first);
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

static bool is_all_digits(const char *text)
{
    return text[strspn(text, "0123456789")] == '\0';
}

int32_t target_pid(const char *word)
{
    const long long number = is_all_digits(word) ? strtoll(word, NULL, 10) : 0;
    return number <= INT32_MAX ? (int32_t)number : 0;
}

static struct source *open_whole(const char *target, const struct source_options *options, struct error *error)
{
    if (!*target || !is_all_digits(target))
        return open_files(target, options, error);
    const int32_t pid = target_pid(target);
    if (pid != 0)
        return (options->tree ? tree_source_open : source_open_pid)(pid, error);
    error_set(error, "%s is not a PID; for a file of that name, write ./%s", target, target);
    return NULL;
}

/* Both a path and a mark may hold an "@", so the target is the longest start of the word that names one. */
size_t target_length(const char *word)
{
    char target[PATH_MAX], first[PATH_MAX];
    snprintf(target, sizeof target, "%s", word);
    while (!is_all_digits(target) && access(target, F_OK) != 0 && !split_pair(target, first)) {
        char *at = strrchr(target, '@');
        if (!at)
            return strlen(word);
        *at = '\0';
    }
    return strlen(target);
}

struct source *target_open_with(const char *target, const struct source_options *options, struct error *error)
{
    const size_t length = target_length(target);
    if (target[length] != '@')
        return open_whole(target, options, error);
    if (length == 0) {
        error_set(error, "'%s' names no target; write it as in 'game.llm@start'", target);
        return NULL;
    }
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%.*s", (int)length, target);
    struct source *whole = open_whole(name, options, error);
    return whole ? when_limit(whole, name, target + length + 1, error) : NULL;
}

struct source *target_open(const char *target, struct error *error)
{
    return target_open_with(target, &(struct source_options){0}, error);
}
