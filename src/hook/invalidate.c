/* Calls that make what the tracker has cached about code and threads out of date. */
#include "hook/invalidate.h"

#include "hook/real.h"
#include "tracker/frames/tracks.h"
#include "tracker/segment/segment.h"
#include "tracker/tracker.h"
#include "tracker/unwind/sites.h"

#include <dlfcn.h>
#include <pthread.h>

REAL_DECLARE(dlclose);
REAL_DECLARE(pthread_setname_np);

/* Unlike dlopen, it does not matter to dlclose who calls it. */
HOOK int dlclose(void *handle)
{
    const int result = REAL(dlclose)(handle);
    if (tracker_has_started() && tracker_enter()) {
        sites_invalidate_modules();
        threads_forget_settings();
        tracker_leave();
    }
    return result;
}

/* It takes no lock and starts nothing, as a child of fork or vfork may name itself just before its exec. */
void invalidate_thread_names(void)
{
    tracks_renamings++;
    if (tracker_read_state() == TRACKER_ON && segment_sets() & 1U << WIRE_SET_THREADS)
        threads_forget_settings();
}

HOOK int pthread_setname_np(pthread_t thread, const char *name)
{
    const int result = REAL(pthread_setname_np)(thread, name);
    invalidate_thread_names();
    return result;
}
