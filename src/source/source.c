#include "source/source.h"

#include "attribution/read_options.h"
#include "base/mem.h"
#include "base/text.h"
#include "frames/timing.h"
#include "snapshot/gap.h"
#include "source/source_demands.h"
#include "source/source_ops.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Any text could be CSV, so that comes last. */
static const struct source_ops *const kinds[] = {&segment_ops, &recording_ops, &event_log_ops, &csv_ops};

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
    for (size_t i = 0; size > 0 && i < COUNT_OF(kinds); i++)
        if (kinds[i]->recognises(first_bytes, (size_t)size))
            return kinds[i];
    if (size < 0)
        error_set(error, "cannot read %s: %s", name, strerror(errno));
    else
        error_set(error, "%s is %s; give a PID, a segment, or a capture from 'llmtop run --save' or '--csv'", name,
                  size == 0 ? "empty" : "not a segment or a recording, nor text that could be CSV");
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
    const struct source_ops *kind = recognise(fd, name, error);
    if (kind)
        return kind->open(fd, path, options, error);
    close(fd);
    return NULL;
}

/* DEFAULT.csv+PLATFORM.csv names a pair whose own names no longer tell that it is one. */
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

static struct source *open_pid(int32_t pid, struct error *error)
{
    struct found_segment image;
    struct untracked_process process;
    switch (finder_find(pid, &image, &process, error)) {
    case FOUND_SEGMENT:
        return segment_source_follow(&image, error);
    case FOUND_UNTRACKED:
        return untracked_source_open(&process, error);
    default:
        return NULL;
    }
}

static struct source *open_target(const char *target, const struct source_options *options, struct error *error)
{
    if (!*target || target[strspn(target, "0123456789")] != '\0')
        return open_files(target, options, error);
    const long long pid = strtoll(target, NULL, 10);
    if (pid > 0 && pid <= INT32_MAX)
        return open_pid((int32_t)pid, error);
    error_set(error, "%s is not a PID; for a file of that name, write ./%s", target, target);
    return NULL;
}

struct source *source_open(const char *target, struct error *error)
{
    return source_open_with(target, &(struct source_options){0}, error);
}

struct source *source_open_with(const char *target, const struct source_options *options, struct error *error)
{
    struct source *source = open_target(target, options, error);
    if (source)
        source->read_options = read_options_new(); /* now, so that duplicates share it */
    return source;
}

void source_close(struct source *source)
{
    if (!source)
        return;
    source_forget_assets(source);
    source_forget_code(source);
    source->kind->close(source);
}

bool source_reads_file(const struct source *source, const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return false;
    return (source->kind->reads_file && source->kind->reads_file(source, &file)) ||
           (source->read_options && event_logs_cover(&source->read_options->logs, &file));
}

bool source_add_file(struct source *source, const char *path)
{
    return source_reads_file(source, path) || (source->kind->add_file && source->kind->add_file(source, path));
}

struct source *source_duplicate(const struct source *source, struct error *error)
{
    struct source *duplicate = source->kind->duplicate(source, error);
    if (duplicate)
        *duplicate = (struct source){.kind = duplicate->kind,
                                     .read_options = read_options_share(source->read_options),
                                     .in_background = source->in_background};
    return duplicate;
}

void source_measure_in_background(struct source *source, bool on)
{
    source->in_background = on;
}

static bool read_now(struct source *source, struct snapshot *snapshot, bool named, struct error *error)
{
    if (!source->kind->now(source, snapshot, error) || !source_add_assets(source, snapshot, error) ||
        (named && !source_attribute(source, snapshot, false, error)))
        return false;
    gaps_mark_rows(snapshot);
    return true;
}

bool source_now(struct source *source, struct snapshot *snapshot, struct error *error)
{
    return read_now(source, snapshot, true, error);
}

bool source_now_unnamed(struct source *source, struct snapshot *snapshot, struct error *error)
{
    return read_now(source, snapshot, false, error);
}

bool source_is_live(struct source *source)
{
    return source->kind->is_live && source->kind->is_live(source);
}

static enum read_result complete_past(struct source *source, struct snapshot *snapshot, struct error *error)
{
    if (!source_attribute(source, snapshot, true, error))
        return READ_FAILED;
    gaps_mark_rows(snapshot);
    return READ_OK;
}

enum read_result source_next_past(struct source *source, struct snapshot *snapshot, struct error *error)
{
    const enum read_result result = source->kind->next_past(source, snapshot, error);
    return result == READ_OK ? complete_past(source, snapshot, error) : result;
}

enum read_result source_take_replaced(struct source *source, struct snapshot *snapshot, struct error *error)
{
    const bool taken = source->kind->take_replaced && source->kind->take_replaced(source, snapshot);
    return taken ? complete_past(source, snapshot, error) : READ_END;
}

double source_progress(const struct source *source)
{
    return source->kind->progress ? source->kind->progress(source) : 1;
}

bool source_can_seek(const struct source *source)
{
    return source->kind->seek != NULL;
}

bool source_seek(struct source *source, size_t moment, struct error *error)
{
    if (!source_can_seek(source))
        return error_set(error, "%s can only be read in order", source->kind->noun);
    const bool done = source->kind->seek(source, moment, error);
    source_forget_past(source);
    return done;
}

const struct mark *source_marks(const struct source *source, size_t *count)
{
    return source->kind->marks(source, count);
}

const struct timing *source_timing(const struct source *source)
{
    static const struct timing none;
    const struct timing *timing = source && source->kind->timing ? source->kind->timing(source) : NULL;
    return timing ? timing : &none;
}

void source_take_spans(struct source *source, struct span_list *list)
{
    if (source->kind->take_spans)
        source->kind->take_spans(source, list);
}

void source_drain(struct source *source)
{
    if (source->kind->drain)
        source->kind->drain(source);
}

void source_skip(struct source *source)
{
    if (source->kind->skip)
        source->kind->skip(source);
}

static bool never_live(const struct source *source, struct error *error)
{
    return error_set(error, "this needs a live process, and the target is %s", source->kind->noun);
}

bool source_switch_set(struct source *source, enum group_id set, bool on, struct error *error)
{
    return source->kind->switch_set ? source->kind->switch_set(source, set, on, error) : never_live(source, error);
}

bool source_request_frames(struct source *source, struct error *error)
{
    return source->kind->request_frames ? source->kind->request_frames(source, error) : never_live(source, error);
}

bool source_switch_stat_group(struct source *source, uint32_t group, bool on, struct error *error)
{
    return source->kind->switch_stat_group ? source->kind->switch_stat_group(source, group, on, error)
                                           : never_live(source, error);
}

bool source_set_hitch_threshold(struct source *source, int64_t threshold, struct error *error)
{
    return source->kind->set_hitch_threshold ? source->kind->set_hitch_threshold(source, threshold, error)
                                             : never_live(source, error);
}

bool source_record_stacks(struct source *source, const char *tag, struct error *error)
{
    tag = read_options_tag_in_host(source->read_options, tag);
    return source->kind->record_stacks ? source->kind->record_stacks(source, tag, error) : never_live(source, error);
}
