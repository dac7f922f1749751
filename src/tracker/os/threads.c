#include "tracker/os/threads.h"

#include "tracker/os/os.h"

#include <sys/syscall.h>

/* musl comes without <linux/membarrier.h>. */
enum { PRIVATE_EXPEDITED = 1 << 3, REGISTER_PRIVATE_EXPEDITED = 1 << 4 };

/* A forked child inherits the registration. */
static bool registered;

void os_prepare_fence(void)
{
    registered = os_call(SYS_membarrier, REGISTER_PRIVATE_EXPEDITED) == 0;
}

bool os_can_fence_all_threads(void)
{
    return os_is_single_threaded() ||
           (registered && seccomp_allows((const long[SECCOMP_CALL_WORDS]){SYS_membarrier, PRIVATE_EXPEDITED}));
}

bool os_fence_all_threads(void)
{
    return os_is_single_threaded() || (registered && os_call(SYS_membarrier, PRIVATE_EXPEDITED) == 0);
}
