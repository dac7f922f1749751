/* Sizes, times and counts as users write and read them, the same in every locale. Safe on any thread. */
#ifndef SNAPSHOT_QUANTITY_H
#define SNAPSHOT_QUANTITY_H

#include "base/error.h"

#include <stdint.h>

/* What a figure counts: bytes, nanoseconds, things, or for the last two millionths. */
enum quantity { QUANTITY_BYTES, QUANTITY_TIME, QUANTITY_COUNT, QUANTITY_NUMBER, QUANTITY_RATIO };

#define QUANTITY_ONE 1000000

/* Reads "64M", "1.5 GiB", "16.6ms" or "3", rounded down to a whole. K, M, G and T are powers of 1024. */
bool quantity_parse(enum quantity quantity, const char *text, int64_t *value, struct error *error);

struct quantity_text {
    char text[32];
};

/* With the unit that suits it: "300 B", "1.50 MiB", "16.60 ms", "3", "n/a". */
struct quantity_text quantity_text(enum quantity quantity, int64_t value);

/* The same with a "+" before a gain, and a bare "0". */
struct quantity_text quantity_change_text(enum quantity quantity, int64_t change);

/* With that many decimals, where only zero reads 0: "1.25", "<0.01", "-<0.01". `plus` goes before a gain. */
struct quantity_text decimal_text(double value, int decimals, const char *plus, const char *unit);

#endif
