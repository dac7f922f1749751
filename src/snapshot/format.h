/* Figures as text, the same in every locale. UNAVAILABLE is "n/a", and only zero prints as zero. Safe on any thread. */
#ifndef SNAPSHOT_FORMAT_H
#define SNAPSHOT_FORMAT_H

#include <stdint.h>

struct value_text {
    char text[40];
};

/* UNIT_AUTO chooses for each figure, and appends the unit's letter: 300B, 9.38K, 142M. */
enum unit { UNIT_MIB, UNIT_KIB, UNIT_BYTES, UNIT_AUTO, UNIT_COUNT };

/* For a snapshot with `times_assumed`. It fits one row of a usual window. */
#define TIMES_ASSUMED_NOTICE "CSV rows with no times are taken to be 5 s apart; --interval changes that"

extern const char *const unit_names[UNIT_COUNT];

struct value_text format_size(int64_t bytes, enum unit unit);        /* 142.30, <0.01 */
struct value_text format_size_brief(int64_t bytes, enum unit unit);  /* 142.3, <0.1 */
struct value_text format_size_change(int64_t bytes, enum unit unit); /* +5.49, -<0.01 */
struct value_text format_size_in_words(double bytes);                /* 0.55 MiB, 12.00 KiB */
struct value_text format_mib(int64_t bytes);
struct value_text format_count(int64_t count);            /* 310,442 */
struct value_text format_percent(double fraction);        /* 34.5%, <0.1% */
struct value_text format_duration(int64_t time);          /* 0.4s, 12s, 5m03s, 10m, 3h12m, 2d04h */
struct value_text format_duration_in_words(int64_t time); /* 40 seconds, 10 minutes, 3 hours */
struct value_text format_interval(int64_t time);          /* in seconds, as it may be typed: 5, 0.25 */

#endif
