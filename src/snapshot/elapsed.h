/* A stretch of a capture's time as users write it, the same in every locale. Safe on any thread. */
#ifndef SNAPSHOT_ELAPSED_H
#define SNAPSHOT_ELAPSED_H

#include <stdbool.h>
#include <stdint.h>

/* Reads 90, 1.5s, 1h30m, 1:30:00 or, of the capture's `length`, 25%. Both are in nanoseconds. */
bool elapsed_parse(const char *text, int64_t length, double *span);

/* Reads digits with a decimal point or none, and moves past them. */
bool elapsed_take_decimal(const char **text, double *number);

#endif
