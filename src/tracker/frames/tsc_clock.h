/* clock_now() for one thread, at less than half the price. For a tenth of a millisecond after each reading of the
 * system's clock, the time is worked out from the processor's counter, whose rate is measured again and again against
 * that clock.
 *
 * Invariants: it never goes back, and it never runs more than TSC_CLOCK_RUN past a reading of the system's clock. So a
 * counter that jumps, stops or differs between processors does little harm, and not for long. */
#ifndef TRACKER_FRAMES_TSC_CLOCK_H
#define TRACKER_FRAMES_TSC_CLOCK_H

#include "tracker/os/os.h"

#define TSC_CLOCK_RUN INT64_C(100000)

enum { TSC_CLOCK_RATE_BITS = 32 };

/* The clock and the counter at one moment. */
struct clock_reading {
    int64_t time;
    uint64_t ticks;
};

/* Zeroed, it knows no rate, and reads the clock each time. */
struct tsc_clock {
    struct clock_reading start;
    uint64_t run;  /* the ticks from the start for which it goes by the counter */
    uint64_t rate; /* nanoseconds for a tick, with TSC_CLOCK_RATE_BITS after the point */
    int64_t latest;
    struct clock_reading rated;
    uint64_t full_run; /* 0 unless the last two rates agreed */
};

/* Before the first reading. The counter is used only if the kernel keeps its own time by it, so that it may be read,
 * and if the program has not put another clock_gettime in the place of libc's. */
void tsc_clock_choose_source(void);

ALWAYS_INLINE uint64_t tsc_clock_ticks(void)
{
    uint64_t ticks = 0;
#if defined(__x86_64__)
    ticks = __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#endif
    return ticks;
}

ALWAYS_INLINE int64_t tsc_clock_advance(struct tsc_clock *watch, int64_t time)
{
    return watch->latest = time > watch->latest ? time : watch->latest;
}

/* False if the run is over. */
ALWAYS_INLINE bool tsc_clock_time_at(struct tsc_clock *watch, uint64_t ticks, int64_t *time)
{
    const uint64_t passed = ticks - watch->start.ticks;
    if (UNLIKELY(passed >= watch->run))
        return false;
    *time = tsc_clock_advance(watch, watch->start.time + (int64_t)(passed * watch->rate >> TSC_CLOCK_RATE_BITS));
    return true;
}

/* The clock was read between `ticks_before` and `now.ticks`. Returns the time. */
int64_t tsc_clock_start_at(struct tsc_clock *watch, uint64_t ticks_before, struct clock_reading now);

/* Reads the clock itself. */
int64_t tsc_clock_restart(struct tsc_clock *watch);

ALWAYS_INLINE int64_t tsc_clock_read(struct tsc_clock *watch)
{
    int64_t time;
    return LIKELY(watch->run != 0 && tsc_clock_time_at(watch, tsc_clock_ticks(), &time)) ? time
                                                                                         : tsc_clock_restart(watch);
}

#endif
