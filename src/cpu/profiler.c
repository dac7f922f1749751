#include "cpu/profiler.h"

#include "base/clock.h"
#include "base/job.h"
#include "base/xalloc.h"
#include "cpu/analysis.h"

#include <errno.h>
#include <stdlib.h>

#define STEP (250 * MILLISECOND)
#define PATIENCE (25 * MILLISECOND)

/* A reader of every frame's sample would otherwise have each frame made a stretch. */
#define NEAR_ENOUGH (100 * MILLISECOND)

struct profiler {
    struct job job;
    struct profiled_process process;
    struct analysis *analysis;

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t changed;
    struct log_builder builder;
    bool is_sampling, must_stop;
    uint64_t flushes_asked, flushes_done;
    int64_t flushed_at;
};

struct profiler *profiler_new(void)
{
    struct profiler *self = xalloc(1, sizeof *self);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&self->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&self->lock, NULL);
    activity_log_begin(&self->builder.log);
    return self;
}

void profiler_free(struct profiler *self)
{
    profiler_stop(self);
    job_wait(&self->job);
    log_builder_free(&self->builder);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static struct timespec deadline_in(int64_t length)
{
    const int64_t time = clock_read(CLOCK_MONOTONIC) + length;
    return (struct timespec){.tv_sec = (time_t)(time / SECOND), .tv_nsec = (long)(time % SECOND)};
}

/* Called with the lock, which it lets go of while symbols may load. */
static void step(struct profiler *self)
{
    const uint64_t asked = self->flushes_asked;
    const int64_t now = clock_now();
    const bool must_stop = self->must_stop;
    bool is_live;
    pthread_mutex_unlock(&self->lock);
    analysis_read(self->analysis, self->process.catch_up(self->process.handle, &is_live));
    pthread_mutex_lock(&self->lock);

    self->is_sampling = is_live && !must_stop;
    const bool flushes = asked > self->flushes_done || !self->is_sampling;
    analysis_write(self->analysis, &self->builder, flushes);
    if (!flushes)
        return;
    self->flushes_done = asked;
    self->flushed_at = now;
    pthread_cond_broadcast(&self->changed);
}

static bool run(struct job *job, void *context)
{
    (void)job;
    struct profiler *self = context;
    pthread_mutex_lock(&self->lock);
    while (self->is_sampling) {
        const struct timespec deadline = deadline_in(STEP);
        for (int waited = 0; waited != ETIMEDOUT && self->flushes_asked == self->flushes_done && !self->must_stop;)
            waited = pthread_cond_timedwait(&self->changed, &self->lock, &deadline);
        step(self);
    }
    pthread_mutex_unlock(&self->lock);
    analysis_stop(self->analysis);
    self->process.close(self->process.handle);
    return true;
}

/* The user may change the wrappers at any time, and the profiler's thread must not see that. */
static struct read_options *with_symbols_of(const struct read_options *read_options)
{
    struct read_options *own = read_options_new();
    struct error ignored; /* each folder has been checked */
    for (size_t i = 0; read_options && i < read_options->dirs.folder_count; i++)
        symbol_dirs_add_folder(&own->dirs, read_options->dirs.folders[i], &ignored);
    return own;
}

static void set_sampling(struct profiler *self, bool on)
{
    pthread_mutex_lock(&self->lock);
    self->is_sampling = on;
    self->must_stop = false;
    pthread_mutex_unlock(&self->lock);
}

bool profiler_start(struct profiler *self, const struct profiled_process *process,
                    const struct read_options *read_options, struct error *error)
{
    job_wait(&self->job);
    struct read_options *own = with_symbols_of(read_options);
    self->process = *process;
    self->analysis = analysis_start(process->pid, process->started, own, error);
    read_options_release(own);
    set_sampling(self, self->analysis != NULL);
    if (self->analysis && job_start(&self->job, run, self))
        return true;
    if (self->analysis) {
        error_set(error, "cannot start a thread to sample with; raise 'ulimit -u'");
        analysis_stop(self->analysis);
    }
    set_sampling(self, false);
    process->close(process->handle);
    return false;
}

void profiler_stop(struct profiler *self)
{
    pthread_mutex_lock(&self->lock);
    self->must_stop = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

bool profiler_is_sampling(struct profiler *self)
{
    pthread_mutex_lock(&self->lock);
    const bool is_sampling = self->is_sampling && !self->must_stop;
    pthread_mutex_unlock(&self->lock);
    return is_sampling;
}

static void await_flush(struct profiler *self, bool is_hurried)
{
    const uint64_t wanted = ++self->flushes_asked;
    const struct timespec deadline = deadline_in(PATIENCE);
    pthread_cond_broadcast(&self->changed);
    for (int waited = 0; waited != ETIMEDOUT && self->is_sampling && self->flushes_done < wanted;)
        waited = is_hurried ? pthread_cond_timedwait(&self->changed, &self->lock, &deadline)
                            : pthread_cond_wait(&self->changed, &self->lock);
}

void profiler_read(struct profiler *self, struct activity_log *copy, enum profiler_wait wait)
{
    pthread_mutex_lock(&self->lock);
    if (wait == PROFILER_WAIT_FOR_ALL || clock_now() - self->flushed_at > NEAR_ENOUGH)
        await_flush(self, wait == PROFILER_WAIT_BRIEFLY);
    activity_log_follow(copy, &self->builder.log);
    pthread_mutex_unlock(&self->lock);
}
