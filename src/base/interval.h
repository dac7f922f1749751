/* An interval as users write it, read the same way in every locale. */
#ifndef BASE_INTERVAL_H
#define BASE_INTERVAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Turns seconds such as "5", "0.25" or ".5" into nanoseconds. Refuses a sign, a unit, and more than 1,000,000. */
bool interval_parse(const char *text, size_t length, int64_t *interval);

#endif
