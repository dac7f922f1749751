#include "tracker/frames/tsc_clock.h"

#include "base/clock.h"
#include "tracker/modules/module.h"

#include <string.h>

enum {
    RATE_TOLERANCE = 1024, /* two rates agree within one in so many */
    READING_SHARE = 64,    /* a reading of the clock that takes over 1/64 of a run was interrupted */
};

#define RATING_INTERVAL MILLISECOND

static bool has_counter;

void tsc_clock_choose_source(void)
{
    char source[64];
    os_read_text("/sys/devices/system/clocksource/clocksource0/current_clocksource", source, sizeof source);
    const bool kernel_uses_it =
        strstr(source, "tsc") || strstr(source, "kvm-clock") || strstr(source, "arch_sys_counter");
    const struct module clock = module_around((const void *)clock_gettime);
    has_counter = kernel_uses_it && module_is_libc(&clock) && tsc_clock_ticks() != 0;
}

/* 0 if the counter is not one of at least a megahertz that runs forwards. */
static uint64_t rate_between(struct clock_reading earlier, struct clock_reading later)
{
    const int64_t ticks = (int64_t)(later.ticks - earlier.ticks), time = later.time - earlier.time;
    return ticks > time / 1000 ? (uint64_t)((double)time / (double)ticks * (double)(UINT64_C(1) << TSC_CLOCK_RATE_BITS))
                               : 0;
}

/* A suspend or a jump of the counter spoils one rate, which then agrees with neither of its neighbours. */
static void take_rate(struct tsc_clock *watch, struct clock_reading now)
{
    const uint64_t rate = rate_between(watch->rated, now);
    const uint64_t change = rate > watch->rate ? rate - watch->rate : watch->rate - rate;
    watch->full_run = change < rate / RATE_TOLERANCE ? ((uint64_t)TSC_CLOCK_RUN << TSC_CLOCK_RATE_BITS) / rate : 0;
    watch->rate = rate;
    watch->rated = now;
}

int64_t tsc_clock_start_at(struct tsc_clock *watch, uint64_t ticks_before, struct clock_reading now)
{
    if (now.time - watch->rated.time >= RATING_INTERVAL)
        take_rate(watch, now);
    watch->start = now;
    watch->run = now.ticks - ticks_before <= watch->full_run / READING_SHARE ? watch->full_run : 0;
    return tsc_clock_advance(watch, now.time);
}

int64_t tsc_clock_restart(struct tsc_clock *watch)
{
    if (!has_counter)
        return clock_now();
    const uint64_t ticks_before = tsc_clock_ticks();
    const int64_t time = clock_now();
    return tsc_clock_start_at(watch, ticks_before, (struct clock_reading){time, tsc_clock_ticks()});
}
