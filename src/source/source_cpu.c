#include "source/source_cpu.h"

#include "base/xalloc.h"
#include "cpu/cpu_tables.h"
#include "cpu/profiler.h"
#include "frames/timing.h"
#include "proc/procfs.h"
#include "source/live/segment_source.h"
#include "source/range_source.h"
#include "source/source_ops.h"

#include <pthread.h>
#include <stdlib.h>

/* A console and a recorder may each have opened the process, so they meet in a list. */
struct shared_profiler {
    int32_t pid;
    uint64_t start_ticks; /* a PID may come again */
    struct profiler *profiler;
    size_t users;
    struct shared_profiler *next;
};

static struct shared_profiler *profilers;
static pthread_mutex_t profilers_lock = PTHREAD_MUTEX_INITIALIZER; /* a job may read or close a duplicate */

struct followed_profiler {
    struct shared_profiler *shared;
    struct activity_log log;
    struct timing timing; /* with the log alone, for a process without the tracker */
};

/* Of a process that is gone, 0. */
static uint64_t start_ticks_of(int32_t pid)
{
    struct procfs_stat stat;
    return procfs_read_stat(procfs_folder_of(pid).path, &stat) ? stat.start_ticks : 0;
}

/* The newest comes first. */
static struct shared_profiler *find(int32_t pid)
{
    struct shared_profiler *shared = profilers;
    while (shared && shared->pid != pid)
        shared = shared->next;
    const uint64_t ticks = shared ? start_ticks_of(pid) : 0;
    return ticks == 0 || ticks == shared->start_ticks ? shared : NULL;
}

static void hold(struct source *source, struct shared_profiler *shared)
{
    shared->users++;
    source->profiler = xalloc(1, sizeof *source->profiler);
    source->profiler->shared = shared;
    source->profiler->timing.activity = &source->profiler->log;
    activity_log_begin(&source->profiler->log);
}

void source_share_cpu(struct source *to, const struct source *from)
{
    pthread_mutex_lock(&profilers_lock);
    if (from->profiler)
        hold(to, from->profiler->shared);
    pthread_mutex_unlock(&profilers_lock);
}

/* Leaves the source without a profiler if the process has none and `creates` is off. */
static void join(struct source *source, int32_t pid, bool creates)
{
    if (source->profiler)
        return;
    pthread_mutex_lock(&profilers_lock);
    struct shared_profiler *shared = find(pid);
    if (!shared && creates) {
        const struct shared_profiler made = {pid, start_ticks_of(pid), profiler_new(), .next = profilers};
        shared = profilers = xcopy(&made, sizeof made);
    }
    if (shared)
        hold(source, shared);
    pthread_mutex_unlock(&profilers_lock);
}

/* Returns whether that was its last user. */
static bool leave(struct shared_profiler *shared)
{
    pthread_mutex_lock(&profilers_lock);
    const bool is_last = --shared->users == 0;
    struct shared_profiler **link = &profilers;
    while (*link != shared)
        link = &(*link)->next;
    if (is_last)
        *link = shared->next;
    pthread_mutex_unlock(&profilers_lock);
    return is_last;
}

void source_forget_cpu(struct source *source)
{
    struct followed_profiler *followed = source->profiler;
    if (!followed)
        return;
    if (leave(followed->shared)) {
        profiler_free(followed->shared->profiler);
        free(followed->shared);
    }
    activity_log_free(&followed->log);
    free(followed);
    source->profiler = NULL;
}

static struct segment_reader *catch_up(void *source, bool *is_live)
{
    *is_live = source_is_live(source);
    return segment_source_reader(source_current(source));
}

static void close_handle(void *source)
{
    source_close(source);
}

static bool find_process(struct source *source, struct process_image *image, struct error *error)
{
    if (!source_is_process(source))
        return error_set(error, "%s cannot be sampled; give the PID of a process that runs", source->ops->noun);
    if (!source_is_live(source))
        return error_set(error, "the process has ended, and sampling needs one that runs");
    if (!source_process(source)->find_image)
        return error_set(error, "sampling takes one process at a time; give its PID without --tree");
    return source_process(source)->find_image(source_current(source), image, error);
}

static bool start(struct profiler *profiler, const struct source *source, const struct process_image *image,
                  struct error *error)
{
    struct source *own = source_duplicate(source, error);
    if (!own)
        return false;
    source_forget_cpu(own); /* or the profiler would be a user of itself */
    const struct profiled_process process = {image->pid, image->started, own, catch_up, close_handle};
    return profiler_start(profiler, &process, source->read_options, error);
}

bool source_sample_cpu(struct source *source, bool on, struct error *error)
{
    struct process_image image = {0};
    if (!find_process(source, &image, error))
        return false;
    struct source *current = source_current(source);
    const bool is_new = !current->profiler;
    join(current, image.pid, on);
    if (!current->profiler || source_samples_cpu(source) == on)
        return true;
    struct profiler *profiler = current->profiler->shared->profiler;
    if (!on) {
        profiler_stop(profiler);
        return true;
    }
    if (start(profiler, source, &image, error))
        return true;
    if (is_new)
        source_forget_cpu(source_current(source));
    return false;
}

bool source_samples_cpu(const struct source *source)
{
    const struct followed_profiler *followed = source_current(source)->profiler;
    return followed && profiler_is_sampling(followed->shared->profiler);
}

const struct activity_log *source_follow_cpu(struct source *source, const struct snapshot *snapshot, bool is_past)
{
    if (source->membership) /* a tree shows none of it */
        return NULL;
    join(source, snapshot->pid, false);
    if (!source->profiler)
        return NULL;
    struct activity_log *log = &source->profiler->log;
    const enum profiler_wait wait = source->in_background && snapshot->state == PROCESS_LIVE ? PROFILER_WAIT_BRIEFLY
                                    : is_past                                                ? PROFILER_WAIT_FOR_MOST
                                                                                             : PROFILER_WAIT_FOR_ALL;
    if (!is_past || activity_log_until(log, snapshot->time) == log->stretch_count)
        profiler_read(source->profiler->shared->profiler, log, wait);
    return log;
}

const struct timing *source_cpu_timing(const struct source *source)
{
    return source->profiler ? &source->profiler->timing : NULL;
}

void source_add_cpu(struct source *source, struct raw_snapshot *raw)
{
    struct snapshot *snapshot = &raw->counted;
    struct source *current = source_current(source);
    if (source_is_process(source) && !current->ops->timing)
        source_follow_cpu(current, snapshot, false);
    const struct activity_log *log = source_timing(source)->activity;
    if (!log || tables_find(&snapshot->tables, "cpu", ""))
        return;
    const struct range *range = source_range(source);
    const bool is_whole = snapshot->state != PROCESS_LIVE && (!range || range->reaches_end);
    struct activity window = cpu_window(log, is_whole ? INT64_MAX : snapshot->time, is_whole);
    cpu_tables_add(&snapshot->tables, log, &window, CPU_VIEW_BRIEF);
    activity_free(&window);
}

const struct activity_log *source_activity(const struct source *source, struct error *error)
{
    const struct activity_log *log = source_timing(source)->activity;
    if (!log)
        error_set(error, source && !source_is_process(source)
                             ? "it holds no samples of stacks; record with 'llmtop run --cpu --save FILE' or "
                               "'llmtop record --cpu'"
                             : "no stacks are being sampled; 'cpu on' or --cpu begins that");
    return log;
}
