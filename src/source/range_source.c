#include "source/range_source.h"

#include "attribution/read_options.h"
#include "base/xalloc.h"
#include "frames/span_list.h"
#include "source/source_ops.h"

#include <stdlib.h>

/* What duplicates share. `whole` stays at the last snapshot, and so has the code behind it. */
struct shared_range {
    size_t users;
    struct range range;
    struct source *whole;
    struct snapshot last;
    struct span_list *spans; /* of the whole target, once they are wanted */
    struct source_ops ops;   /* without what the target's kind lacks */
};

struct range_source {
    struct source source;
    struct shared_range *shared;
    struct source *past; /* a duplicate of `whole`, made when it is first needed */
    size_t skipped;      /* past snapshots before the range */
    bool has_begun, has_ended;
    bool in_past; /* the latest snapshot came from `past` */
    bool gave_spans;
    struct timing timing; /* a view of `whole`'s, which owns its memory */
};

static struct range_source *self_of(const struct source *source)
{
    return (struct range_source *)source;
}

static struct source *whole_of(const struct source *source)
{
    return self_of(source)->shared->whole;
}

static struct source *share(struct shared_range *shared)
{
    struct range_source *self = xalloc(1, sizeof *self);
    *self = (struct range_source){.source.ops = &shared->ops, .shared = shared};
    shared->users++;
    return &self->source;
}

static struct source *duplicate(const struct source *source, struct error *error)
{
    (void)error;
    return share(self_of(source)->shared);
}

static void close_range(struct source *source)
{
    struct shared_range *shared = self_of(source)->shared;
    source_close(self_of(source)->past);
    free(source);
    if (--shared->users > 0)
        return;
    source_close(shared->whole);
    snapshot_free(&shared->last);
    if (shared->spans)
        span_list_free(shared->spans);
    free(shared->spans);
    free(shared);
}

const struct range *source_range(const struct source *source)
{
    return source->ops->close == close_range ? &self_of(source)->shared->range : NULL;
}

struct source *range_source_whole(const struct source *source, struct error *error)
{
    struct source *whole = source_duplicate(whole_of(source), error);
    if (whole) {
        source_forget_code(whole);
        whole->read_options = read_options_share(source->read_options);
    }
    return whole;
}

static bool read_now(struct source *source, struct raw_snapshot *raw, struct error *error)
{
    (void)error;
    self_of(source)->in_past = false;
    snapshot_copy(&raw->counted, &self_of(source)->shared->last);
    return true;
}

/* For a snapshot that is about to be read from it. */
static struct source *enter_past(struct range_source *self, struct error *error)
{
    if (!self->past && !(self->past = source_duplicate(self->shared->whole, error)))
        return NULL;
    struct source *past = source_current(self->past);
    past->past_code = self->source.past_code;
    self->in_past = true;
    return past;
}

static enum read_result read_whole_past(struct range_source *self, struct raw_snapshot *raw, struct error *error)
{
    struct source *past = enter_past(self, error);
    return !past ? READ_FAILED : past->ops->read_past ? past->ops->read_past(past, raw, error) : READ_END;
}

/* Where the target's peak lies outside, the range's samples are searched. */
static enum read_result read_peak(struct source *source, struct raw_snapshot *raw, struct error *error)
{
    const struct shared_range *shared = self_of(source)->shared;
    if (shared->last.is_peak)
        return read_now(source, raw, error) ? READ_OK : READ_FAILED;
    struct source *past = enter_past(self_of(source), error);
    if (!past)
        return READ_FAILED;
    const enum read_result result = past->ops->read_peak ? past->ops->read_peak(past, raw, error) : READ_END;
    if (result != READ_OK)
        return result;
    raw->counted.state = shared->last.state;
    return raw->counted.time >= shared->range.from && raw->counted.time <= shared->range.until ? READ_OK : READ_END;
}

/* The target's own past leaves out its end, though its last snapshot may have the same time. */
static bool is_too_late(const struct range *range, int64_t time)
{
    return range->reaches_end ? time > range->until : time >= range->until;
}

static enum read_result read_past(struct source *source, struct raw_snapshot *raw, struct error *error)
{
    struct range_source *self = self_of(source);
    const struct range *range = &self->shared->range;
    enum read_result result = self->has_ended ? READ_END : read_whole_past(self, raw, error);
    for (; result == READ_OK && !self->has_begun && raw->counted.time < range->from; self->skipped++)
        result = read_whole_past(self, raw, error);
    self->has_begun = true;
    self->has_ended = result == READ_END || (result == READ_OK && is_too_late(range, raw->counted.time));
    return self->has_ended ? READ_END : result;
}

static bool seek(struct source *source, size_t position, struct error *error)
{
    struct range_source *self = self_of(source);
    if (!self->has_begun && read_past(source, &source->raw, error) == READ_FAILED)
        return false;
    self->has_ended = false;
    return self->past && source_seek(self->past, self->skipped + position, error);
}

