#include "export/capture.h"

#include "base/clock.h"
#include "base/plural.h"
#include "base/text.h"
#include "base/xalloc.h"
#include "export/capture_output.h"
#include "export/frame_cursor.h"
#include "snapshot/gap.h"
#include "source/range_source.h"
#include "source/source_loading.h"

#include <inttypes.h>
#include <stdlib.h>

#define END_POLL (100 * MILLISECOND)  /* also how long one step may work, and how often frames get a new reading */
#define FRAME_POLL (20 * MILLISECOND) /* frames must be collected before the ring wraps */
#define FINISH_TIMEOUT (2 * SECOND)
#define LONGEST_CATCH_UP SECOND

enum phase {
    PHASE_PAST,    /* the snapshots from before the start */
    PHASE_FIRST,   /* a snapshot is due at once, and the schedule starts from it */
    PHASE_RUNNING, /* by the interval or by frame */
    PHASE_OVER,    /* all that is left is to send what is queued */
};

struct capture {
    struct source *source;
    struct capture_options options; /* without the path */
    struct capture_output output;
    struct cleanup cleanup;

    enum phase phase;
    enum capture_status status;
    bool stopping;     /* capture_finish wants the last snapshot now */
    bool blocked;      /* standard output has not taken all of the last snapshot */
    bool behind;       /* past snapshots are waiting */
    bool loading;      /* the next snapshot waits for its symbols */
    int64_t count;     /* of snapshots written */
    int64_t counted;   /* how many of them count towards options.count */
    int64_t slot;      /* the last snapshot's place on the schedule: by clock_now(), or in the past by its own time */
    int64_t past_end;  /* where a live process's past ends, once it has proved long; else 0 */
    int64_t caught_up; /* clock_now() when no marked sample was last waiting */
    int64_t polled;    /* clock_now() of the last step */
    int64_t lost;      /* frames, or else rows of the engine's CSV */
    struct frame_cursor frames;

    struct snapshot now, past;
    int64_t read; /* clock_now() when `now` was filled */
};

/* Memory ran out, perhaps halfway through a snapshot, so nothing more is read or written. Only whole rows have reached
 * the files. */
static void close_early(void *context)
{
    struct capture *capture = context;
    struct error ignored;
    capture_output_close(&capture->output, false, &ignored);
}

static bool is_recording(const struct capture *capture)
{
    return capture->options.format == CAPTURE_RECORDING;
}

static enum phase first_phase(struct capture *capture)
{
    if (capture->options.from_start && capture->options.interval == 0)
        return PHASE_RUNNING;
    const struct range *range = source_range(capture->source);
    if (range && range->is_moment && !is_recording(capture))
        return PHASE_FIRST;
    return is_recording(capture) || !source_is_live(capture->source) ? PHASE_PAST : PHASE_FIRST;
}

struct capture *capture_start(const struct source *source, const struct capture_options *options, struct error *error)
{
    struct capture *capture = xalloc(1, sizeof *capture);
    capture->options = *options;
    capture->options.path = NULL;
    capture->source = source_duplicate(source, error);
    if (capture->source && capture_output_open(&capture->output, options, capture->source, error)) {
        capture->cleanup = (struct cleanup){.run = close_early, .context = capture};
        cleanup_add(&capture->cleanup);
        capture->phase = first_phase(capture);
        return capture;
    }
    if (capture->source)
        source_close(capture->source);
    free(capture);
    return NULL;
}

static bool send_lines(struct capture *capture, struct error *error)
{
    const enum long_csv_flow flow = capture->output.lines ? long_csv_send(capture->output.lines, error) : LONG_CSV_SENT;
    capture->blocked = flow == LONG_CSV_WAITING;
    if (flow == LONG_CSV_CLOSED)
        capture->phase = PHASE_OVER;
    return flow != LONG_CSV_FAILED;
}

static struct text describe_loss(const struct capture *capture)
{
    const char *what = capture->options.interval == 0 ? "frame" : "interval";
    const char *outcome =
        capture->output.ue ? "the CSV files have an empty row for each" : "the capture has no memory figures for them";
    return text_format("%" PRId64 " %s%s went by while llmtop was stopped or behind, and %s; "
                       "give it more processor time, or a longer interval",
                       capture->lost, what, plural(capture->lost), outcome);
}

static bool write_omissions(struct capture *capture, const struct omissions *omissions, struct error *error)
{
    return capture_output_omit(&capture->output, capture->now.time, omissions, error) && send_lines(capture, error);
}

static bool write_snapshot(struct capture *capture, const struct snapshot *snapshot, struct error *error)
{
    if (!capture_output_add(&capture->output, snapshot, error) || !send_lines(capture, error))
        return false;
    capture->count++;
    const bool is_extra = is_recording(capture) && snapshot == &capture->past;
    if (!is_extra && ++capture->counted == capture->options.count)
        capture->phase = PHASE_OVER;
    return true;
}

