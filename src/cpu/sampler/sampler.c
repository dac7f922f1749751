#include "cpu/sampler/sampler.h"

#include "base/bounds.h"
#include "base/hash.h"
#include "base/job.h"
#include "base/open_files.h"
#include "base/order.h"
#include "base/xalloc.h"
#include "cpu/sampler/perf_rings.h"
#include "cpu/sampler/thread_watch.h"
#include "proc/procfs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Between two drains of the rings, and two looks at the thread that ends the frames, on average. */
#define TICK (10 * MILLISECOND)

/* Between two looks at a thread that has been busy within BUSY_FOR. Any other waits for the batch's end. */
#define BUSY_GAP (45 * MILLISECOND)
#define BUSY_FOR (300 * MILLISECOND)
enum { MOST_OPEN_WATCHES = 48 };

/* Without perf events nothing tells that one library has taken another's place. */
#define MAPPINGS_LAST (2 * SECOND)

struct sampler {
    struct job job;
    int32_t pid;
    _Atomic int32_t attended;
    struct stack_table code; /* the taker's copy */
    size_t module_capacity, site_capacity;

    pthread_mutex_t lock; /* over the rest */
    struct perf_rings *rings;
    struct error refusal;
    DIR *tasks;
    struct process_code map;
    struct batch batch;
    struct watch_context context;
    struct thread_watch *watches; /* by rising id */
    size_t watch_count, watch_capacity;
    int64_t listed_at; /* 0 before the threads have first been listed */
};

static struct thread_watch *watch_of(struct sampler *self, int32_t id)
{
    const size_t at = PARTITION_POINT(i, self->watch_count, self->watches[i].thread.id < id);
    if (at == self->watch_count || self->watches[at].thread.id != id) {
        XRESERVE(self->watches, self->watch_capacity, self->watch_count + 1);
        memmove(self->watches + at + 1, self->watches + at, (self->watch_count++ - at) * sizeof *self->watches);
        thread_watch_begin(&self->watches[at], &self->context, id, self->listed_at);
        thread_watch_rest(&self->watches[at]);
    }
    return &self->watches[at];
}

static void list_threads(struct sampler *self)
{
    const int64_t now = clock_now();
    rewinddir(self->tasks);
    for (int32_t id; (id = procfs_next_pid(self->tasks)) != 0;)
        watch_of(self, id);
    self->listed_at = now;
}

static void take_sample(void *context, const struct perf_sample *sample)
{
    struct sampler *self = context;
    struct thread_watch *watch = watch_of(self, sample->thread_id);
    struct unwound_stack stack;
    unwind_copy(&self->map, sample->registers, sample->stack, sample->stack_size, &stack);
    batch_add(&self->batch,
              (struct slice){sample->time, sample->time, PERF_PERIOD, sample->thread_id,
                             .kind = sample->in_kernel ? ACTIVITY_KERNEL : ACTIVITY_RUNNING},
              &stack);
    watch->sampled += PERF_PERIOD;
}

static void note_new_code(void *context)
{
    ((struct sampler *)context)->map.is_stale = true;
}

static bool is_due(const struct sampler *self, const struct thread_watch *watch, int64_t now)
{
    const bool is_busy = now - watch->busy_at < BUSY_FOR || watch->sampled > PERF_PERIOD;
    return watch->thread.id == self->attended || (is_busy && now - watch->looked_at > BUSY_GAP);
}

static void look(struct sampler *self, bool at_all)
{
    const int64_t now = clock_now();
    if (self->rings)
        perf_rings_drain(self->rings, &(struct perf_visitor){self, take_sample, note_new_code});
    else
        self->map.is_stale |= now - self->map.read_at > MAPPINGS_LAST;
    for (size_t i = 0; i < self->watch_count; i++) {
        struct thread_watch *watch = &self->watches[i];
        if (watch->thread.has_ended || !(at_all || is_due(self, watch, now)))
            continue;
        thread_watch_look(watch, &self->context);
        if (i >= MOST_OPEN_WATCHES || watch->thread.has_ended)
            thread_watch_rest(watch);
    }
}

/* Ticks of one length could keep step with the frames, and always find them at the same point. */
static bool run(struct job *job, void *context)
{
    struct sampler *self = context;
    while (job_report(job, 0, 0)) {
        clock_sleep(TICK / 4 * 3 + hash_word((uint64_t)clock_now()) % (TICK / 2));
        pthread_mutex_lock(&self->lock);
        look(self, false);
        pthread_mutex_unlock(&self->lock);
    }
    return true;
}

