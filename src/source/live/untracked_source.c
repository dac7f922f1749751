/* The kind of source for a live process without the tracker: what /proc alone can tell. If the process starts the
 * tracker later, by llm_init or by exec, its segment takes over. */
#include "base/clock.h"
#include "base/mem.h"
#include "proc/process_name.h"
#include "proc/procfs.h"
#include "segment/reconcile.h"
#include "segment/rss/rss_poller.h"
#include "segment/rss/staleness.h"
#include "segment/warnings.h"
#include "source/live/bss.h"
#include "source/live/liveness.h"
#include "source/source_demands.h"
#include "source/source_ops.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct untracked_source {
    struct source source;
    struct untracked_process process;
    int64_t started;
    char program[PROCESS_NAME_SIZE];
    struct rss_poller poller;
    struct wire_rss rss;        /* the latest reading, whose time is 0 before the first */
    struct rss_reading carried; /* to that reading */
    bool ended;
    struct source *tracked; /* NULL until it has a segment */
};

static const struct source_ops untracked_ops;

static struct untracked_source *untracked_of(struct source *source)
{
    return (struct untracked_source *)source;
}

static bool out_of_memory(int32_t pid, struct error *error)
{
    return error_set(error, "out of memory while measuring process %d", pid);
}

static void look_for_segment(struct untracked_source *self)
{
    const struct found_segment none = {
        .pid = self->process.pid,
        .identity = {.pid = procfs_own_pid(self->process.pid), .start_ticks = self->process.start_ticks}};
    struct found_segment image;
    struct error ignored;
    if (finder_find_successor(&none, &image))
        self->tracked = segment_source_follow(&image, &ignored);
}

/* Gives the folder of a thread that runs, or "" if there is none at this instant. */
static void check_life(struct untracked_source *self, char proc[LIVENESS_PROC_SIZE])
{
    *proc = '\0';
    if (self->ended || self->tracked || liveness_still_there(self->process.pid, self->process.start_ticks, proc))
        return;
    self->ended = true;
    look_for_segment(self);
}

static bool catch_up(struct untracked_source *self, struct error *error)
{
    char proc[LIVENESS_PROC_SIZE];
    check_life(self, proc);
    struct wire_rss rss = {.time = clock_now(), .heap = UNAVAILABLE};
    if (staleness_read_rss(&rss, proc))
        self->rss = rss;
    if (!*proc || !rss_poller_begin(&self->poller))
        return true;
    process_name_read(proc, self->program);
    const bool done = bss_range_excess(self->process.pid, proc, &self->poller.ranges) &&
                      rss_poller_measure_untracked(&self->poller, proc);
    look_for_segment(self);
    rss_poller_rest(&self->poller);
    return done || out_of_memory(self->process.pid, error);
}

static void close_source(struct source *source)
{
    struct untracked_source *self = untracked_of(source);
    source_close(self->tracked);
    rss_poller_free(&self->poller);
    rss_reading_free(&self->carried);
    mem_free(self);
}

static int64_t wall_time_of(uint64_t ticks)
{
    return clock_wall() - clock_read(CLOCK_BOOTTIME) + (int64_t)ticks * (SECOND / sysconf(_SC_CLK_TCK));
}

struct source *untracked_source_open(const struct untracked_process *process, struct error *error)
{
    struct untracked_source *self = mem_new(sizeof *self);
    if (!self) {
        out_of_memory(process->pid, error);
        return NULL;
    }
    self->source.kind = &untracked_ops;
    self->process = *process;
    self->started = wall_time_of(process->start_ticks);
    rss_poller_init(&self->poller);
    return &self->source;
}

static struct source *duplicate(const struct source *source, struct error *error)
{
    const struct untracked_source *self = (const struct untracked_source *)source;
    if (self->tracked)
        return source_duplicate(self->tracked, error);
    struct source *other = untracked_source_open(&self->process, error);
    if (!other)
        return NULL;
    /* Once the process has ended, these figures are all that is left of it. */
    struct untracked_source *copy = untracked_of(other);
    copy->started = self->started;
    copy->rss = self->rss;
    copy->poller.latest.time = self->poller.latest.time;
    memcpy(copy->poller.latest.metrics, self->poller.latest.metrics, sizeof copy->poller.latest.metrics);
    memcpy(copy->program, self->program, sizeof copy->program);
    return other;
}

static struct error remedy(const struct untracked_process *process)
{
    struct error text;
    error_set(&text, "process %d is not tracked; start it with %s'llmtop run -- PROGRAM'", process->pid,
              process->has_library ? "-LLM, as it has libllm, or with " : "");
    return text;
}

/* A process that has ended is shown as it was last seen, and under that time. */
static bool add_figures(struct untracked_source *self, struct snapshot *snapshot)
{
    const int64_t now = clock_now(), to_wall = clock_wall() - now;
    const int64_t seen = larger(self->rss.time, self->poller.latest.time);
    const struct instant instant = {.time = seen, .heap = UNAVAILABLE, .rss = self->rss};
    struct staleness staleness;
    if (!staleness_carry(&self->carried, &staleness, &self->poller.latest, &instant, &(struct tag_names){0}))
        return false;
    snapshot->time = (seen > 0 ? seen : now) + to_wall;
    snapshot->measured = seen > 0 ? snapshot->time : UNAVAILABLE;
    reconcile_untracked(&self->carried, snapshot);
    staleness_apply(snapshot, &staleness);
    return true;
}

