#include "source/live/untracked_source.h"

#include "base/clock.h"
#include "base/executable.h"
#include "base/text.h"
#include "base/xalloc.h"
#include "proc/oom_watch.h"
#include "proc/process_name.h"
#include "proc/procfs.h"
#include "segment/reconcile.h"
#include "segment/rss/rss_poller.h"
#include "segment/rss/staleness.h"
#include "segment/warnings.h"
#include "snapshot/cgroup_rows.h"
#include "source/live/bss.h"
#include "source/live/liveness.h"
#include "source/live/mapping_table.h"
#include "source/live/segment_source.h"
#include "source/source_ops.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct untracked_source {
    struct source source;
    struct untracked_process process;
    int64_t started;
    char program[PROCESS_NAME_SIZE];
    struct rss_poller poller;
    struct wire_rss rss;        /* the latest reading, whose time is 0 before the first */
    struct rss_reading carried; /* the latest full measurement, carried forward to that reading */
    struct tables mappings;     /* as of that measurement */
    int64_t mappings_time;
    bool is_static;
    struct oom_watch oom_watch;
    bool ended, oom_killed;
};

static const struct source_ops untracked_ops;

static struct untracked_source *untracked_of(struct source *source)
{
    return (struct untracked_source *)source;
}

static void look_for_segment(struct untracked_source *self)
{
    /* A member of a tree may have left a segment behind at an exec. */
    const struct membership *membership = self->source.membership;
    const struct found_segment none = {.pid = self->process.pid,
                                       .identity = {.pid = procfs_own_pid(self->process.pid),
                                                    .start_ticks = self->process.start_ticks,
                                                    .began = membership ? membership->image : 0}};
    struct found_segment image;
    struct error ignored;
    if (finder_find_successor(&none, &image))
        self->source.successor = segment_source_follow(&image, &ignored);
    if (!self->source.successor)
        return;
    source_measure_in_background(self->source.successor, self->source.in_background);
    self->source.successor->membership = self->source.membership;
}

/* Gives the folder of a thread that runs, or "" if there is none at this instant. */
static void check_life(struct untracked_source *self, char proc[LIVENESS_PROC_SIZE])
{
    *proc = '\0';
    if (self->ended)
        return;
    if (liveness_still_there(self->process.pid, self->process.start_ticks, proc)) {
        if (!self->source.membership)
            oom_watch_look(&self->oom_watch, proc);
        return;
    }
    const struct oom_suspect suspect = {self->process.pid, self->program, self->oom_watch.began};
    self->oom_killed = self->oom_watch.seen > 0 && oom_watch_blames(&self->oom_watch, &suspect, 0);
    self->ended = true;
    look_for_segment(self);
}

