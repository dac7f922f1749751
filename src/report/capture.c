#include "report/capture.h"

#include "base/clock.h"
#include "base/mem.h"
#include "report/long_csv.h"
#include "report/recording/recorder.h"
#include "report/sheet_csv.h"
#include "sample/timing/span_list.h"

#include <string.h>

#define END_POLL (100 * MILLISECOND)  /* also how long one step may work, and how often frames get a new reading */
#define FRAME_POLL (20 * MILLISECOND) /* frames must be collected before the ring wraps */
#define PATIENCE (2 * SECOND)         /* of capture_finish */

enum phase {
    PHASE_PAST,    /* the moments from before the start */
    PHASE_FIRST,   /* a moment is due at once, and the schedule starts from it */
    PHASE_RUNNING, /* by the interval or by frame */
    PHASE_OVER,    /* all that is left is to send what is queued */
};

struct capture {
    struct source *source;
    struct capture_options options; /* without the path */
    struct ue_csv *ue;              /* one of these three */
    struct long_csv *lines;
    struct recorder *recorder;
    struct sheet_csv stats; /* beside CSV files; else its folder is "" */

    enum phase phase;
    enum capture_status status;
    bool stopping;   /* capture_finish wants the last moment now */
    bool held_up;    /* standard output has not taken all of the last moment */
    bool behind;     /* past moments are waiting */
    int64_t count;   /* of moments written */
    int64_t counted; /* those of them that bring the end nearer */
    int64_t slot;    /* where the last moment lies on the schedule: by clock_now(), or in the past by its own time */
    int64_t since;   /* frames up to this time came before the start */
    int64_t horizon; /* where a live process's past ends, once it has proved long; else 0 */
    int64_t polled;  /* clock_now() of the last step */

    struct snapshot now, past;
    int64_t read; /* clock_now() when `now` was filled */
    struct mark last_mark;
    bool has_mark;
    struct span_list spans; /* taken from the source, and not recorded */
};

static bool open_output(struct capture *capture, const char *path, struct error *error)
{
    if (capture->options.format != CAPTURE_RECORDING && strcmp(path, "-") != 0 &&
        !csv_prepare_folder(capture->stats.folder, path, error))
        return false;
    if (capture->options.format == CAPTURE_LONG_CSV)
        return (capture->lines = long_csv_open(path, error)) != NULL;
    if (strcmp(path, "-") == 0)
        return error_set(error, "only the long CSV format can go to standard output; name a %s",
                         capture->options.format == CAPTURE_UE_CSV ? "folder, or use --format long" : "file");
    if (capture->options.format == CAPTURE_UE_CSV)
        return (capture->ue = ue_csv_open(path, error)) != NULL;
    return (capture->recorder = recorder_open(path, error)) != NULL;
}

static bool close_output(struct capture *capture, struct error *error)
{
    if (capture->recorder)
        return recorder_close(capture->recorder, capture->status == CAPTURE_DONE, error);
    const bool stats_closed = sheet_csv_close(&capture->stats, error);
    return (capture->ue ? ue_csv_close(capture->ue, error) : long_csv_close(capture->lines, error)) && stats_closed;
}

struct capture *capture_start(const struct source *source, const struct capture_options *options, struct error *error)
{
    struct capture *capture = mem_new(sizeof *capture);
    if (!capture) {
        error_set(error, "cannot start the capture: out of memory");
        return NULL;
    }
    capture->options = *options;
    capture->options.path = NULL;
    capture->source = source_duplicate(source, error);
    if (capture->source && open_output(capture, options->path, error)) {
        capture->phase = capture->recorder || !source_is_live(capture->source) ? PHASE_PAST : PHASE_FIRST;
        return capture;
    }
    if (capture->source)
        source_close(capture->source);
    mem_free(capture);
    return NULL;
}

