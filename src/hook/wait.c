/* A forked child makes its segment when it first allocates, so that one which only calls exec pays nothing. But a
 * daemon or a spare worker may never allocate. These calls show that it is there to stay. */
#include "hook/forward.h"
#include "tracker/tracker.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

enum { KERNEL_SIGNALS = 64 };

/* What a signal's handler does to a call. */
enum interruption { FAILS, MAY_RESTART };

static bool would_interrupt(int number, enum interruption interruption)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN &&
           (interruption == FAILS || !(action.sa_flags & SA_RESTART));
}

/* Making the segment takes time that the child would have spent waiting. Returns whether a signal came meanwhile that
 * would have ended the wait. */
static NEVER_INLINE bool wake_instead_of_waiting(enum interruption interruption)
{
    const int saved = errno;
    const uint64_t blocked = os_block_signals();
    tracker_wake_child();
    uint64_t pending = 0;
    os_call(SYS_rt_sigpending, (long)&pending, sizeof pending);
    bool interrupted = false;
    for (int number = 1; number <= KERNEL_SIGNALS; number++)
        interrupted |= ((pending & ~blocked) >> (number - 1) & 1) && would_interrupt(number, interruption);
    os_restore_signals(blocked);
    errno = interrupted ? EINTR : saved;
    return interrupted;
}

static uintptr_t leave_whole_time(uintptr_t wanted, uintptr_t left, uintptr_t result)
{
    if (left)
        *(struct timespec *)left = *(const struct timespec *)wanted;
    return result;
}

#define MINUS_ONE UINTPTR_MAX

/* clang-format off */
#define WAITS(X)                                                                                                  \
    X(sleep, FAILS, a) X(usleep, FAILS, MINUS_ONE) X(nanosleep, FAILS, leave_whole_time(a, b, MINUS_ONE))         \
    X(clock_nanosleep, FAILS, leave_whole_time(c, (b & TIMER_ABSTIME) ? 0 : d, EINTR))                            \
    X(pause, FAILS, MINUS_ONE) X(sigsuspend, FAILS, MINUS_ONE)                                                    \
    X(sigwaitinfo, FAILS, MINUS_ONE) X(sigtimedwait, FAILS, MINUS_ONE)                                            \
    X(poll, FAILS, MINUS_ONE) X(ppoll, FAILS, MINUS_ONE) X(select, FAILS, MINUS_ONE) X(pselect, FAILS, MINUS_ONE) \
    X(epoll_wait, FAILS, MINUS_ONE) X(epoll_pwait, FAILS, MINUS_ONE)                                              \
    X(accept, MAY_RESTART, MINUS_ONE) X(accept4, MAY_RESTART, MINUS_ONE) X(waitid, MAY_RESTART, MINUS_ONE)        \
    X(wait, MAY_RESTART, MINUS_ONE) X(waitpid, MAY_RESTART, MINUS_ONE)                                            \
    X(wait3, MAY_RESTART, MINUS_ONE) X(wait4, MAY_RESTART, MINUS_ONE)
/* clang-format on */

#define DEFINE_WAIT(function, interruption, if_interrupted) \
    DEFINE_FORWARDER(function,                              \
                     if (tracker_is_fresh_child() && wake_instead_of_waiting(interruption)) return (if_interrupted))

WAITS(DEFINE_WAIT)

/* A child that merely reads a file may still be on its way to exec. */
static bool would_block(uintptr_t fd)
{
    const struct timespec no_time = {0};
    return os_call(SYS_ppoll, (long)&(struct pollfd){.fd = (int)fd, .events = POLLIN}, 1, (long)&no_time) == 0;
}

#define DEFINE_READ(function)                                                    \
    DEFINE_FORWARDER(function, if (tracker_is_fresh_child() && would_block(a) && \
                                   wake_instead_of_waiting(MAY_RESTART)) return MINUS_ONE)

DEFINE_READ(read)
DEFINE_READ(recv)
DEFINE_READ(recvfrom)
DEFINE_READ(recvmsg)

/* No signal makes these fail. After chroot, the folder is out of reach. */
DEFINE_FORWARDER(sigwait, tracker_wake_child())
DEFINE_FORWARDER(setsid, tracker_wake_child())
DEFINE_FORWARDER(chroot, tracker_wake_child())

/* After these a segment may be hard to make, so a child that has allocated does not put it off any longer. */
#if defined(__GLIBC__) && defined(__LP64__) /* elsewhere no child is brief */
DEFINE_FORWARDER(setrlimit, tracker_wake_brief_child())
DEFINE_FORWARDER(setrlimit64, tracker_wake_brief_child())
DEFINE_FORWARDER(prlimit, tracker_wake_brief_child())
DEFINE_FORWARDER(prlimit64, tracker_wake_brief_child())
DEFINE_FORWARDER(unshare, tracker_wake_brief_child())
DEFINE_FORWARDER(setns, tracker_wake_brief_child())

/* In these a subshell or a worker may well sleep for good. */
static void wake_for_fifo(uintptr_t path)
{
    struct stat status;
    const int saved = errno;
    if (UNLIKELY(tracker_read_state() == TRACKER_BRIEF) && stat((const char *)path, &status) == 0 &&
        S_ISFIFO(status.st_mode))
        tracker_wake_brief_child();
    errno = saved;
}

DEFINE_FORWARDER(open, wake_for_fifo(a))
DEFINE_FORWARDER(open64, wake_for_fifo(a))
DEFINE_FORWARDER(flock, tracker_wake_brief_child())
DEFINE_FORWARDER(semop, tracker_wake_brief_child())
DEFINE_FORWARDER(sem_wait, tracker_wake_brief_child())
#endif
