/* A time as the reports write it: 2026-12-25T08:00:00.000Z. Safe on any thread. */
#ifndef BASE_ISO_TIME_H
#define BASE_ISO_TIME_H

#include "base/clock.h"

#include <stdio.h>

enum { ISO_TIME_SIZE = 32 };

/* Takes nanoseconds since the epoch, rounds down, and returns `text`. */
static inline const char *iso_time(char text[ISO_TIME_SIZE], int64_t time)
{
    const int64_t fraction = (time % SECOND + SECOND) % SECOND;
    const time_t seconds = (time_t)(time / SECOND - (time % SECOND < 0));
    struct tm utc = {0};
    gmtime_r(&seconds, &utc);
    const size_t length = strftime(text, ISO_TIME_SIZE, "%Y-%m-%dT%H:%M:%S", &utc);
    snprintf(text + length, ISO_TIME_SIZE - length, ".%03dZ", (int)(fraction / MILLISECOND));
    return text;
}

#endif
