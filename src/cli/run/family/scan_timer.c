#include "cli/run/family/scan_timer.h"

#include "base/bounds.h"
#include "base/clock.h"

#include <sys/stat.h>

#define FIRST_LOOK MILLISECOND
#define FIRST_RELAXED_LOOK (20 * MILLISECOND) /* a shorter program is left in peace */
#define LOOK_PERIOD (100 * MILLISECOND)
#define LONGEST_LOOK_PERIOD (500 * MILLISECOND)
enum { SCAN_SHARE = 25 }; /* in a crowded folder, scanning takes one part in so many of a processor */

/* The folder's time tells of a new process, but not of an end, of growth, or of a second change within one tick of the
 * kernel's clock. So a still folder is scanned too, after a rest that grows with the time it has been still. */
#define LONGEST_REST SECOND
enum { REST_PER_STILLNESS = 3 };

void scan_timer_begin(struct scan_timer *scan_timer, const char *folder, bool relaxed)
{
    const int64_t now = clock_now();
    *scan_timer = (struct scan_timer){.relaxed = relaxed,
                                      .folder = folder,
                                      .began = now,
                                      .due = now + (relaxed ? FIRST_RELAXED_LOOK : FIRST_LOOK),
                                      .looked = now};
}

/* If the folder cannot be looked at, the scan will tell why. */
static bool has_changed(const char *folder, struct timespec *time)
{
    struct stat status;
    if (stat(folder, &status) != 0)
        return true;
    const struct timespec before = *time;
    *time = status.st_mtim;
    return before.tv_sec != status.st_mtim.tv_sec || before.tv_nsec != status.st_mtim.tv_nsec;
}

bool scan_timer_wants_scan(struct scan_timer *scan_timer, int64_t now)
{
    if (now < scan_timer->due)
        return false;
    if (!scan_timer->relaxed)
        return true;
    bool changed = has_changed(scan_timer->folder, &scan_timer->folder_time);
    if (scan_timer->guest_folder)
        changed |= has_changed(scan_timer->guest_folder, &scan_timer->guest_folder_time);
    if (changed)
        scan_timer->changed_after = scan_timer->looked;
    scan_timer->looked = now;
    scan_timer->due = now + LOOK_PERIOD;
    return changed || now >= scan_timer->rest_ends;
}

/* Unless the timer is relaxed, looks come quickly at first, so that even a short program is seen alive. */
static int64_t look_period(const struct scan_timer *scan_timer, int64_t age, int64_t cost)
{
    if (!scan_timer->relaxed && age < LOOK_PERIOD)
        return age / 2 + FIRST_LOOK;
    return smaller(larger(cost * SCAN_SHARE, LOOK_PERIOD), LONGEST_LOOK_PERIOD);
}

void scan_timer_note_scan(struct scan_timer *scan_timer, int64_t now, int64_t cost)
{
    scan_timer->due = now + look_period(scan_timer, now - scan_timer->began, cost);
    scan_timer->rest_ends = now + smaller(REST_PER_STILLNESS * (now - scan_timer->changed_after), LONGEST_REST);
}