/* Moves `slot` by whole intervals, so that lateness never adds up. Returns by how many. */
static int64_t take_slots(struct capture *capture, int64_t time)
{
    const uint64_t interval = (uint64_t)capture->options.interval, elapsed = (uint64_t)time - (uint64_t)capture->slot;
    if (time < capture->slot || elapsed < interval)
        return 0;
    capture->slot = time - (int64_t)(elapsed % interval);
    return elapsed / interval < INT64_MAX ? (int64_t)(elapsed / interval) : INT64_MAX;
}

/* The engine's CSV needs a row for each slot: an empty row, or a repeat if the slot was only just missed. */
static bool write_for_slots(struct capture *capture, const struct snapshot *snapshot, int64_t slots,
                            struct error *error)
{
    if (!capture->output.ue || slots <= 1)
        return write_snapshot(capture, snapshot, error);
    const int64_t missed = ue_csv_missed(slots, capture->options.interval);
    if (!ue_csv_skip(capture->output.ue, missed, error))
        return false;
    capture->lost += snapshot == &capture->now ? missed : 0;
    for (int64_t slot = missed + 1; slot < slots && capture->counted + 1 != capture->options.count; slot++) {
        if (!ue_csv_write(capture->output.ue, snapshot, error))
            return false;
        capture->counted++;
    }
    return write_snapshot(capture, snapshot, error);
}

/* The past may lack frames. They get empty rows, but are not this capture's loss. */
static bool keep_frames_in_place(struct capture *capture, struct error *error)
{
    return !capture->output.ue || capture->options.interval > 0 ||
           ue_csv_skip(capture->output.ue, frame_cursor_advance_old(&capture->frames, &capture->past), error);
}

/* A recording keeps every snapshot of the past, and CSV one for each interval. Snapshots that were taken at the same
 * interval lie a little to either side of their slots, so they may be early by a tenth. */
static bool write_old_snapshot(struct capture *capture, struct error *error)
{
    const int64_t time = capture->past.time, early = capture->options.interval / 10;
    int64_t slots = 1;
    if (capture->count == 0)
        capture->slot = time;
    else if (!is_recording(capture) && capture->options.interval > 0 && time < INT64_MAX - early)
        slots = take_slots(capture, time + early);
    return slots == 0 ||
           (keep_frames_in_place(capture, error) && write_for_slots(capture, &capture->past, slots, error));
}

/* The host takes a sample at each mark. A recording keeps it, so that marks can be compared and sought exactly. */
static bool write_if_marked(struct capture *capture, struct error *error)
{
    size_t count = 0;
    const struct mark *marks = is_recording(capture) ? source_marks(capture->source, &count) : NULL;
    const int64_t time = capture->past.time;
    while (count > 0 && marks[count - 1].time > time)
        count--;
    return count == 0 || marks[count - 1].time != time || time <= capture->frames.since ||
           write_snapshot(capture, &capture->past, error);
}

static bool lose_frames(struct capture *capture, int64_t count, struct error *error)
{
    capture->lost += count;
    return !capture->output.ue || ue_csv_skip(capture->output.ue, count, error);
}

/* A capture from the start opens with the host's first sample, if it has taken one. The host does not sample tag sets,
 * so a frame's CSV rows show them as last read. */
static bool write_frame(struct capture *capture, struct error *error)
{
    const bool wanted = frame_cursor_wants(&capture->frames, &capture->past);
    if (!lose_frames(capture, frame_cursor_follow_exec(&capture->frames, &capture->past), error) ||
        !lose_frames(capture, frame_cursor_advance(&capture->frames, &capture->past), error))
        return false;
    if (!wanted && capture->count > 0)
        return write_if_marked(capture, error);
    struct snapshot with_sets = capture->past;
    for (enum group_id id = GROUP_FIRST_SET; id < GROUP_COUNT && !is_recording(capture); id++)
        if (!with_sets.groups[id].on)
            with_sets.groups[id] = capture->now.groups[id];
    return write_snapshot(capture, &with_sets, error);
}

static enum past_code past_code_needed(const struct capture *capture)
{
    if (capture->options.interval == 0)
        return is_recording(capture) ? PAST_CODE_EVERYWHERE : PAST_CODE_NOWHERE;
    return capture->phase == PHASE_PAST ? PAST_CODE_EVERYWHERE : PAST_CODE_AT_MARKS;
}

