/* The end of a program image, by exit or by exec. */
#include "base/bounds.h"
#include "base/clock.h"
#include "tracker/brief_child.h"
#include "tracker/life.h"
#include "tracker/segment/folder.h"
#include "tracker/segment/ring_samples.h"
#include "tracker/segment/segment.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/* getrusage is far quicker, but its figure includes the program before an exec. */
static int64_t read_peak_rss(void)
{
    struct rusage usage;
    if ((life.is_child || tracker_is_fresh_child()) && os_call(SYS_getrusage, RUSAGE_SELF, (long)&usage) == 0)
        return (int64_t)usage.ru_maxrss << 10;
    SPARSE static char status[4096]; /* a signal handler may have little stack */
    os_read_text("/proc/thread-self/status", status, sizeof status);
    const char *line = strstr(status, "\nVmHWM:");
    return line ? strtoll(line + strlen("\nVmHWM:"), NULL, 10) << 10 : 0;
}

static void leave_peak_with_parent(void)
{
    _Atomic int64_t *highest = &segment.header->child_peak_rss;
    const int64_t peak = read_peak_rss();
    for (int64_t known = *highest; known < peak && !atomic_compare_exchange_weak(highest, &known, peak);) {
    }
}

void tracker_count_untracked_programs(int change)
{
    if (change != 0 && life.identity.run != 0 && tracker_has_started() && !life.gave_up && segment.header)
        segment.header->untracked_programs += change;
}

static void await_scan(void)
{
    _Atomic uint32_t *scan = &segment.header->exit_scan;
    *scan = WIRE_EXIT_SCAN_AWAITED;
    for (int64_t nap = MILLISECOND / 4; *scan == WIRE_EXIT_SCAN_AWAITED && folder_run_collects(life.identity.run);
         nap = smaller(2 * nap, 16 * MILLISECOND))
        os_wait(scan, WIRE_EXIT_SCAN_AWAITED, nap);
}

void tracker_retire(enum wire_state state)
{
    const bool is_scanned = state == WIRE_EXITING && life_setup.environment.scans_at_exit;
    if (tracker_read_state() == TRACKER_BRIEF && (is_scanned || brief_child_has_grown(read_peak_rss())))
        tracker_wake_child();
    if (state == WIRE_EXITING && life.identity.run != 0 && tracker_is_fresh_child() && !life.gave_up)
        leave_peak_with_parent();
    if (!life.gave_up)
        brief_child_note_end();
    if (!segment_is_mine())
        return;
    segment.header->final_peak_rss = read_peak_rss();
    ring_samples_read_rss();
    if (is_scanned)
        await_scan();
    segment_retire(state);
}

void tracker_resume(void)
{
    const int saved = errno;
    if (segment_is_mine() && segment_resume() && threads_active() > 1)
        losses_add_blind_spot(WIRE_BLIND_RECOPIED);
    errno = saved;
}
