/* A forked child makes its segment when it first allocates, so that one which only calls exec pays nothing. But a
 * daemon or a spare worker may never allocate. These calls show that it is there to stay. */
#include "hook/forward.h"
#include "tracker/tracker.h"

/* clang-format off */
#define CALLS_OF_A_LASTING_CHILD(X)                                                         \
    X(sleep) X(usleep) X(nanosleep) X(clock_nanosleep)                                      \
    X(pause) X(sigsuspend) X(sigwait) X(sigwaitinfo) X(sigtimedwait)                        \
    X(poll) X(ppoll) X(select) X(pselect) X(epoll_wait) X(epoll_pwait) X(accept) X(accept4) \
    X(wait) X(waitpid) X(waitid) X(wait3) X(wait4)                                          \
    X(setsid) X(chroot) /* after which the folder is out of reach */
/* clang-format on */

#define DEFINE_HOOK(function) DEFINE_FORWARDER(function, tracker_wake_child)

CALLS_OF_A_LASTING_CHILD(DEFINE_HOOK)
