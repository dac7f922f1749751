#include "inject/ptrace/threads.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/xalloc.h"
#include "inject/ptrace/interrupted_call.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>

#define PATIENCE (10 * SECOND)
#define STOP_PATIENCE (200 * MILLISECOND)
#define SETTLE_PATIENCE (4 * MILLISECOND)
#define NUDGE INT64_C(20000)

enum { CODE_SEGMENT_64 = 0x33 };

static struct tracee *tracee_of(struct traced_threads *threads, int32_t id, size_t guess)
{
    for (size_t i = 0; i < threads->count; i++)
        if (threads->items[(guess + i) % threads->count].id == id)
            return &threads->items[(guess + i) % threads->count];
    XRESERVE(threads->items, threads->capacity, threads->count + 1);
    threads->items[threads->count] = (struct tracee){.process = threads->process, .id = id};
    return &threads->items[threads->count++];
}

enum outcome { SETTLED, UNSETTLED, UNRESPONSIVE, FAILED };

/* A thread may start another before it stops, so this goes on until a listing has no running thread. */
static enum outcome stop_all(struct traced_threads *threads, struct error *error)
{
    const int64_t deadline = clock_now() + STOP_PATIENCE;
    for (bool found = true; found;) {
        size_t count;
        int32_t *ids = tracee_list_threads(threads->process->image->pid, &count);
        bool allowed = true;
        found = false;
        for (size_t i = 0; i < count && allowed; i++) {
            struct tracee *tracee = tracee_of(threads, ids[i], i);
            allowed = tracee->state != TRACEE_FREE || tracee_interrupt(tracee, error);
            found |= tracee->state == TRACEE_RUNNING;
        }
        free(ids);
        bool all = true;
        for (size_t i = 0; i < threads->count; i++)
            all &= tracee_await_interrupt(&threads->items[i], deadline) || threads->items[i].state != TRACEE_RUNNING;
        if (!allowed || !all)
            return allowed ? UNRESPONSIVE : FAILED;
    }
    return SETTLED;
}

static void describe(const struct tracee *tracee, struct image_thread *thread)
{
    const struct user_regs_struct *registers = &tracee->registers;
    *thread = (struct image_thread){.id = tracee->id,
                                    .pc = registers->rip,
                                    .sp = registers->rsp,
                                    .thread_pointer = registers->fs_base,
                                    .system_call = interrupted_call_number(registers),
                                    .arguments = {registers->rdi, registers->rsi},
                                    .register_count = offsetof(struct user_regs_struct, orig_rax) / sizeof(uint64_t)};
    image_read(tracee->process->image, thread->sp, &thread->link, sizeof thread->link);
    memcpy(thread->registers, registers, thread->register_count * sizeof(uint64_t));
}

/* A compiler moves pointers through the low halves of the first sixteen. */
static void add_vector_registers(struct image_thread *thread)
{
    struct user_fpregs_struct vectors;
    if (ptrace(PTRACE_GETFPREGS, thread->id, 0L, &vectors) != 0)
        return;
    memcpy(thread->registers + thread->register_count, vectors.xmm_space, sizeof vectors.xmm_space);
    thread->register_count += sizeof vectors.xmm_space / sizeof(uint64_t);
}

/* Releases the threads that are not settled, and returns whether there was none. */
static bool describe_settled(struct traced_threads *threads, struct image *image, const struct image_rules *rules)
{
    bool all = true;
    image->threads = xresize(image->threads, (threads->count + 1) * sizeof *image->threads);
    image->thread_count = 0;
    for (size_t i = 0; i < threads->count; i++) {
        struct tracee *tracee = &threads->items[i];
        struct image_thread *thread = &image->threads[image->thread_count];
        if (tracee->state != TRACEE_STOPPED)
            continue;
        describe(tracee, thread);
        if (rules->thread_is_settled(image, thread, rules->context)) {
            image->thread_count++;
        } else {
            tracee_release(tracee);
            all = false;
        }
    }
    return all;
}

static enum outcome check_process(const struct traced_threads *threads, struct error *error)
{
    const struct tracee *first = threads->items;
    const int32_t pid = threads->process->image->pid;
    if (threads->count == 0 || first->state != TRACEE_STOPPED)
        error_set(error, "process %d has ended", pid);
    else if (first->registers.cs != CODE_SEGMENT_64)
        error_set(error, "process %d is a 32-bit program, which llmtop cannot look into", pid);
    else
        return SETTLED;
    return FAILED;
}

/* A settled thread holds no lock of the allocator's, so the others can get on while it waits. */
static enum outcome try_to_settle(struct traced_threads *threads, struct image *image, const struct image_rules *rules,
                                  struct error *error)
{
    threads->stopped_since = clock_now();
    for (int64_t deadline = 0; deadline == 0 || clock_now() < deadline; clock_sleep(NUDGE)) {
        enum outcome outcome = stop_all(threads, error);
        if (outcome == SETTLED)
            outcome = check_process(threads, error);
        if (outcome != SETTLED)
            return outcome;
        if (describe_settled(threads, image, rules))
            return rules->is_settled(image, rules->context) ? SETTLED : UNSETTLED;
        if (deadline == 0)
            deadline = clock_now() + SETTLE_PATIENCE + 4 * (clock_now() - threads->stopped_since);
    }
    return UNSETTLED;
}

bool threads_stop(struct traced_threads *threads, struct image *image, const struct image_rules *rules,
                  struct error *error)
{
    const int64_t deadline = clock_now() + PATIENCE;
    enum outcome outcome;
    while ((outcome = try_to_settle(threads, image, rules, error)) != SETTLED) {
        const int64_t paused = clock_now() - threads->stopped_since;
        threads_release(threads);
        if (outcome == FAILED)
            return false;
        if (clock_now() >= deadline)
            return error_set(error, "a thread of process %d %s; try again when it is less busy", image->pid,
                             outcome == UNRESPONSIVE ? "is stuck in the kernel" : "was inside malloc at every try");
        clock_sleep(outcome == UNRESPONSIVE ? 2 * paused : paused / 2);
    }
    for (size_t i = 0; i < image->thread_count; i++)
        add_vector_registers(&image->threads[i]);
    return true;
}

void threads_release(struct traced_threads *threads)
{
    for (size_t i = 0; i < threads->count; i++)
        tracee_release(&threads->items[i]);
    if (threads->stopped_since)
        threads->longest_pause = larger(threads->longest_pause, clock_now() - threads->stopped_since);
    threads->stopped_since = 0;
}
