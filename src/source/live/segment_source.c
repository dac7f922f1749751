#include "source/live/segment_source.h"

#include "assets/demand_reader.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/xalloc.h"
#include "frames/segment_timing.h"
#include "proc/oom_watch.h"
#include "segment/section_cache.h"
#include "snapshot/cgroup_rows.h"
#include "snapshot/gap.h"
#include "source/live/liveness.h"
#include "source/source_ops.h"
#include "worlds/segment_worlds.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* How long a program may take from exec to its first allocation before it is taken for untracked. */
#define EXEC_GRACE (2 * SECOND)

struct segment_source {
    struct source source;
    char name[256]; /* for messages */
    bool follows_exec;
    struct found_segment image;
    struct segment_reader *reader;
    struct demand_reader demands;
    struct segment_timing timing;
    struct segment_worlds worlds;
    struct liveness liveness;
    int64_t replaced_at; /* when this image ended by exec; 0 until it has */
    bool settled;        /* it has ended, and nothing can follow */
    struct oom_watch oom_watch;
    bool oom_killed;

    int64_t read_at;              /* the time of the latest present that was given; 0 before the first */
    struct raw_snapshot replaced; /* see source_take_replaced */
    bool has_replaced;
};

static struct segment_source *segment_of(struct source *source)
{
    return (struct segment_source *)source;
}

static int32_t pid_of(const struct found_segment *image)
{
    return image->pid != 0 ? image->pid : image->identity.pid;
}

static bool name_the_source(const struct segment_source *self, struct error *error)
{
    const struct error cause = *error;
    return error_set(error, "%s: %s", self->name, cause.text);
}

/* The old image's peaks may have risen since it was last read, and the next image knows nothing of them. */
static void keep_replaced(struct segment_source *self)
{
    struct snapshot *last = &self->replaced.counted;
    struct error ignored;
    if (self->read_at == 0 || self->has_replaced || !segment_reader_now(self->reader, NULL, last, &ignored))
        return;
    last->pid = self->image.pid;
    last->state = PROCESS_LIVE;
    last->site_usage_count = 0; /* their tables go with the image */
    self->has_replaced = last->time > self->read_at;
}

static bool take_replaced(struct source *source, struct raw_snapshot *raw)
{
    struct segment_source *self = segment_of(source);
    const bool taken = self->has_replaced;
    if (taken)
        snapshot_copy(&raw->counted, &self->replaced.counted);
    self->has_replaced = false;
    return taken;
}

/* Takes the image's descriptor. On failure the source stays as it was. */
static bool show_image(struct segment_source *self, const struct found_segment *image, struct error *error)
{
    /* The old segment reader reads through the same field, so its last look comes first. */
    if (self->reader) {
        segment_reader_collect_marks(self->reader);
        keep_replaced(self);
    }
    const struct found_segment before = self->image;
    self->image = *image;
    struct segment_reader *reader = segment_reader_open(segment_file_io(&self->image.fd), error);
    if (!reader) {
        close(image->fd);
        self->image = before;
        return name_the_source(self, error);
    }
    if (self->reader) {
        segment_reader_inherit_marks(reader, self->reader);
        segment_reader_close(self->reader);
        demand_reader_clear(&self->demands);
        segment_timing_free(&self->timing);
        segment_worlds_free(&self->worlds);
        close(before.fd);
    }
    self->reader = reader;
    self->replaced_at = 0;
    return true;
}

static struct source *create(const struct found_segment *image, const char *name, bool follows_exec,
                             struct error *error)
{
    struct segment_source *self = xalloc(1, sizeof *self);
    self->source.ops = &segment_ops;
    self->follows_exec = follows_exec && image->pid != 0;
    snprintf(self->name, sizeof self->name, "%s", name);
    if (!show_image(self, image, error)) {
        free(self);
        return NULL;
    }
    return &self->source;
}

struct source *segment_source_follow(const struct found_segment *image, struct error *error)
{
    char name[32];
    snprintf(name, sizeof name, "process %d", pid_of(image));
    return create(image, name, true, error);
}

struct segment_reader *segment_source_reader(struct source *source)
{
    return source->ops == &segment_ops ? segment_of(source)->reader : NULL;
}