static const struct mark *marks(const struct source *source, size_t *count)
{
    const struct range *range = source_range(source);
    const struct mark *first = source_marks(whole_of(source), count);
    for (; *count > 0 && first->time < range->from; first++)
        --*count;
    while (*count > 0 && first[*count - 1].time > range->until)
        --*count;
    return first;
}

/* One table serves all of an image's snapshots, so that names are looked up once. */
static const struct stack_table *code(const struct source *source)
{
    const struct range_source *self = self_of(source);
    const struct stack_table *last = source_code(whole_of(source));
    const struct stack_table *past = self->in_past ? source_code(self->past) : NULL;
    return past && past->module_count > 0 && (!last || past->started < last->started) ? past : last;
}

static double progress(const struct source *source)
{
    const struct range_source *self = self_of(source);
    return self->has_ended || source_is_process(source) ? 1 : self->past ? source_progress(self->past) : 0;
}

static bool reads_file(const struct source *source, const struct stat *file)
{
    const struct source *whole = whole_of(source);
    return whole->ops->reads_file && whole->ops->reads_file(whole, file);
}

static const struct demand_list *demands(struct source *source)
{
    return source_demands(whole_of(source));
}

static void clip_frames(struct frame_list *list, const struct range *range)
{
    const size_t first = frame_list_until(list, range->from), end = frame_list_until(list, range->until);
    list->count = end > first ? end - first : 0;
    if (list->count > 0)
        list->items += first;
}

static int64_t hitches_after(const struct frame_list *kept, int64_t time)
{
    int64_t count = 0;
    for (size_t i = frame_list_until(kept, time); i < kept->count; i++)
        count += kept->items[i]->hitch;
    return count;
}

static const struct timing *timing(const struct source *source)
{
    const struct range *range = source_range(source);
    struct timing *view = &self_of(source)->timing;
    *view = *source_timing(whole_of(source));
    view->hitch_count -= hitches_after(&view->kept, range->until);
    clip_frames(&view->recent, range);
    clip_frames(&view->kept, range);
    clip_frames(&view->brief, range);
    if (!range->reaches_end)
        view->open = NULL;
    return view;
}

static const struct span_list *spans_of_whole(struct shared_range *shared)
{
    if (!shared->spans) {
        shared->spans = xalloc(1, sizeof *shared->spans);
        source_take_spans(shared->whole, shared->spans);
    }
    return shared->spans;
}

/* A span that lies outside the range does not count as missing. */
static void take_spans(struct source *source, struct span_list *list)
{
    struct range_source *self = self_of(source);
    if (self->gave_spans)
        return;
    self->gave_spans = true;
    const struct range *range = &self->shared->range;
    const struct span_list *all = spans_of_whole(self->shared);
    span_list_set_image(list, all->started);
    list->damage = all->damage;
    int64_t outside[WIRE_MAX_TRACKS] = {0};
    for (size_t i = 0; i < all->count; i++) {
        const struct span *span = &all->items[i];
        if (span->end >= range->from && span->begin <= range->until)
            span_list_add(list, span);
        else
            outside[span->track] += !span->running;
    }
    for (uint32_t track = 0; track < WIRE_MAX_TRACKS; track++) {
        list->tracks[track].ended = all->tracks[track].ended - outside[track];
        if (all->tracks[track].thread)
            span_list_name(list, track, all->tracks[track].thread);
    }
}

static bool is_live(struct source *source)
{
    (void)source;
    return false;
}

static bool refuse_control(struct source *source, const struct control *control, struct error *error)
{
    (void)source;
    (void)control;
    return error_set(error, "this needs a live process, and the target is a part of its past; leave out the @WHEN");
}

struct source *range_source_open(struct source *whole, const struct range *range, struct snapshot *last)
{
    static const struct process_ops process_ops = {.is_live = is_live, .control = refuse_control};
    struct shared_range *shared = xalloc(1, sizeof *shared);
    *shared = (struct shared_range){.range = *range,
                                    .whole = whole,
                                    .last = *last,
                                    .ops = {.noun = whole->ops->noun,
                                            .duplicate = duplicate,
                                            .close = close_range,
                                            .read_now = read_now,
                                            .process = source_is_process(whole) ? &process_ops : NULL,
                                            .read_past = read_past,
                                            .read_peak = read_peak,
                                            .seek = source_can_seek(whole) ? seek : NULL,
                                            .marks = marks,
                                            .code = code,
                                            .progress = progress,
                                            .reads_file = reads_file,
                                            .demands = range->reaches_end ? demands : NULL,
                                            .timing = timing,
                                            .take_spans = take_spans}};
    *last = (struct snapshot){0};
    return source_opened(share(shared));
}
