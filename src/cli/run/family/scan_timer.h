/* When a run scans the folder of segments. Main thread only. */
#ifndef CLI_RUN_FAMILY_SCAN_TIMER_H
#define CLI_RUN_FAMILY_SCAN_TIMER_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Its times are on clock_now(). */
struct scan_timer {
    bool relaxed;
    const char *folder;
    const char *guest_folder; /* may be set after scan_timer_begin */
    int64_t began;
    int64_t due; /* of the next look */

    /* A relaxed timer scans at a look only if the folder has changed or the rest is over. */
    struct timespec folder_time, guest_folder_time;
    int64_t looked, changed_after, rest_ends;
};

/* `relaxed` suits a run in which nothing waits for news of a process. `folder` must outlast the timer. */
void scan_timer_begin(struct scan_timer *scan_timer, const char *folder, bool relaxed);

/* Takes a look if one is due, and returns whether it calls for a scan. */
bool scan_timer_wants_scan(struct scan_timer *scan_timer, int64_t now);

/* After any scan, wanted or not. `cost` is its CPU time. */
void scan_timer_note_scan(struct scan_timer *scan_timer, int64_t now, int64_t cost);

#endif
