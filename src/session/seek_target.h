/* A moment to go to. */
#ifndef SESSION_SEEK_TARGET_H
#define SESSION_SEEK_TARGET_H

#include <stdbool.h>
#include <stdint.h>

struct seek_target {
    bool is_peak; /* the heap's */
    int64_t time; /* otherwise, the first moment that is no older; or else the last one, which may be the present */
};

#define SEEK_TO_PEAK ((struct seek_target){.is_peak = true})
#define SEEK_TO_END ((struct seek_target){.time = INT64_MAX})

#endif
