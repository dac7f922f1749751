#include "inject/ptrace/threads.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/xalloc.h"
#include "inject/ptrace/interrupted_call.h"
#include "proc/tasks.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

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
        int32_t *ids = tasks_list(threads->process->image->pid, &count);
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
                                    .is_in_kernel = (int64_t)registers->orig_rax >= 0,
                                    .system_call = interrupted_call_number(registers),
                                    .arguments = {registers->rdi, registers->rsi},
                                    .register_count = offsetof(struct user_regs_struct, orig_rax) / sizeof(uint64_t)};
    image_read(tracee->process->image, thread->sp, &thread->link, sizeof thread->link);
    memcpy(thread->registers, registers, thread->register_count * sizeof(uint64_t));
}

static void add_registers(struct image_thread *thread, const void *bytes, size_t size)
{
    memcpy(thread->registers + thread->register_count, bytes, size);
    thread->register_count += size / sizeof(uint64_t);
}

/* memmove keeps pointers in all of them. Once it has returned, those of AVX are stale for long, and would hide leaks.
 */
static void add_vector_registers(struct image_thread *thread)
{
    struct {
        struct user_fpregs_struct legacy;
        uint64_t header[8]; /* cppcheck-suppress unusedStructMember ; the kernel fills it */
        uint64_t wide[264]; /* to the end of AVX-512's, in any processor's layout */
    } state = {0};
    struct iovec room = {&state, sizeof state};
    if (thread->is_in_kernel || ptrace(PTRACE_GETREGSET, thread->id, (long)NT_X86_XSTATE, &room) != 0)
        ptrace(PTRACE_GETFPREGS, thread->id, 0L, &state.legacy);
    add_registers(thread, state.legacy.xmm_space, sizeof state.legacy.xmm_space);
    add_registers(thread, state.wide, sizeof state.wide);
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

struct tracee *threads_first(const struct traced_threads *threads)
{
    for (size_t i = 0; i < threads->count; i++)
        if (threads->items[i].state == TRACEE_STOPPED)
            return &threads->items[i];
    return NULL;
}

/* An exec kills the other threads before it gives up the address space, so they are looked at first. */
static bool check_process(const struct traced_threads *threads, struct error *error)
{
    const struct image *image = threads->process->image;
    const struct tracee *first = threads_first(threads);
    if (!first || !tracee_is_still_stopped(first) || !image_check(image, error))
        return error_set(error, "process %d has ended, or started another program", image->pid);
    return first->registers.cs == CODE_SEGMENT_64 ||
           error_set(error, "process %d is a 32-bit program, which llmtop cannot look into", image->pid);
}

/* A settled thread holds no lock of the allocator's, so the others can get on while it waits. */
static enum outcome try_to_settle(struct traced_threads *threads, struct image *image, const struct image_rules *rules,
                                  struct error *error)
{
    threads->stopped_since = clock_now();
    for (int64_t deadline = 0; deadline == 0 || clock_now() < deadline; clock_sleep(NUDGE)) {
        const enum outcome outcome = stop_all(threads, error);
        if (outcome != SETTLED)
            return outcome;
        if (!check_process(threads, error))
            return FAILED;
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

/* One that is slow to stop is waited for all the same, since only a stopped thread can be let go unharmed. */
enum attempt threads_try_each(struct traced_process *process, thread_attempt *attempt, void *context, int64_t deadline,
                              struct error *error)
{
    size_t count;
    int32_t *ids = tasks_list(process->image->pid, &count);
    enum attempt result = image_check(process->image, error) ? ATTEMPT_AGAIN : ATTEMPT_FAILED;
    for (size_t i = count; i-- > 0 && result == ATTEMPT_AGAIN && clock_now() < deadline;) {
        struct tracee tracee = {.process = process, .id = ids[i]};
        if (!tracee_interrupt(&tracee, error))
            result = ATTEMPT_FAILED;
        else if (tracee_await_interrupt(&tracee, deadline))
            result = image_check(process->image, error) ? attempt(&tracee, context) : ATTEMPT_FAILED;
        tracee_release(&tracee);
    }
    free(ids);
    return result;
}
