/* The parser of sizes, durations and numbers as users type them, the same in every locale. snapshot/format.h prints
 * them. Safe on any thread. */
#ifndef BASE_QUANTITY_H
#define BASE_QUANTITY_H

#include "base/error.h"

#include <stdint.h>

/* What a value counts: bytes, nanoseconds, things, or for the last two millionths. */
enum quantity { QUANTITY_BYTES, QUANTITY_TIME, QUANTITY_COUNT, QUANTITY_NUMBER, QUANTITY_RATIO };

#define QUANTITY_ONE 1000000

/* Reads "64M", "1.5 GiB", "16.6ms", "3" or "80%", rounded down. K, M, G and T are powers of 1024. A duration needs its
 * unit here: ns, us, ms, s, m, h or d, as in "500ms" and "1h30m", or else a clock's colons, as in "1:30:00". */
bool quantity_parse(enum quantity quantity, const char *text, int64_t *value, struct error *error);

/* A duration of up to a million seconds. A bare number counts in `bare_unit`, such as SECOND. */
bool quantity_parse_interval(const char *text, int64_t bare_unit, int64_t *interval);

/* A duration, bare seconds, or a percentage of `length`. It saturates at INT64_MAX. */
bool quantity_parse_offset(const char *text, int64_t length, int64_t *offset);

/* The name and the size of the largest unit that is no larger than `magnitude`, up to TiB and seconds. */
const char *quantity_unit(enum quantity quantity, int64_t magnitude, int64_t *factor);

#endif