static bool read_now(struct source *source, struct snapshot *snapshot, struct error *error)
{
    struct untracked_source *self = untracked_of(source);
    self->poller.in_background = source->in_background;
    if (!catch_up(self, error))
        return false;
    if (self->tracked) {
        source_measure_in_background(self->tracked, source->in_background);
        return source_now_unnamed(self->tracked, snapshot, error);
    }

    snapshot_reset(snapshot);
    snapshot->pid = self->process.pid;
    snapshot->state = self->ended ? PROCESS_EXITED : PROCESS_LIVE;
    snapshot->program = snapshot_text(snapshot, self->program, strlen(self->program));
    snapshot->started = self->started;
    snapshot->frames = UNAVAILABLE;
    snapshot->out_of_memory |= !add_figures(self, snapshot);
    snapshot_warn(snapshot, "%s to see its heap, its tags and who owns what is Untracked", remedy(&self->process).text);
    warn_of_untracked(snapshot, &self->poller.latest);
    return !snapshot->out_of_memory || out_of_memory(self->process.pid, error);
}

static bool is_live(struct source *source)
{
    struct untracked_source *self = untracked_of(source);
    char proc[LIVENESS_PROC_SIZE];
    check_life(self, proc);
    return self->tracked ? source_is_live(self->tracked) : !self->ended;
}

static enum read_result next_past(struct source *source, struct snapshot *snapshot, struct error *error)
{
    struct source *tracked = untracked_of(source)->tracked;
    return tracked ? tracked->kind->next_past(tracked, snapshot, error) : READ_END;
}

static const struct mark *marks(const struct source *source, size_t *count)
{
    const struct source *tracked = ((const struct untracked_source *)source)->tracked;
    *count = 0;
    return tracked ? source_marks(tracked, count) : NULL;
}

static bool switch_set(struct source *source, enum group_id set, bool on, struct error *error)
{
    const struct untracked_source *self = untracked_of(source);
    return self->tracked ? source_switch_set(self->tracked, set, on, error)
                         : error_set(error, "%s to use tag sets", remedy(&self->process).text);
}

static bool request_frames(struct source *source, struct error *error)
{
    const struct untracked_source *self = untracked_of(source);
    return self->tracked ? source_request_frames(self->tracked, error)
                         : error_set(error, "%s to see its frames", remedy(&self->process).text);
}

static bool record_stacks(struct source *source, const char *tag, struct error *error)
{
    const struct untracked_source *self = untracked_of(source);
    return self->tracked ? source_record_stacks(self->tracked, tag, error)
                         : error_set(error, "%s to record stacks", remedy(&self->process).text);
}

static const struct demand_list *demands(struct source *source)
{
    static const struct demand_list none;
    struct source *tracked = untracked_of(source)->tracked;
    return tracked ? source_demands(tracked) : &none;
}

static void take_spans(struct source *source, struct span_list *list)
{
    if (untracked_of(source)->tracked)
        source_take_spans(untracked_of(source)->tracked, list);
}

static const struct timing *timing(const struct source *source)
{
    const struct source *tracked = ((const struct untracked_source *)source)->tracked;
    return tracked ? source_timing(tracked) : NULL;
}

static void drain(struct source *source)
{
    if (untracked_of(source)->tracked)
        source_drain(untracked_of(source)->tracked);
}

static void skip(struct source *source)
{
    if (untracked_of(source)->tracked)
        source_skip(untracked_of(source)->tracked);
}

static bool switch_stat_group(struct source *source, uint32_t group, bool on, struct error *error)
{
    const struct untracked_source *self = untracked_of(source);
    return self->tracked ? source_switch_stat_group(self->tracked, group, on, error)
                         : error_set(error, "%s to use stat groups", remedy(&self->process).text);
}

static bool set_hitch_threshold(struct source *source, int64_t threshold, struct error *error)
{
    const struct untracked_source *self = untracked_of(source);
    return self->tracked ? source_set_hitch_threshold(self->tracked, threshold, error)
                         : error_set(error, "%s to see its hitches", remedy(&self->process).text);
}

static const struct stack_table *code(const struct source *source)
{
    const struct source *tracked = ((const struct untracked_source *)source)->tracked;
    return tracked ? source_code(tracked) : NULL;
}

static const struct source_ops untracked_ops = {
    .noun = "an untracked process",
    .duplicate = duplicate,
    .close = close_source,
    .now = read_now,
    .next_past = next_past,
    .marks = marks,
    .is_live = is_live,
    .switch_set = switch_set,
    .request_frames = request_frames,
    .record_stacks = record_stacks,
    .code = code,
    .demands = demands,
    .timing = timing,
    .take_spans = take_spans,
    .drain = drain,
    .skip = skip,
    .switch_stat_group = switch_stat_group,
    .set_hitch_threshold = set_hitch_threshold,
};