static bool recognises(const uint8_t *first_bytes, size_t size)
{
    return size >= strlen(WIRE_MAGIC) && memcmp(first_bytes, WIRE_MAGIC, strlen(WIRE_MAGIC)) == 0;
}

static struct source *open_file(int fd, const char *path, const struct source_options *options, struct error *error)
{
    (void)options;
    char name[256];
    struct wire_header header;
    struct error cause;
    text_escape(name, sizeof name, path, strlen(path));
    if (!segment_file_header(fd, &header, &cause)) {
        close(fd);
        error_set(error, "%s: %s", name, cause.text);
        return NULL;
    }
    const struct pid_namespace ours = pid_namespace_read();
    const int32_t pid = pid_namespace_pid(&ours, fd, &header);
    const int writable = segment_file_reopen(fd, true);
    if (writable >= 0)
        close(fd);
    const struct found_segment image = {.fd = writable >= 0 ? writable : fd, .pid = pid, .identity = header.identity};
    return create(&image, name, false, error);
}

struct source *segment_source_open(int fd, const char *path, struct error *error)
{
    return source_opened(open_file(fd, path, NULL, error));
}

static struct source *duplicate(const struct source *source, struct error *error)
{
    const struct segment_source *self = (const struct segment_source *)source;
    struct found_segment image = self->image;
    image.fd = fcntl(image.fd, F_DUPFD_CLOEXEC, 0);
    if (image.fd < 0) {
        error_set(error, "%s: cannot open it again: %s", self->name, strerror(errno));
        return NULL;
    }
    struct source *other = create(&image, self->name, self->follows_exec, error);
    if (other)
        segment_of(other)->oom_watch = self->oom_watch;
    return other;
}

static void close_source(struct source *source)
{
    struct segment_source *self = segment_of(source);
    segment_reader_close(self->reader);
    demand_reader_clear(&self->demands);
    segment_timing_free(&self->timing);
    segment_worlds_free(&self->worlds);
    snapshot_free(&self->replaced.counted);
    close(self->image.fd);
    free(self);
}

/* The host notes the time, unless the exec went past its hooks. After a detach, no next program is awaited. */
static int64_t time_of_exec(const struct segment_source *self)
{
    struct wire_header header = {0};
    struct error ignored;
    const bool noted = segment_file_header(self->image.fd, &header, &ignored) && header.state == WIRE_EXECUTING;
    if (header.state == WIRE_DETACHED)
        return clock_now() - EXEC_GRACE;
    return noted && header.ended > 0 ? smaller(header.ended, clock_now()) : clock_now();
}

/* The evidence does not last, so the verdict is kept for later readers. A run gives its own, as it sees all its deaths.
 */
static bool judge_death(const struct segment_source *self)
{
    struct wire_header header;
    struct error ignored;
    if (!segment_file_header(self->image.fd, &header, &ignored) || header.stopped)
        return false;
    if (header.oom_verdict != WIRE_OOM_UNJUDGED)
        return header.oom_verdict == WIRE_OOM_KILLED;
    header.identity.program[sizeof header.identity.program - 1] = '\0';
    const struct oom_suspect suspect = {self->image.pid, header.identity.program, bounded(header.identity.began)};
    if (!oom_watch_blames(&self->oom_watch, &suspect, 0))
        return false;
    const uint32_t verdict = WIRE_OOM_KILLED;
    if (header.identity.run == 0)
        segment_file_note(self->image.fd, offsetof(struct wire_header, oom_verdict), &verdict, sizeof verdict);
    return true;
}

/* Brings `liveness` up to date, and moves on to a newer image if there is one. */
static void catch_up(struct segment_source *self)
{
    while (!self->settled) {
        struct found_segment successor;
        struct error ignored;
        self->liveness = liveness_check(self->image.fd, &self->image.identity, self->image.pid);
        if (self->liveness.state == PROCESS_LIVE) {
            if (!self->source.membership)
                oom_watch_look(&self->oom_watch, self->liveness.proc);
            return;
        }
        /* An image that seems dead may have called exec behind the hooks' back. */
        if (self->follows_exec && finder_find_successor(&self->image, &successor) &&
            show_image(self, &successor, &ignored))
            continue;

        if (!self->follows_exec || !self->liveness.process_runs) {
            self->settled = true;
            self->oom_killed = self->liveness.state == PROCESS_DEAD && judge_death(self);
            return;
        }
        if (self->replaced_at == 0)
            self->replaced_at = time_of_exec(self);
        if (clock_now() - self->replaced_at < EXEC_GRACE)
            self->liveness.state = PROCESS_LIVE;
        *self->liveness.proc = '\0'; /* it tells of the next program by now */
        return;
    }
}

