#include "inject/freeze.h"

#include "base/clock.h"
#include "base/xalloc.h"
#include "inject/ptrace/call.h"
#include "inject/ptrace/sandbox.h"
#include "inject/ptrace/stub.h"
#include "inject/ptrace/threads.h"
#include "proc/mem_available.h"
#include "proc/tasks.h"
#include "snapshot/snapshot.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define COPY_PATIENCE (20 * SECOND)
#define END_PATIENCE (5 * SECOND)

enum { COPY_STACK = 1024, WATCHDOG_SECONDS = 40, WATCH_MILLISECONDS = 20 };

struct freeze {
    const struct freeze_request *request;
    struct image image;
    struct traced_threads threads;
    struct tracee copy, forker; /* the second is the thread that makes the first, and reaps it */
    char *saved;
    size_t saved_size;
};

static void save_uninherited(struct freeze *freeze)
{
    const struct smaps *smaps = &freeze->image.smaps;
    for (const struct vma *vma = smaps->vmas; vma < smaps->vmas + smaps->count; vma++)
        freeze->saved_size += freeze_must_save(vma) ? vma->end - vma->start : 0;
    char *next = freeze->saved = xalloc(freeze->saved_size + 1, 1);
    for (const struct vma *vma = smaps->vmas; vma < smaps->vmas + smaps->count; vma++) {
        if (freeze_must_save(vma)) {
            image_read(&freeze->image, vma->start, next, vma->end - vma->start);
            next += vma->end - vma->start;
        }
    }
}

/* From the first stop of a new thread or process to the end of its first system call, or to the child of that. */
static bool run_first_call(struct tracee *tracee, int64_t deadline)
{
    bool stopped = tracee_await(tracee, deadline);
    for (int stops = 0; stopped && stops < 2; stops += tracee->stop == STOP_SYSTEM_CALL || tracee->stop == STOP_CLONE)
        stopped = tracee_step(tracee, deadline);
    return stopped;
}

/* Returns NULL, or why there is no copy. */
static const char *make_copy(struct freeze *freeze, struct tracee *borrowed)
{
    const int64_t deadline = clock_now() + COPY_PATIENCE;
    const char *obstacle = sandbox_forbids_copy(borrowed);
    if (!obstacle)
        obstacle = call_obstacle(borrowed);
    if (obstacle)
        return obstacle;
    struct call call = {.routine = stub_copy, .stack = call_free_stack(borrowed)};
    tracee_follow_clones(borrowed);
    if (call_make(borrowed, &call, deadline) != CALL_DONE)
        return "it was busy with a signal";
    freeze->forker = call.child;
    if (run_first_call(&freeze->forker, deadline) && freeze->forker.stop == STOP_CLONE)
        freeze->copy = tracee_new_child(&freeze->forker);
    tracee_release(&freeze->forker);
    return freeze->copy.state == TRACEE_RUNNING ? NULL : "the kernel refused it a child";
}

static const char *copy_through_any_thread(struct freeze *freeze)
{
    const struct tracee *first = threads_first(&freeze->threads);
    const char *why = first->stop == STOP_JOB_CONTROL ? call_obstacle(first) : "none of its threads could be borrowed";
    for (size_t i = 0; i < freeze->threads.count; i++) {
        struct tracee *tracee = &freeze->threads.items[i];
        if (!call_is_possible(tracee, COPY_STACK))
            continue;
        why = make_copy(freeze, tracee);
        if (tracee->stop != STOP_SIGNAL)
            break;
    }
    return why;
}

static void park_copy(struct tracee *copy)
{
    if (run_first_call(copy, clock_now() + COPY_PATIENCE))
        tracee_end_with_tracer(copy);
    char *path = xformat("/proc/%d/oom_score_adj", copy->id);
    const int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        dprintf(fd, "%d", TRACER_COPY_OOM_SCORE_ADJ);
        close(fd);
    }
    free(path);
}

static void name_threads(struct image *image)
{
    struct procfs_stat stat;
    for (size_t i = 0; i < image->thread_count; i++)
        if (procfs_read_stat(procfs_folder_of(image->threads[i].id).path, &stat))
            memcpy(image->threads[i].name, stat.name, sizeof stat.name);
}

static bool stop_and_ask_kernel(struct freeze *freeze, struct error *error)
{
    struct image *image = &freeze->image;
    size_t set_count;
    int32_t *sets = user_data_find_sets(image->proc.path, &set_count);
    const bool is_stopped = threads_stop(&freeze->threads, image, &freeze->request->rules, error);
    if (is_stopped)
        user_data_read(&image->user_data, procfs_folder_of(image->threads[0].id).path, sets, set_count);
    free(sets);
    return is_stopped;
}

