/* Calls that make what the tracker has cached about code and threads out of date. */
#include "hook/next.h"
#include "tracker/segment.h"
#include "tracker/sites.h"
#include "tracker/timing/lanes.h"
#include "tracker/tracker.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/prctl.h>

NEXT_DECLARE(dlclose);
NEXT_DECLARE(prctl);
NEXT_DECLARE(pthread_setname_np);

/* Unlike dlopen, it does not matter to dlclose who calls it. */
HOOK int dlclose(void *handle)
{
    const int result = NEXT(dlclose)(handle);
    if (tracker_has_started() && tracker_enter()) {
        sites_doubt_modules();
        threads_forget_settings();
        tracker_leave();
    }
    return result;
}

/* It takes no lock and starts nothing, as a child of fork or vfork may name itself just before its exec. */
static void after_renaming(void)
{
    lanes_renamings++;
    if (tracker_read_gate() == GATE_ON && segment_sets() & 1U << WIRE_SET_THREADS)
        threads_forget_settings();
}

HOOK int pthread_setname_np(pthread_t thread, const char *name)
{
    const int result = NEXT(pthread_setname_np)(thread, name);
    after_renaming();
    return result;
}

/* libc's own also takes four more words, whatever the option. */
HOOK int prctl(int option, ...)
{
    unsigned long words[4];
    va_list rest;
    va_start(rest, option);
    for (size_t i = 0; i < 4; i++)
        words[i] = va_arg(rest, unsigned long);
    va_end(rest);
    const int result = NEXT(prctl)(option, words[0], words[1], words[2], words[3]);
    if (option == PR_SET_NAME)
        after_renaming();
    return result;
}