static bool send_lines(struct capture *capture, struct error *error)
{
    const enum long_csv_flow flow = capture->lines ? long_csv_send(capture->lines, error) : LONG_CSV_SENT;
    capture->held_up = flow == LONG_CSV_WAITING;
    if (flow == LONG_CSV_CLOSED)
        capture->phase = PHASE_OVER;
    return flow != LONG_CSV_FAILED;
}

/* The source forgets its oldest marks, so the place is kept by the mark itself and not by its index. */
static size_t first_new_mark(const struct capture *capture, const struct mark *marks, size_t count)
{
    const struct mark *last = &capture->last_mark;
    for (size_t i = count; capture->has_mark && i > 0; i--)
        if (marks[i - 1].time == last->time && strcmp(marks[i - 1].name, last->name) == 0)
            return i;
    return 0;
}

/* The host keeps the spans of a hitch for a while, so they are only read once there is one. */
static bool write_timing(struct capture *capture, bool last, struct error *error)
{
    const struct timing *timing = source_timing(capture->source);
    const bool with_spans = last || recorder_spans_are_due(capture->recorder, timing);
    if (with_spans)
        source_take_spans(capture->source, &capture->spans);
    return recorder_add_timing(capture->recorder, timing, last, error) &&
           (!with_spans || recorder_add_spans(capture->recorder, timing, &capture->spans, last, error));
}

static bool write_marks(struct capture *capture, struct error *error)
{
    size_t count = 0;
    const struct mark *marks = source_marks(capture->source, &count);
    for (size_t i = first_new_mark(capture, marks, count); i < count; i++) {
        if (!recorder_add_mark(capture->recorder, &marks[i], error))
            return false;
        capture->last_mark = marks[i];
        capture->has_mark = true;
    }
    return write_timing(capture, false, error);
}

static struct code_name name_site(void *source, uint32_t site)
{
    return source_name(source, site);
}

static bool record_moment(struct capture *capture, const struct snapshot *moment, struct error *error)
{
    if (!recorder_add_demands(capture->recorder, source_demands(capture->source), error))
        return false;
    const struct named_code named = {
        .code = source_code(capture->source), .name = name_site, .context = capture->source};
    return recorder_add_moment(capture->recorder, moment, named.code ? &named : NULL, error);
}

static bool write_moment(struct capture *capture, const struct snapshot *moment, struct error *error)
{
    bool written;
    if (capture->recorder)
        written = write_marks(capture, error) && record_moment(capture, moment, error);
    else if (capture->ue)
        written = ue_csv_write(capture->ue, moment, error);
    else
        written = long_csv_add(capture->lines, moment, error) && send_lines(capture, error);
    if (!written || (*capture->stats.folder && !sheet_csv_write(&capture->stats, moment, error)))
        return false;
    capture->count++;
    const bool on_top = capture->recorder && moment == &capture->past;
    if (!on_top && ++capture->counted == capture->options.count)
        capture->phase = PHASE_OVER;
    return true;
}

/* Moves `slot` by whole intervals, so that lateness never adds up and missed slots are not made up for. */
static bool take_slot(struct capture *capture, int64_t time)
{
    const uint64_t interval = (uint64_t)capture->options.interval, elapsed = (uint64_t)time - (uint64_t)capture->slot;
    if (time < capture->slot || elapsed < interval)
        return false;
    capture->slot = time - (int64_t)(elapsed % interval);
    return true;
}

/* A recording keeps every moment of the past, and CSV one for each interval. Moments that were taken at the same
 * interval lie a little to either side of their slots, so they may be early by a tenth. */
static bool write_old_moment(struct capture *capture, struct error *error)
{
    const int64_t time = capture->past.time, early = capture->options.interval / 10;
    if (capture->count == 0)
        capture->slot = time;
    else if (!capture->recorder && capture->options.interval > 0 && time < INT64_MAX - early &&
             !take_slot(capture, time + early))
        return true;
    return write_moment(capture, &capture->past, error);
}