static bool read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool runs_static_program(const char *proc)
{
    char exe[LIVENESS_PROC_SIZE + sizeof "/exe"], target[PROCFS_PATH_SIZE] = "";
    snprintf(exe, sizeof exe, "%s/exe", proc);
    const int fd = readlink(exe, target, sizeof target - 1) > 0 ? open(exe, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    const bool is_static = executable_kind(target, fd, read_at) == EXECUTABLE_STATIC;
    close(fd);
    return is_static;
}

/* While a job measures, the list of mappings is the job's. A tree has no use for its members' lists. */
static void list_mappings(struct untracked_source *self)
{
    const struct rss_poller *poller = &self->poller;
    if (self->source.membership || job_poll(&poller->background.job) != JOB_IDLE ||
        poller->latest.time == self->mappings_time)
        return;
    self->mappings_time = poller->latest.time;
    tables_reset(&self->mappings);
    if (poller->residency.smaps.count > 0)
        mapping_table_add(&self->mappings, &poller->residency.smaps);
}

static void catch_up(struct untracked_source *self)
{
    char proc[LIVENESS_PROC_SIZE];
    check_life(self, proc);
    struct wire_rss rss = {.time = clock_now(), .heap = UNAVAILABLE};
    if (staleness_read_rss(&rss, proc))
        self->rss =
            self->source.membership ? membership_note_rss(self->source.membership, &self->poller.latest, rss) : rss;
    if (!*proc || !rss_poller_begin(&self->poller))
        return;
    process_name_read(proc, self->program);
    bss_range_excess(self->process.pid, proc, &self->poller.ranges);
    rss_poller_measure_untracked(&self->poller, proc);
    list_mappings(self);
    self->is_static = !self->source.membership && runs_static_program(proc);
    look_for_segment(self);
    rss_poller_rest(&self->poller);
}

static void close_source(struct source *source)
{
    struct untracked_source *self = untracked_of(source);
    source_close(source->successor);
    rss_poller_free(&self->poller);
    rss_reading_free(&self->carried);
    tables_free(&self->mappings);
    free(self);
}

struct source *untracked_source_open(const struct untracked_process *process)
{
    struct untracked_source *self = xalloc(1, sizeof *self);
    self->source.ops = &untracked_ops;
    self->process = *process;
    self->started = liveness_wall_time(process->start_ticks);
    rss_poller_init(&self->poller);
    return &self->source;
}

static struct source *duplicate(const struct source *source, struct error *error)
{
    (void)error;
    const struct untracked_source *self = (const struct untracked_source *)source;
    struct source *other = untracked_source_open(&self->process);
    /* Once the process has ended, these readings are all that is left of it. */
    struct untracked_source *copy = untracked_of(other);
    copy->started = self->started;
    copy->rss = self->rss;
    copy->is_static = self->is_static;
    tables_copy(&copy->mappings, &self->mappings);
    copy->oom_watch = self->oom_watch;
    copy->poller.latest.time = self->poller.latest.time;
    memcpy(copy->poller.latest.metrics, self->poller.latest.metrics, sizeof copy->poller.latest.metrics);
    memcpy(copy->program, self->program, sizeof copy->program);
    return other;
}

static struct text remedy(const struct untracked_source *self)
{
    const struct untracked_process *process = &self->process;
    if (self->is_static)
        return text_format("process %d is not tracked, as it is statically linked; link it dynamically", process->pid);
    return text_format("process %d is not tracked; start it with %s'llmtop run -- PROGRAM'", process->pid,
                       process->has_library ? "-LLM if it links libllm, or with " : "");
}

/* A process that has ended is shown as it was last seen, and under that time. */
static void add_rows(struct untracked_source *self, struct snapshot *snapshot)
{
    const int64_t now = clock_now(), to_wall = clock_wall() - now;
    const int64_t seen = larger(self->rss.time, self->poller.latest.time);
    const struct instant instant = {.time = seen, .heap = UNAVAILABLE, .rss = self->rss};
    struct staleness staleness;
    staleness_carry(&self->carried, &staleness, &self->poller.latest, &instant, &(struct tag_names){0});
    snapshot->time = (seen > 0 ? seen : now) + to_wall;
    snapshot->measured = seen > 0 ? snapshot->time : UNAVAILABLE;
    reconcile_untracked(&self->carried, snapshot);
    staleness_apply(snapshot, &staleness);
}

static bool read_now(struct source *source, struct raw_snapshot *raw, struct error *error)
{
    struct untracked_source *self = untracked_of(source);
    self->poller.in_background = source->in_background;
    rss_poller_join(&self->poller, source->membership);
    catch_up(self);
    if (source->successor)
        return source->successor->ops->read_now(source->successor, raw, error);

    struct snapshot *snapshot = &raw->counted;
    snapshot_reset(snapshot);
    snapshot->pid = self->process.pid;
    snapshot->state = self->oom_killed ? PROCESS_DEAD : self->ended ? PROCESS_EXITED : PROCESS_LIVE;
    snapshot->program = snapshot_text(snapshot, self->program, strlen(self->program));
    snapshot->started = self->started;
    snapshot->frames = UNAVAILABLE;
    add_rows(self, snapshot);
    tables_copy(&snapshot->tables, &self->mappings);
    snapshot_warn(snapshot,
                  self->is_static ? "%s to see its heap" : "%s, or 'attach' to it now; 'scan' finds leaks as it is",
                  remedy(self).text);
    warnings_add_untracked(snapshot, &self->poller.latest);
    if (self->oom_killed)
        cgroup_rows_note_oom_kill(snapshot);
    return true;
}

static bool is_live(struct source *source)
{
    struct untracked_source *self = untracked_of(source);
    char proc[LIVENESS_PROC_SIZE];
    check_life(self, proc);
    return source->successor ? source_is_live(source->successor) : !self->ended;
}

static bool refuse_control(struct source *source, const struct control *control, struct error *error)
{
    static const char *const purposes[] = {[CONTROL_TAG_SET] = "use tag sets",
                                           [CONTROL_FRAME_SAMPLES] = "see its frames",
                                           [CONTROL_STACKS] = "record stacks",
                                           [CONTROL_STAT_GROUP] = "use stat groups",
                                           [CONTROL_HITCH_THRESHOLD] = "see its hitches"};
    return error_set(error, "%s to %s", remedy(untracked_of(source)).text, purposes[control->kind]);
}

static bool find_image(struct source *source, struct process_image *image, struct error *error)
{
    (void)error;
    const struct untracked_source *self = untracked_of(source);
    *image = (struct process_image){.pid = self->process.pid, .started = self->started};
    return true;
}

static const struct process_ops process_ops = {.is_live = is_live, .control = refuse_control, .find_image = find_image};

static const struct source_ops untracked_ops = {
    .noun = "an untracked process",
    .duplicate = duplicate,
    .close = close_source,
    .read_now = read_now,
    .process = &process_ops,
};