/* Leaves `behind` set if it had to stop before the end. */
static bool drain_past(struct capture *capture, bool (*write)(struct capture *, struct error *), struct error *error)
{
    capture->behind = true;
    source_want_past_code(capture->source, past_code_needed(capture));
    while (capture->phase != PHASE_OVER && !capture->blocked) {
        const enum read_result result = source_next_past(capture->source, &capture->past, error);
        if (result != READ_OK) {
            capture->behind = false;
            return result == READ_END;
        }
        const int64_t written = capture->count;
        if (!write(capture, error))
            return false;
        if (capture->count == written)
            source_skip(capture->source);
        if (clock_now() - capture->polled > END_POLL)
            break;
    }
    return true;
}

/* Marks do not wait for the next snapshot, or a killed writer would lose them. Reading the past finds them. */
static bool collect_marks(struct capture *capture, struct error *error)
{
    if (!is_recording(capture) || capture->phase != PHASE_RUNNING)
        return true;
    return (capture->options.interval == 0 || drain_past(capture, write_if_marked, error)) &&
           feed_marks(&capture->output.feed, error);
}

/* Marked samples cannot follow a later snapshot, so it waits for them; but not long for a program that keeps marking.
 */
static bool waits_for_marks(struct capture *capture)
{
    if (!capture->behind)
        capture->caught_up = capture->polled;
    return capture->behind && capture->options.interval > 0 && capture->phase == PHASE_RUNNING &&
           (capture->polled - capture->caught_up < LONGEST_CATCH_UP || !source_is_live(capture->source));
}

static bool read_now(struct capture *capture, struct error *error)
{
    capture->read = clock_now();
    /* This fails once the process has ended, and the next step will see that it has. */
    struct error ignored;
    if (capture->options.interval == 0)
        source_request_frames(capture->source, &ignored);
    source_enable_thread_rules(capture->source);
    if (!source_now(capture->source, &capture->now, error))
        return false;
    frame_cursor_note_present(&capture->frames, &capture->now);
    return true;
}

static bool write_now(struct capture *capture, int64_t slots, bool last, struct error *error)
{
    enum { MOST_REREADS = 3 };
    if (!read_now(capture, error))
        return false;
    /* A mark may have come since the past was read, and its sample can only be recorded before the present. */
    for (int i = 0; i < MOST_REREADS && is_recording(capture) && capture->options.interval > 0 &&
                    (feed_has_new_mark(&capture->output.feed) || (i > 0 && capture->behind));
         i++)
        if (!drain_past(capture, write_if_marked, error) || !feed_marks(&capture->output.feed, error) ||
            !read_now(capture, error))
            return false;
    frame_cursor_restart(&capture->frames, &capture->now);
    if (capture->lost > 0)
        snapshot_warn(&capture->now, "%s", describe_loss(capture).text);
    capture->phase = last || capture->now.state != PROCESS_LIVE ? PHASE_OVER : PHASE_RUNNING;
    if (!write_for_slots(capture, &capture->now, slots, error))
        return false;
    return capture->phase != PHASE_OVER || ((!is_recording(capture) || feed_end(&capture->output.feed, error)) &&
                                            write_omissions(capture, &capture->now.omissions, error));
}

/* Through a handle of its own, since the peaks of the past must not see the present. */
static bool find_past_end(struct capture *capture, struct error *error)
{
    struct source *source = source_duplicate(capture->source, error);
    if (!source)
        return false;
    const bool found = source_now_unnamed(source, &capture->now, error);
    capture->past_end = capture->now.time;
    source_close(source);
    return found;
}

/* A busy program may add to its past faster than that is recorded, so the end of it is not waited for. */
static bool write_past(struct capture *capture, struct error *error)
{
    if (!drain_past(capture, write_old_snapshot, error))
        return false;
    if (!capture->behind) {
        capture->phase = PHASE_FIRST;
    } else if (capture->past_end == 0) {
        return !source_is_live(capture->source) || find_past_end(capture, error);
    } else if (capture->past.time >= capture->past_end) {
        frame_cursor_restart(&capture->frames, &capture->past);
        capture->phase = capture->options.interval > 0 ? PHASE_FIRST : PHASE_RUNNING;
    }
    return true;
}

/* The present is read first, so that every frame that it knows of is then in the ring, or lost. */
static bool write_frames(struct capture *capture, bool last, struct error *error)
{
    if ((last || capture->polled - capture->read >= END_POLL) && !read_now(capture, error))
        return false;
    if (!drain_past(capture, write_frame, error))
        return false;
    if (!last && capture->count == 0)
        return write_snapshot(capture, &capture->now, error);
    if (!last || capture->behind || capture->phase == PHASE_OVER)
        return true;
    return lose_frames(capture, frame_cursor_finish(&capture->frames), error) && write_now(capture, 1, true, error);
}

/* Beside a console, a snapshot waits for its symbols so that the keys need not. */
static bool has_symbols(struct capture *capture)
{
    return source_load_functions(capture->source) && (!is_recording(capture) || source_load_lines(capture->source));
}

