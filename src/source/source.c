#include "source/source.h"

#include "attribution/attribution.h"
#include "frames/timing.h"
#include "source/live/segment_source.h"
#include "source/live/untracked_source.h"
#include "source/source_ops.h"

struct source *source_opened(struct source *source)
{
    if (source)
        source->read_options = read_options_new();
    return source;
}

struct source *source_open_pid(int32_t pid, struct error *error)
{
    struct found_segment image;
    struct untracked_process process;
    switch (finder_find(pid, &image, &process, error)) {
    case FOUND_SEGMENT:
        return source_opened(segment_source_follow(&image, error));
    case FOUND_UNTRACKED:
        return source_opened(untracked_source_open(&process));
    default:
        return NULL;
    }
}

void source_close(struct source *source)
{
    if (!source)
        return;
    source_forget_scan(source);
    source_forget_cpu(source);
    source_forget_demands(source);
    source_forget_code(source);
    snapshot_free(&source->raw.counted);
    source->ops->close(source);
}

bool source_reads_file(const struct source *source, const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return false;
    return (source->ops->reads_file && source->ops->reads_file(source, &file)) ||
           (source->read_options && event_logs_read_file(&source->read_options->logs, &file));
}

bool source_add_file(struct source *source, const char *path)
{
    return source_reads_file(source, path) || (source->ops->add_file && source->ops->add_file(source, path));
}

struct source *source_duplicate(const struct source *source, struct error *error)
{
    const struct source *current = source_current(source);
    struct source *duplicate = current->ops->duplicate(current, error);
    if (duplicate)
        *duplicate = (struct source){.ops = duplicate->ops,
                                     .in_background = source->in_background,
                                     .loads_in_background = source->loads_in_background,
                                     .past_code = current->past_code,
                                     .read_options = read_options_share(source->read_options)};
    if (duplicate) {
        source_share_scan(duplicate, source);
        source_share_cpu(duplicate, current);
    }
    return duplicate;
}

void source_measure_in_background(struct source *source, bool on)
{
    source->in_background = source_current(source)->in_background = on;
}

static bool read_raw_present(struct source *source, struct error *error)
{
    struct source *current = source_current(source);
    if (!current->ops->read_now(current, &source->raw, error))
        return false;
    source_add_demands(source, &source->raw);
    source_add_scan(source, &source->raw);
    source_add_cpu(source, &source->raw);
    return true;
}

bool source_now(struct source *source, struct snapshot *snapshot, struct error *error)
{
    if (!read_raw_present(source, error))
        return false;
    source_finish(source, false, snapshot);
    return true;
}

bool source_now_unnamed(struct source *source, struct snapshot *snapshot, struct error *error)
{
    if (!read_raw_present(source, error))
        return false;
    attribution_finish_unnamed(&source->raw, snapshot);
    return true;
}

enum read_result source_next_past(struct source *source, struct snapshot *snapshot, struct error *error)
{
    struct source *current = source_current(source);
    const enum read_result result =
        current->ops->read_past ? current->ops->read_past(current, &source->raw, error) : READ_END;
    if (result == READ_OK)
        source_finish(source, true, snapshot);
    return result;
}

void source_want_past_code(struct source *source, enum past_code wanted)
{
    const bool has_rules = source->read_options && source->read_options->rules.count > 0;
    source_current(source)->past_code = has_rules ? PAST_CODE_EVERYWHERE : wanted;
}

bool source_take_replaced(struct source *source, struct snapshot *snapshot)
{
    const struct process_ops *process = source_process(source);
    if (!process || !process->take_replaced || !process->take_replaced(source_current(source), &source->raw))
        return false;
    source_finish(source, true, snapshot);
    return true;
}

bool source_is_process(const struct source *source)
{
    return source_process(source) != NULL;
}

bool source_is_live(struct source *source)
{
    return source_is_process(source) && source_process(source)->is_live(source_current(source));
}

double source_progress(const struct source *source)
{
    return source->ops->progress ? source->ops->progress(source) : 1;
}

bool source_can_seek(const struct source *source)
{
    return source->ops->seek != NULL;
}

bool source_seek(struct source *source, size_t position, struct error *error)
{
    if (!source_can_seek(source))
        return error_set(error, "%s can only be read in order", source->ops->noun);
    const bool done = source->ops->seek(source, position, error);
    source_forget_past(source);
    return done;
}

const struct mark *source_marks(const struct source *source, size_t *count)
{
    const struct source *current = source_current(source);
    *count = 0;
    return current->ops->marks ? current->ops->marks(current, count) : NULL;
}

const struct timing *source_timing(const struct source *source)
{
    static const struct timing none;
    const struct source *current = source ? source_current(source) : NULL;
    if (!current)
        return &none;
    const struct timing *timing = current->ops->timing ? current->ops->timing(current) : source_cpu_timing(current);
    return timing ? timing : &none;
}

void source_take_spans(struct source *source, struct span_list *list)
{
    struct source *current = source_current(source);
    if (current->ops->take_spans)
        current->ops->take_spans(current, list);
}

void source_drain(struct source *source)
{
    const struct process_ops *process = source_process(source);
    if (process && process->drain)
        process->drain(source_current(source));
}

void source_skip(struct source *source)
{
    const struct process_ops *process = source_process(source);
    if (process && process->skip)
        process->skip(source_current(source));
}
