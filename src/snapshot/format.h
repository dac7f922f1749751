/* Sizes, times and counts as text. UNAVAILABLE is "n/a", and only zero prints as zero. llmtop never sets LC_NUMERIC, so
 * the text is the same in every locale. base/quantity.h is the parser. Safe on any thread. */
#ifndef SNAPSHOT_FORMAT_H
#define SNAPSHOT_FORMAT_H

#include "base/quantity.h"

struct value_text {
    char text[48];
};

/* UNIT_AUTO chooses for each value, and appends the unit's letter: 300B, 9.38K, 142M. */
enum unit { UNIT_MIB, UNIT_KIB, UNIT_BYTES, UNIT_AUTO, UNIT_COUNT };

/* For a snapshot with `times_assumed`. It fits one row of a usual window. */
#define TIMES_ASSUMED_NOTICE "CSV rows with no times are taken to be 5 s apart; --interval changes that"

extern const char *const unit_names[UNIT_COUNT];

struct value_text format_size(int64_t bytes, enum unit unit);        /* 142.30, <0.01 */
struct value_text format_size_brief(int64_t bytes, enum unit unit);  /* 142.3, <0.1 */
struct value_text format_size_change(int64_t bytes, enum unit unit); /* +5.49, -<0.01 */
struct value_text format_size_in_words(double bytes);                /* 0.55 MiB, 12.0 KiB */
struct value_text format_bytes(double bytes, const char *suffix);    /* 300 B, 1.50 MiB/s */
struct value_text format_mib(int64_t bytes);                         /* 142.30, <0.01, 0 */
struct value_text format_mib_fixed(int64_t bytes);                   /* 142.30, 0.00: always a number, for scripts */

struct value_text format_count(int64_t count);                                  /* 310,442 */
struct value_text format_percent(double fraction);                              /* 34.5%, <0.1% */
struct value_text format_decimal(double value, int decimals, const char *unit); /* 1.25/s, <0.01, 1.2e+18 */

/* All times are in nanoseconds. */
struct value_text format_time(double time);               /* 16.67 ms, 12.3 s, 1.5 h */
struct value_text format_time_in_words(int64_t time);     /* 0.04 ms, 4.2 ms, 412 ms, 12.3 s */
struct value_text format_time_of_day(double time);        /* 08:00:00.250, local, from the time since the epoch */
struct value_text format_duration(int64_t time);          /* 0.4s, 12s, 5m03s, 10m, 3h12m, 2d04h */
struct value_text format_duration_in_words(int64_t time); /* 40 seconds, 10 minutes, 3 hours */
struct value_text format_interval(int64_t time);          /* exact seconds, with no unit: 5, 0.25 */
struct value_text format_milliseconds(int64_t time);      /* exact milliseconds, with no unit: 60, 16.7 */

struct value_text format_quantity(enum quantity quantity, int64_t value);         /* 300 B, 1.50 MiB, 16.60 ms, 3 */
struct value_text format_quantity_change(enum quantity quantity, int64_t change); /* +1.50 MiB, 0 */

#endif