/* The host takes a sample at each mark. A recording keeps it, so that marks can be compared and sought exactly. */
static bool write_if_marked(struct capture *capture, struct error *error)
{
    size_t count = 0;
    const struct mark *marks = capture->recorder ? source_marks(capture->source, &count) : NULL;
    const int64_t time = capture->past.time;
    while (count > 0 && marks[count - 1].time > time)
        count--;
    return count == 0 || marks[count - 1].time != time || time <= capture->since ||
           write_moment(capture, &capture->past, error);
}

/* The host does not sample tag sets, so a frame's CSV rows show them as last read. */
static bool write_frame(struct capture *capture, struct error *error)
{
    if (!capture->past.ends_frame || capture->past.time <= capture->since)
        return write_if_marked(capture, error);
    struct snapshot borrower = capture->past;
    for (enum group_id id = GROUP_FIRST_SET; id < GROUP_COUNT && !capture->recorder; id++)
        if (!borrower.groups[id].on)
            borrower.groups[id] = capture->now.groups[id];
    return write_moment(capture, &borrower, error);
}

/* Leaves `behind` set if it had to stop before the end. */
static bool drain_past(struct capture *capture, bool (*write)(struct capture *, struct error *), struct error *error)
{
    capture->behind = true;
    while (capture->phase != PHASE_OVER && !capture->held_up) {
        const enum read_result result = source_next_past(capture->source, &capture->past, error);
        if (result != READ_OK) {
            capture->behind = false;
            return result == READ_END;
        }
        const int64_t written = capture->count;
        if (!write(capture, error))
            return false;
        if (capture->count == written)
            source_pass_over(capture->source);
        if (clock_now() - capture->polled > END_POLL)
            break;
    }
    return true;
}

/* Marks do not wait for the next moment, or a killed writer would lose them. Reading the past finds them. */
static bool collect_marks(struct capture *capture, struct error *error)
{
    if (!capture->recorder || capture->phase != PHASE_RUNNING)
        return true;
    return (capture->options.interval == 0 || drain_past(capture, write_if_marked, error)) &&
           write_marks(capture, error);
}

static bool read_now(struct capture *capture, struct error *error)
{
    capture->read = clock_now();
    /* This fails once the process has ended, and the next step will see that it has. */
    struct error ignored;
    if (capture->options.interval == 0)
        source_request_frames(capture->source, &ignored);
    return source_now(capture->source, &capture->now, error);
}

static bool has_new_mark(const struct capture *capture)
{
    size_t count = 0;
    const struct mark *marks = source_marks(capture->source, &count);
    return first_new_mark(capture, marks, count) < count;
}

static bool write_now(struct capture *capture, bool last, struct error *error)
{
    enum { MOST_REREADS = 3 };
    if (!read_now(capture, error))
        return false;
    /* A mark may have come since the past was read, and its sample can only be recorded before the present. */
    for (int i = 0; i < MOST_REREADS && capture->recorder && capture->options.interval > 0 && has_new_mark(capture);
         i++)
        if (!drain_past(capture, write_if_marked, error) || !write_marks(capture, error) || !read_now(capture, error))
            return false;
    capture->since = capture->now.time;
    capture->phase = last || capture->now.state != PROCESS_LIVE ? PHASE_OVER : PHASE_RUNNING;
    return write_moment(capture, &capture->now, error) &&
           (capture->phase != PHASE_OVER || !capture->recorder || write_timing(capture, true, error));
}

/* Through a handle of its own, since the peaks of the past must not see the present. */
static bool find_horizon(struct capture *capture, struct error *error)
{
    struct source *source = source_duplicate(capture->source, error);
    if (!source)
        return false;
    const bool found = source_now_unnamed(source, &capture->now, error);
    capture->horizon = capture->now.time;
    source_close(source);
    return found;
}