static struct freeze_report take(struct freeze *freeze)
{
    struct freeze_report report = {.why_no_copy = freeze->request->why_no_copy};
    report.is_frozen = stop_and_ask_kernel(freeze, &report.error);
    if (!report.is_frozen)
        return report;
    report.moment = clock_wall();
    if (!report.why_no_copy)
        report.why_no_copy = copy_through_any_thread(freeze);
    if (!report.why_no_copy) {
        save_uninherited(freeze);
        threads_release(&freeze->threads);
        park_copy(&freeze->copy);
        report.copy = freeze->copy.id;
    }
    name_threads(&freeze->image);
    report.thread_count = freeze->image.thread_count;
    report.user_data_count = freeze->image.user_data.count;
    return report;
}

static const char *why_give_up(const struct freeze *freeze)
{
    const bool has_copy = freeze->copy.id != 0;
    struct procfs_stat stat;
    if (tasks_has_ended(has_copy ? freeze->copy.id : freeze->image.threads[0].id))
        return "the process ended, or started another program";
    if (!has_copy)
        return procfs_read_stat(procfs_folder_of(freeze->request->reader).path, &stat) && stat.stopped
                   ? "llmtop was suspended while the process stood still"
                   : NULL;
    const int64_t left = mem_available_read("/proc", freeze->image.proc.path).available;
    return left != UNAVAILABLE && left < freeze->request->reserve ? "memory ran short" : NULL;
}

static const char *watch_until_dismissed(const struct freeze *freeze, int channel)
{
    const char *why = NULL;
    bool dismissed = false;
    while (!why && !dismissed) {
        tracer_set_watchdog(WATCHDOG_SECONDS);
        dismissed = poll(&(struct pollfd){.fd = channel, .events = POLLIN}, 1, WATCH_MILLISECONDS) > 0;
        why = why_give_up(freeze);
    }
    return why;
}

static enum attempt reap_through(struct tracee *tracee, void *copy)
{
    if (!call_is_possible(tracee, COPY_STACK) || sandbox_forbids_copy(tracee) || call_obstacle(tracee))
        return ATTEMPT_AGAIN;
    const int32_t own_id = procfs_own_pid(((const struct tracee *)copy)->id);
    struct call call = {.routine = stub_reap, .r13 = (uint64_t)own_id, .stack = call_free_stack(tracee)};
    return call_make(tracee, &call, clock_now() + END_PATIENCE) == CALL_DONE ? ATTEMPT_DONE : ATTEMPT_AGAIN;
}

/* An exec has killed the thread that would have reaped the copy, and no ordinary wait of the new program's sees it. */
static void reap_after_exec(struct freeze *freeze, int64_t deadline)
{
    struct error ignored;
    if (image_check(&freeze->image, &ignored))
        return; /* the thread that calls exec may yet change its id */
    struct image *image = image_open(freeze->image.pid, &ignored);
    if (!image)
        return;
    threads_try_each(&(struct traced_process){.image = image}, reap_through, &freeze->copy, deadline, &ignored);
    image_close(image);
}

static bool is_copy_left(const struct freeze *freeze)
{
    struct procfs_stat stat;
    return procfs_read_stat(procfs_folder_of(freeze->copy.id).path, &stat) && stat.parent_pid == freeze->image.pid;
}

/* So that the process has its old threads and children by the time that llmtop reports. */
static void end_copy(struct freeze *freeze)
{
    tracee_release(&freeze->copy);
    if (freeze->copy.state == TRACEE_GONE)
        waitpid(freeze->copy.id, NULL, __WALL); /* which hands it over to its parent */
    const int64_t deadline = clock_now() + END_PATIENCE;
    while (clock_now() < deadline && access(procfs_folder_of(freeze->forker.id).path, F_OK) == 0)
        clock_sleep(MILLISECOND / 2);
    for (; clock_now() < deadline && is_copy_left(freeze); clock_sleep(10 * MILLISECOND))
        reap_after_exec(freeze, deadline);
}

void freeze_work(int channel, const void *context)
{
    const struct freeze_request *request = context;
    struct traced_process process = {.image = &request->running};
    struct freeze freeze = {.request = request, .image = request->running, .threads = {.process = &process}};
    tracer_set_watchdog(WATCHDOG_SECONDS);
    const struct freeze_report report = take(&freeze);

    struct freeze_end end = {0};
    if (tracer_send(channel, &report, sizeof report) && report.is_frozen &&
        tracer_send(channel, freeze.image.threads, report.thread_count * sizeof *freeze.image.threads) &&
        tracer_send(channel, freeze.image.user_data.words, report.user_data_count * sizeof(uint64_t)) &&
        tracer_send(channel, freeze.saved, freeze.saved_size))
        end.why_early = watch_until_dismissed(&freeze, channel);
    threads_release(&freeze.threads);
    if (freeze.copy.id != 0)
        end_copy(&freeze);
    end.pause = freeze.threads.longest_pause;
    tracer_send(channel, &end, sizeof end);
    free(freeze.saved);
    free(freeze.image.threads);
    free(freeze.image.user_data.words);
    free(freeze.threads.items);
}