static bool is_live(struct source *source)
{
    struct segment_source *self = segment_of(source);
    catch_up(self);
    return self->liveness.state == PROCESS_LIVE;
}

static void warn_of_exec(const struct segment_source *self, struct snapshot *snapshot)
{
    if (segment_reader_sections(self->reader)->latest.state == WIRE_DETACHED) {
        snapshot_warn(snapshot, "these figures end where the tracker was detached; 'attach' begins anew");
        gap_note(snapshot, GAP_CUT_OFF);
        return;
    }
    if (!self->follows_exec) {
        snapshot_warn(snapshot,
                      "process %d no longer writes to this file: it called exec, or the file is a copy; give the PID "
                      "to see its newest program",
                      snapshot->pid);
        return;
    }
    snapshot_warn(snapshot,
                  "these figures end at an exec, and the next program %s; a static or setuid program, or one "
                  "started without the tracker's variables, cannot be followed",
                  self->liveness.process_runs ? "is not tracked" : "ended unseen or was not tracked");
    gap_note(snapshot, GAP_EXEC);
}

/* The reader's `proc` for the process as it is now. */
static const char *begin_reading(struct segment_source *self)
{
    const bool live = is_live(&self->source);
    segment_reader_measure_in_background(self->reader, self->source.in_background);
    segment_reader_join(self->reader, self->source.membership);
    return live ? self->liveness.proc : NULL;
}

static void add_liveness(const struct segment_source *self, struct snapshot *snapshot)
{
    snapshot->state = self->liveness.state;
    snapshot->stopped = snapshot->state == PROCESS_DEAD && segment_reader_sections(self->reader)->latest.stopped;
    if (self->image.pid != 0)
        snapshot->pid = self->image.pid;
    if (snapshot->state != PROCESS_LIVE && self->liveness.replaced)
        warn_of_exec(self, snapshot);
    if (self->oom_killed)
        cgroup_rows_note_oom_kill(snapshot);
}

static bool read_now(struct source *source, struct raw_snapshot *raw, struct error *error)
{
    struct segment_source *self = segment_of(source);
    struct snapshot *snapshot = &raw->counted;
    const char *proc = begin_reading(self);
    if (!segment_reader_now(self->reader, proc, snapshot, error))
        return name_the_source(self, error);
    add_liveness(self, snapshot);
    self->read_at = snapshot->time;
    self->timing.frames.timing.activity = source_follow_cpu(source, snapshot, false);
    segment_timing_now(&self->timing, segment_reader_sections(self->reader), snapshot);
    segment_worlds_now(&self->worlds, self->reader, snapshot);
    return true;
}

static enum read_result read_peak(struct source *source, struct raw_snapshot *raw, struct error *error)
{
    struct segment_source *self = segment_of(source);
    const char *proc = begin_reading(self);
    const enum read_result result = segment_reader_peak(self->reader, proc, &raw->counted, error);
    if (result == READ_FAILED)
        name_the_source(self, error);
    if (result == READ_OK)
        add_liveness(self, &raw->counted);
    return result;
}

static enum read_result next_sample(struct segment_source *self, struct snapshot *snapshot, struct error *error)
{
    segment_reader_want_past_code(self->reader, self->source.past_code);
    return segment_reader_next_past(self->reader, snapshot, error);
}

static enum read_result read_past(struct source *source, struct raw_snapshot *raw, struct error *error)
{
    struct segment_source *self = segment_of(source);
    struct snapshot *snapshot = &raw->counted;
    enum read_result result = next_sample(self, snapshot, error);
    if (result == READ_END) {
        const bool live = is_live(source); /* which may move on to a newer image */
        result = next_sample(self, snapshot, error);
        if (result == READ_END)
            result = segment_reader_idle_snapshot(self->reader, live, snapshot, error);
    }
    if (result == READ_FAILED)
        name_the_source(self, error);
    if (result == READ_OK && self->image.pid != 0)
        snapshot->pid = self->image.pid;
    if (result == READ_OK) {
        self->timing.frames.timing.activity = source_follow_cpu(source, snapshot, true);
        segment_timing_past(&self->timing, segment_reader_sections(self->reader), snapshot);
        segment_worlds_past(&self->worlds, self->reader, snapshot);
    }
    return result;
}

