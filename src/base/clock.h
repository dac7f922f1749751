/* Time, in signed nanoseconds. Safe on any thread and in a signal handler. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

static inline int64_t clock_read(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

/* Since boot. It never steps, runs on through a suspend, and is the same in every process. */
static inline int64_t clock_now(void)
{
    return clock_read(CLOCK_BOOTTIME);
}

/* Since the epoch. */
static inline int64_t clock_wall(void)
{
    return clock_read(CLOCK_REALTIME);
}

/* A signal may cut it short. */
static inline void clock_sleep(int64_t length)
{
    nanosleep(&(const struct timespec){.tv_sec = (time_t)(length / SECOND), .tv_nsec = (long)(length % SECOND)}, NULL);
}

#endif