static DIR *open_tasks(int32_t pid, struct error *error)
{
    const struct procfs_folder folder = procfs_folder_of(pid);
    const int maps = procfs_descriptor(folder.path, "maps");
    DIR *tasks = maps >= 0 ? opendir(text_format("%s/task", folder.path).text) : NULL;
    if (!tasks)
        error_set(error, "cannot sample process %d: %s; run llmtop as its user, or as root", pid, strerror(errno));
    if (maps >= 0)
        close(maps);
    return tasks;
}

struct sampler *sampler_start(int32_t pid, struct error *error)
{
    if (!MACHINE_IS_SAMPLED || access("/proc/self/schedstat", R_OK) != 0) {
        error_set(error, "sampling needs x86-64 or AArch64, and a kernel that has /proc/PID/schedstat");
        return NULL;
    }
    DIR *tasks = open_tasks(pid, error);
    if (!tasks)
        return NULL;
    struct sampler *self = xalloc(1, sizeof *self);
    *self = (struct sampler){.pid = pid, .attended = pid, .lock = PTHREAD_MUTEX_INITIALIZER, .tasks = tasks};
    open_files_raise_limit(); /* each thread that is there already takes an event for each processor */
    process_code_begin(&self->map, pid);
    self->rings = perf_rings_open(pid, &self->refusal);
    self->context = (struct watch_context){dirfd(tasks), &self->map, &self->batch,
                                           .samples_kernel = self->rings && perf_rings_see_kernel(self->rings)};
    list_threads(self);
    if (job_start(&self->job, run, self))
        return self;
    error_set(error, "cannot start a thread to sample with; raise 'ulimit -u'");
    sampler_stop(self);
    return NULL;
}

void sampler_stop(struct sampler *self)
{
    job_cancel(&self->job);
    job_wait(&self->job);
    perf_rings_close(self->rings);
    for (size_t i = 0; i < self->watch_count; i++)
        thread_watch_rest(&self->watches[i]);
    closedir(self->tasks);
    process_code_free(&self->map);
    batch_free(&self->batch);
    free(self->watches);
    free(self->code.modules);
    free(self->code.sites);
    free(self);
}

const struct stack_table *sampler_code(const struct sampler *self)
{
    return &self->code;
}

/* A site there is a return address, so it lies one byte further on. */
static void copy_new_code(struct sampler *self)
{
    struct stack_table *code = &self->code;
    XRESERVE(code->modules, self->module_capacity, self->map.module_count);
    XRESERVE(code->sites, self->site_capacity, self->map.site_count);
    for (; code->module_count < self->map.module_count; code->module_count++)
        code->modules[code->module_count] = self->map.modules[code->module_count].names;
    for (; code->site_count < self->map.site_count; code->site_count++) {
        const struct mapped_site *site = &self->map.sites[code->site_count];
        code->sites[code->site_count] = (struct code_site){.module = site->module, .offset = site->address + 1};
    }
}

static void list_in_batch(struct sampler *self)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->watch_count; i++) {
        batch_add_thread(&self->batch, &self->watches[i].thread);
        if (!self->watches[i].thread.has_ended)
            memmove(&self->watches[kept++], &self->watches[i], sizeof *self->watches);
    }
    self->watch_count = kept;
}

static struct text describe_lack(const struct sampler *self)
{
    struct text lack = text_format("%s", self->rings ? "" : self->refusal.text);
    if (self->context.stacks_refused)
        text_append(&lack,
                    "%sBlocked threads have no stacks, as llmtop may not read them; start the program with "
                    "'llmtop run --cpu', or run llmtop as root.",
                    *lack.text ? " " : "");
    return lack;
}

void sampler_take(struct sampler *self, struct batch *batch, struct text *lack)
{
    pthread_mutex_lock(&self->lock);
    list_threads(self);
    self->batch.until = clock_now();
    look(self, true);
    list_in_batch(self);
    copy_new_code(self);
    *lack = describe_lack(self);

    const struct batch taken = self->batch;
    self->batch = *batch;
    self->batch.slice_count = self->batch.site_count = self->batch.thread_count = 0;
    *batch = taken;
    pthread_mutex_unlock(&self->lock);
}

void sampler_attend_to(struct sampler *self, int32_t thread_id)
{
    self->attended = thread_id;
}
