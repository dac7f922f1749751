/* Stops are found by asking ptrace, never by waiting for them. A wait would take away a signal that the thread must
 * still get if the tracer dies, and under `llmtop run` it could take the program's exit status. */
#include "inject/ptrace/tracee.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "inject/ptrace/interrupted_call.h"
#include "proc/tasks.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum { OPTIONS = PTRACE_O_TRACESYSGOOD, SYSTEM_CALL_TRAP = SIGTRAP | 0x80 };

#define SHORTEST_NAP INT64_C(20000)

bool tracee_interrupt(struct tracee *tracee, struct error *error)
{
    if (ptrace(PTRACE_SEIZE, tracee->id, 0L, (long)OPTIONS) != 0) {
        const int problem = errno;
        tracee->state = TRACEE_GONE;
        return tasks_has_ended(tracee->id) ||
               error_set(error, "cannot trace thread %d: %s", tracee->id, strerror(problem));
    }
    ptrace(PTRACE_INTERRUPT, tracee->id, 0L, 0L);
    tracee->state = TRACEE_RUNNING;
    return true;
}

static enum tracee_stop stop_of(const siginfo_t *signal)
{
    if (signal->si_code == (signal->si_signo | PTRACE_EVENT_STOP << 8))
        return signal->si_signo == SIGTRAP ? STOP_INTERRUPT : STOP_JOB_CONTROL;
    if (signal->si_signo != SIGTRAP)
        return STOP_SIGNAL;
    if (signal->si_code == SYSTEM_CALL_TRAP)
        return STOP_SYSTEM_CALL;
    return signal->si_code == (SIGTRAP | PTRACE_EVENT_CLONE << 8) ? STOP_CLONE : STOP_SIGNAL;
}

static void look(struct tracee *tracee)
{
    siginfo_t signal;
    if (ptrace(PTRACE_GETSIGINFO, tracee->id, 0L, &signal) != 0 ||
        ptrace(PTRACE_GETREGS, tracee->id, 0L, &tracee->registers) != 0)
        return;
    tracee->state = TRACEE_STOPPED;
    tracee->stop = stop_of(&signal);
    tracee->signal = tracee->stop == STOP_SIGNAL ? signal.si_signo : 0;
}

/* The thread that calls exec takes over the main thread's id. */
static bool is_gone(const struct tracee *tracee)
{
    const struct image *image = tracee->process->image;
    return tasks_has_ended(tracee->id) || (tracee->id == image->pid && !image_check(image, &(struct error){0}));
}

bool tracee_await(struct tracee *tracee, int64_t deadline)
{
    const int64_t began = clock_now();
    while (tracee->state == TRACEE_RUNNING) {
        look(tracee);
        const int64_t now = clock_now(), nap = larger(SHORTEST_NAP, smaller((now - began) / 16, MILLISECOND));
        if (tracee->state == TRACEE_STOPPED || now >= deadline)
            break;
        if (nap > SHORTEST_NAP && is_gone(tracee))
            tracee->state = TRACEE_GONE;
        else
            clock_sleep(nap);
    }
    return tracee->state == TRACEE_STOPPED;
}

bool tracee_await_interrupt(struct tracee *tracee, int64_t deadline)
{
    if (tracee->state == TRACEE_RUNNING && tracee_await(tracee, deadline) && tracee->stop != STOP_JOB_CONTROL)
        interrupted_call_mend(tracee);
    return tracee->state == TRACEE_STOPPED;
}

bool tracee_is_still_stopped(const struct tracee *tracee)
{
    return ptrace(PTRACE_GETSIGINFO, tracee->id, 0L, &(siginfo_t){0}) == 0;
}

bool tracee_write(const struct tracee *tracee, uint64_t address, const void *bytes, size_t size)
{
    return process_vm_writev(tracee->id, &(struct iovec){(void *)bytes, size}, 1,
                             &(struct iovec){(void *)(uintptr_t)address, size}, 1, 0) == (ssize_t)size;
}

bool tracee_set_registers(const struct tracee *tracee)
{
    return ptrace(PTRACE_SETREGS, tracee->id, 0L, &tracee->registers) == 0;
}

bool tracee_step(struct tracee *tracee, int64_t deadline)
{
    tracee->state = ptrace(PTRACE_SYSCALL, tracee->id, 0L, (long)tracee->signal) == 0 ? TRACEE_RUNNING : TRACEE_GONE;
    return tracee_await(tracee, deadline);
}

bool tracee_stop_again(struct tracee *tracee, int64_t deadline)
{
    return ptrace(PTRACE_INTERRUPT, tracee->id, 0L, 0L) == 0 && tracee_step(tracee, deadline);
}

struct tracee tracee_new_child(const struct tracee *tracee)
{
    unsigned long id = 0;
    const bool known = ptrace(PTRACE_GETEVENTMSG, tracee->id, 0L, &id) == 0;
    return (struct tracee){
        .process = tracee->process, .id = (int32_t)id, .state = known ? TRACEE_RUNNING : TRACEE_GONE};
}

void tracee_follow_clones(const struct tracee *tracee)
{
    ptrace(PTRACE_SETOPTIONS, tracee->id, 0L, (long)(OPTIONS | PTRACE_O_TRACECLONE));
}

void tracee_end_with_tracer(const struct tracee *tracee)
{
    ptrace(PTRACE_SETOPTIONS, tracee->id, 0L, (long)(OPTIONS | PTRACE_O_EXITKILL));
}

void tracee_release(struct tracee *tracee)
{
    if (tracee->state == TRACEE_STOPPED)
        tracee->state = ptrace(PTRACE_DETACH, tracee->id, 0L, (long)tracee->signal) == 0 ? TRACEE_FREE : TRACEE_GONE;
}

/* The main thread's stack grows as needed. Any other thread's has its thread pointer at the top. */
bool tracee_has_stack_room(const struct tracee *tracee, size_t size)
{
    const uint64_t sp = tracee->registers.rsp, top = tracee->registers.fs_base;
    const struct vma *stack = smaps_find(&tracee->process->image->smaps, sp);
    return stack && ((tracee->id == tracee->process->image->pid && stack->kind == VMA_STACK) ||
                     (top > sp && top < stack->end && sp - stack->start >= size));
}