static const struct mark *marks(const struct source *source, size_t *count)
{
    return segment_reader_marks(((const struct segment_source *)source)->reader, count);
}

static const struct demand_list *demands(struct source *source)
{
    struct segment_source *self = segment_of(source);
    demand_reader_update(&self->demands, segment_reader_sections(self->reader), !self->settled);
    return &self->demands.list;
}

static const struct timing *timing(const struct source *source)
{
    return &((const struct segment_source *)source)->timing.frames.timing;
}

static void take_spans(struct source *source, struct span_list *list)
{
    struct segment_source *self = segment_of(source);
    span_reader_take(&self->timing.spans, &self->timing.frames, segment_reader_sections(self->reader), list);
}

static void drain(struct source *source)
{
    struct segment_source *self = segment_of(source);
    if (self->settled)
        return;
    segment_timing_drain(&self->timing, segment_reader_sections(self->reader));
    segment_worlds_drain(&self->worlds, self->reader);
}

static void skip(struct source *source)
{
    window_cursor_skip(&segment_of(source)->timing.cursor);
    window_cursor_skip(&segment_of(source)->worlds.cursor);
}

static bool switch_stat_group(struct segment_source *self, uint32_t group, bool on, struct error *error)
{
    if (group < WIRE_FIRST_STAT_GROUP || group >= timing(&self->source)->group_count)
        return error_set(error, "the program has no such stat group; 'stat group list' names them");
    return segment_timing_switch_group(segment_reader_sections(self->reader), group, on, error);
}

static bool write_control(struct source *source, const struct control *control, struct error *error)
{
    struct segment_source *self = segment_of(source);
    if (!is_live(source))
        return error_set(error, "process %d has ended, and this needs one that runs", pid_of(&self->image));
    switch (control->kind) {
    case CONTROL_TAG_SET:
        return segment_reader_switch_set(self->reader, (enum group_id)control->id, control->on, error);
    case CONTROL_FRAME_SAMPLES:
        return segment_reader_request_frames(self->reader, error);
    case CONTROL_STACKS:
        return segment_reader_record_stacks(self->reader, control->tag, error);
    case CONTROL_STAT_GROUP:
        return switch_stat_group(self, control->id, control->on, error);
    case CONTROL_HITCH_THRESHOLD:
        return segment_timing_set_threshold(segment_reader_sections(self->reader), control->threshold, error);
    }
    return false;
}

static const struct stack_table *code(const struct source *source)
{
    return segment_reader_stacks(((const struct segment_source *)source)->reader);
}

static int32_t read_code(struct source *source)
{
    struct segment_source *self = segment_of(source);
    const bool live = is_live(source);
    segment_reader_read_stacks(self->reader);
    return live ? pid_of(&self->image) : 0;
}

static bool find_image(struct source *source, struct process_image *image, struct error *error)
{
    struct segment_source *self = segment_of(source);
    if (!is_live(source) || !*self->liveness.proc)
        return error_set(error, "%s runs no tracked program that is in reach; use the PID that 'ps' shows here",
                         self->name);
    *image = (struct process_image){pid_of(&self->image), self->image.identity.began_wall, self->reader};
    return true;
}

static const struct process_ops process_ops = {.is_live = is_live,
                                               .control = write_control,
                                               .find_image = find_image,
                                               .read_code = read_code,
                                               .take_replaced = take_replaced,
                                               .drain = drain,
                                               .skip = skip};

const struct source_ops segment_ops = {
    .noun = "a segment",
    .recognises = recognises,
    .open = open_file,
    .duplicate = duplicate,
    .close = close_source,
    .read_now = read_now,
    .read_past = read_past,
    .read_peak = read_peak,
    .marks = marks,
    .process = &process_ops,
    .code = code,
    .demands = demands,
    .timing = timing,
    .take_spans = take_spans,
};
