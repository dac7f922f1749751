/* A signal handler that jumps may leave a hook for good. */
#include "hook/forward.h"
#include "tracker/tracker.h"

static void before_jump(void)
{
    if (UNLIKELY(self.busy))
        tracker_abandon_call();
}

DEFINE_FORWARDER(longjmp, before_jump())
DEFINE_FORWARDER(_longjmp, before_jump())
DEFINE_FORWARDER(siglongjmp, before_jump())
#ifdef __GLIBC__
DEFINE_FORWARDER(__longjmp_chk, before_jump())
#endif
