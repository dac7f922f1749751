/* Selection without sorting. Safe on any thread. */
#ifndef SESSION_RANK_H
#define SESSION_RANK_H

#include <stddef.h>
#include <stdint.h>

/* The value that would have index `rank`, which is below `count`, if the largest came first. It takes linear time on
 * any input, and overwrites the values. */
int64_t rank_from_top(int64_t *values, size_t count, size_t rank);

#endif
