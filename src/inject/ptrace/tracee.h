/* One thread of another process under ptrace, stopped so that it cannot tell. Only the tracer's work may call these.
 * Whenever the tracer dies, the thread goes on by itself. */
#ifndef INJECT_PTRACE_TRACEE_H
#define INJECT_PTRACE_TRACEE_H

#include "base/error.h"
#include "inject/remote.h"

#include <sys/user.h>

/* Below the stack pointer, a function may keep so many bytes. */
enum { RED_ZONE = 128 };

/* What the threads of one process share. */
struct traced_process {
    const struct image *image; /* as it runs, with recent mappings */
    uint64_t stub;             /* see stub.h; 0 until it is needed */
};

enum tracee_state { TRACEE_FREE, TRACEE_RUNNING, TRACEE_STOPPED, TRACEE_GONE };

enum tracee_stop {
    STOP_INTERRUPT,
    STOP_JOB_CONTROL, /* the process had been stopped by a signal */
    STOP_SIGNAL,      /* which it gets when it goes on */
    STOP_SYSTEM_CALL,
    STOP_CLONE,
};

struct tracee {
    struct traced_process *process;
    int32_t id;
    enum tracee_state state;

    /* While it is stopped. */
    enum tracee_stop stop;
    int signal;
    struct user_regs_struct registers;
};

/* Asks a free thread to stop. One that has ended becomes TRACEE_GONE, which is no failure. */
bool tracee_interrupt(struct tracee *tracee, struct error *error);

/* Waits for that, until a time by clock_now(), and undoes what the stop did to a system call. Returns whether it is
 * stopped. */
bool tracee_await_interrupt(struct tracee *tracee, int64_t deadline);

/* Waits for any stop, and changes nothing. */
bool tracee_await(struct tracee *tracee, int64_t deadline);

/* An exit or an exec by another thread kills a stopped one. */
bool tracee_is_still_stopped(const struct tracee *tracee);

/* Fails for memory that the thread could not write itself. */
bool tracee_write(const struct tracee *tracee, uint64_t address, const void *bytes, size_t size);

/* Hands its changed `registers` to the kernel. */
bool tracee_set_registers(const struct tracee *tracee);

/* Lets a stopped thread run to its next stop, at the latest the start or the end of a system call. */
bool tracee_step(struct tracee *tracee, int64_t deadline);

/* From the end of a system call to a STOP_INTERRUPT, with no instruction between. */
bool tracee_stop_again(struct tracee *tracee, int64_t deadline);

/* Has a stopped thread make a STOP_CLONE whenever it starts another, until it is released. */
void tracee_follow_clones(const struct tracee *tracee);

/* At a STOP_CLONE: the new thread or process, which is traced too. */
struct tracee tracee_new_child(const struct tracee *tracee);

/* Has a stopped process killed when the tracer ends. */
void tracee_end_with_tracer(const struct tracee *tracee);

/* It does nothing unless the thread is stopped. */
void tracee_release(struct tracee *tracee);

/* Whether it is on the stack that it was started with, and not a coroutine's or a signal handler's, with so much room.
 */
bool tracee_has_stack_room(const struct tracee *tracee, size_t size);

#endif