/* A busy program may add to its past faster than that is recorded, so the end of it is not waited for. */
static bool write_past(struct capture *capture, struct error *error)
{
    if (!drain_past(capture, write_old_moment, error))
        return false;
    if (!capture->behind) {
        capture->phase = PHASE_FIRST;
    } else if (capture->horizon == 0) {
        return !source_is_live(capture->source) || find_horizon(capture, error);
    } else if (capture->past.time >= capture->horizon) {
        capture->since = capture->past.time; /* by frame, those that follow are still owed */
        capture->phase = capture->options.interval > 0 ? PHASE_FIRST : PHASE_RUNNING;
    }
    return true;
}

static bool advance(struct capture *capture, struct error *error)
{
    if (capture->phase == PHASE_PAST && !write_past(capture, error))
        return false;
    if (capture->phase == PHASE_PAST)
        return true;
    /* Asked before the figures are read, so that what follows a "no" is final. */
    const bool last = capture->stopping || !source_is_live(capture->source);
    source_keep_up(capture->source);
    if (!collect_marks(capture, error))
        return false;
    if (capture->phase == PHASE_FIRST) {
        capture->slot = clock_now();
        return write_now(capture, last, error);
    }
    if (capture->options.interval > 0)
        return (!last && !take_slot(capture, clock_now())) || write_now(capture, last, error);

    if (capture->polled - capture->read >= END_POLL && !read_now(capture, error))
        return false;
    if (!drain_past(capture, write_frame, error))
        return false;
    return !last || capture->behind || write_now(capture, true, error);
}

enum capture_status capture_step(struct capture *capture, struct error *error)
{
    if (capture->status != CAPTURE_RUNNING)
        return capture->status;
    capture->polled = clock_now();
    if (!send_lines(capture, error) || (capture->phase != PHASE_OVER && !capture->held_up && !advance(capture, error)))
        capture->status = CAPTURE_FAILED;
    else if (capture->phase == PHASE_OVER && !capture->held_up)
        capture->status = CAPTURE_DONE;
    return capture->status;
}

int64_t capture_due(const struct capture *capture)
{
    if (capture->phase != PHASE_RUNNING || capture->held_up || capture->behind)
        return capture->polled;
    if (capture->options.interval == 0)
        return capture->polled + FRAME_POLL;
    const int64_t next_slot = capture->slot + capture->options.interval, next_poll = capture->polled + END_POLL;
    return next_slot < next_poll ? next_slot : next_poll;
}

void capture_set_interval(struct capture *capture, int64_t interval)
{
    if (capture->phase == PHASE_RUNNING && (interval == 0) != (capture->options.interval == 0)) {
        capture->phase = PHASE_FIRST;
        capture->behind = false;
    }
    capture->options.interval = interval;
}

bool capture_moved_earlier(const struct capture *capture, struct error *notice)
{
    const char *earlier = capture->recorder ? recorder_earlier(capture->recorder) : NULL;
    if (earlier)
        error_set(notice, "the earlier recording is kept as '%s'", earlier);
    return earlier != NULL;
}

double capture_progress(const struct capture *capture)
{
    return source_progress(capture->source);
}

/* Neither a stalled reader nor the conversion of a long capture may keep a user who has asked to stop. */
static bool write_last(struct capture *capture, struct error *error)
{
    const int64_t deadline = clock_now() + PATIENCE;
    capture->stopping = true;
    while (capture_step(capture, error) == CAPTURE_RUNNING) {
        if (clock_now() < deadline || (capture->recorder && capture->phase == PHASE_PAST))
            continue;
        return error_set(error, "the last rows were not written: %s",
                         capture->held_up ? "nothing reads standard output; check the program that it is piped to"
                                          : "the capture was stopped early; let it run to its end");
    }
    return capture->status == CAPTURE_DONE;
}

bool capture_finish(struct capture *capture, struct error *error)
{
    struct error later;
    const bool written = capture->status != CAPTURE_RUNNING || write_last(capture, error);
    const bool closed = close_output(capture, written ? error : &later);
    source_close(capture->source);
    snapshot_free(&capture->now);
    snapshot_free(&capture->past);
    span_list_free(&capture->spans);
    mem_free(capture);
    return written && closed;
}
