#include "inject/ptrace/call.h"

#include "inject/ptrace/interrupted_call.h"
#include "inject/ptrace/stub.h"
#include "proc/procfs.h"

#include <string.h>
#include <sys/ptrace.h>

/* Older headers lack these. */
#define GET_RSEQ_CONFIGURATION 0x420f
#define GET_SYSCALL_USER_DISPATCH 0x4211

enum { DIRECTION_FLAG = 0x400 };

static bool has_shadow_stack(int32_t thread)
{
    struct procfs_file status;
    if (!procfs_open(&status, procfs_folder_of(thread).path, "status"))
        return false;
    bool found = false;
    for (char *line; (line = procfs_line(&status));)
        found |= strcmp(procfs_word(&line), "x86_Thread_features:") == 0 && strstr(line, "shstk");
    procfs_close(&status);
    return found;
}

const char *call_obstacle(const struct tracee *tracee)
{
    uint64_t dispatch[4] = {0};
    if (tracee->stop == STOP_JOB_CONTROL)
        return "it has been stopped by a signal";
    if (ptrace(GET_SYSCALL_USER_DISPATCH, tracee->id, sizeof dispatch, dispatch) == 0 && dispatch[0] != 0)
        return "it intercepts its own system calls";
    if (has_shadow_stack(tracee->id))
        return "it has a shadow stack";
    return stub_address(tracee, stub_call) ? NULL : "its code has no padding that can be written";
}

/* The kernel aborts such a sequence only if the thread is still in it when it next runs. */
static bool is_in_restartable_sequence(const struct tracee *tracee)
{
    enum { POINTER_OFFSET = 8, START = 1, LENGTH = 2 };
    uint64_t configuration[3] = {0}, pointer, sequence[3];
    return ptrace(GET_RSEQ_CONFIGURATION, tracee->id, sizeof configuration, configuration) > 0 &&
           REMOTE_GET(tracee->process->image, configuration[0] + POINTER_OFFSET, &pointer) &&
           REMOTE_GET(tracee->process->image, pointer, &sequence) &&
           tracee->registers.rip - sequence[START] < sequence[LENGTH];
}

bool call_is_possible(const struct tracee *tracee, size_t stack)
{
    return tracee->state == TRACEE_STOPPED && tracee->stop == STOP_INTERRUPT && tracee_has_stack_room(tracee, stack) &&
           !is_in_restartable_sequence(tracee);
}

uint64_t call_free_stack(const struct tracee *tracee)
{
    return tracee->registers.rsp - RED_ZONE - sizeof(struct stub_call_frame);
}

static bool begin(struct tracee *tracee, const struct call *call)
{
    const struct user_regs_struct alone = interrupted_call_restarted(tracee->registers);
    struct stub_call_frame frame = {.all_signals = UINT64_MAX, .flags = alone.eflags, .rip = alone.rip};
    memcpy(frame.general, &alone, sizeof frame.general);

    struct user_regs_struct *next = &tracee->registers;
    next->rbx = call_free_stack(tracee);
    next->rsp = call->stack & ~UINT64_C(15);
    next->rip = stub_address(tracee, stub_call);
    next->r12 = stub_address(tracee, call->routine);
    next->r13 = call->r13;
    next->r15 = call->r15;
    next->orig_rax = UINT64_MAX;
    next->eflags &= ~(uint64_t)DIRECTION_FLAG;
    return tracee_write(tracee, next->rbx, &frame, sizeof frame) && tracee_set_registers(tracee);
}

/* The last system call stops twice, as it starts and as it ends. */
static bool run_to_end(struct tracee *tracee, struct call *call, int64_t deadline)
{
    const uint64_t end = stub_address(tracee, stub_returned);
    for (int stops_at_end = 0; stops_at_end < 2;) {
        if (!tracee_step(tracee, deadline))
            return false;
        if (tracee->stop == STOP_CLONE)
            call->child = tracee_new_child(tracee);
        stops_at_end += tracee->stop == STOP_SYSTEM_CALL && tracee->registers.rip == end;
    }
    return tracee_stop_again(tracee, deadline);
}

/* The thread ends in the same kind of stop as it began in, so the kernel deals with its interrupted call and with any
 * signal that has come meanwhile as though nothing had happened. */
enum call_result call_make(struct tracee *tracee, struct call *call, int64_t deadline)
{
    const struct user_regs_struct before = tracee->registers;
    call->child = (struct tracee){.state = TRACEE_GONE};
    bool made = begin(tracee, call);
    if (made && !tracee_step(tracee, deadline))
        return CALL_LOST;
    made &= tracee->stop == STOP_SYSTEM_CALL;
    if (made && !run_to_end(tracee, call, deadline))
        return CALL_LOST;
    tracee->registers = before;
    return !tracee_set_registers(tracee) ? CALL_LOST : made ? CALL_DONE : CALL_NOT_MADE;
}