static bool advance(struct capture *capture, struct error *error)
{
    capture->loading = capture->phase == PHASE_PAST && !capture->stopping && !has_symbols(capture);
    if (capture->phase == PHASE_PAST && !capture->loading && !write_past(capture, error))
        return false;
    if (capture->phase == PHASE_PAST)
        return true;
    /* After an exec the old program's ring is out of reach, and source_is_live below may find an exec. */
    const bool by_frame = capture->phase == PHASE_RUNNING && capture->options.interval == 0;
    if (by_frame && capture->count > 0 && !capture->behind && !drain_past(capture, write_frame, error))
        return false;
    if (capture->phase == PHASE_OVER || capture->blocked)
        return true;
    /* Asked before the snapshot is read, so that an ended process's snapshot is final. */
    const bool last = capture->stopping || !source_is_live(capture->source);
    source_drain(capture->source);
    if (!collect_marks(capture, error))
        return false;
    if (waits_for_marks(capture))
        return true;
    capture->loading = !last && !has_symbols(capture);
    if (capture->loading)
        return true;
    if (capture->phase == PHASE_FIRST) {
        capture->slot = clock_now();
        return write_now(capture, 1, last, error);
    }
    if (capture->options.interval == 0)
        return write_frames(capture, last, error);
    const int64_t slots = take_slots(capture, clock_now());
    return (!last && slots == 0) || write_now(capture, slots, last, error);
}

enum capture_status capture_step(struct capture *capture, struct error *error)
{
    if (capture->status != CAPTURE_RUNNING)
        return capture->status;
    capture->polled = clock_now();
    if (!send_lines(capture, error) || (capture->phase != PHASE_OVER && !capture->blocked && !advance(capture, error)))
        capture->status = CAPTURE_FAILED;
    else if (capture->phase == PHASE_OVER && !capture->blocked)
        capture->status = CAPTURE_DONE;
    return capture->status;
}

int64_t capture_due(const struct capture *capture)
{
    if (capture->loading)
        return capture->polled + FRAME_POLL;
    if (capture->phase != PHASE_RUNNING || capture->blocked || capture->behind)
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
    const char *earlier = is_recording(capture) ? recorder_earlier(capture->output.feed.recorder) : NULL;
    if (earlier)
        error_set(notice, EARLIER_RECORDING_FORMAT, earlier);
    return earlier != NULL;
}

bool capture_lost_a_child(const struct capture *capture)
{
    return capture->now.gaps & gap_bit(GAP_CHILDREN);
}

double capture_progress(const struct capture *capture)
{
    return source_progress(capture->source);
}

/* A recording keeps all of the past. An ended process has only its rings, however slowly llmtop gets to read them. */
static bool is_worth_waiting_for(struct capture *capture)
{
    const bool is_ended_process = !source_is_live(capture->source) && !source_can_seek(capture->source);
    return (is_recording(capture) && capture->phase == PHASE_PAST) || (is_ended_process && !capture->blocked);
}

/* Neither a stalled reader nor the conversion of a long capture may keep a user who has asked to stop. */
static bool write_last(struct capture *capture, struct error *error)
{
    const int64_t deadline = clock_now() + FINISH_TIMEOUT;
    capture->stopping = true;
    while (capture_step(capture, error) == CAPTURE_RUNNING) {
        if (clock_now() < deadline || is_worth_waiting_for(capture))
            continue;
        return error_set(error, "the last rows were not written: %s",
                         capture->blocked ? "nothing reads standard output; check the program that it is piped to"
                                          : "the capture was stopped early; let it run to its end");
    }
    return capture->status == CAPTURE_DONE;
}

bool capture_omit(struct capture *capture, const struct omissions *omissions, struct error *error)
{
    if (capture->status == CAPTURE_FAILED)
        return true;
    bool written = capture->status == CAPTURE_DONE || write_last(capture, error);
    struct omissions own = *omissions;
    if (!capture_lost_a_child(capture))
        own.ceilings[OMISSION_LOST_CHILD] = 0;
    written = written && write_omissions(capture, &own, error);
    if (!written)
        capture->status = CAPTURE_FAILED;
    return written;
}

bool capture_finish(struct capture *capture, struct error *error)
{
    struct error later;
    const bool written = capture->status != CAPTURE_RUNNING || write_last(capture, error);
    cleanup_remove(&capture->cleanup);
    const bool closed =
        capture_output_close(&capture->output, capture->status == CAPTURE_DONE, written ? error : &later);
    if (capture->lost > 0 && capture->options.tell) {
        struct error notice;
        error_set(&notice, "%s", describe_loss(capture).text);
        capture->options.tell(capture->options.context, &notice);
    }
    source_close(capture->source);
    snapshot_free(&capture->now);
    snapshot_free(&capture->past);
    free(capture);
    return written && closed;
}
