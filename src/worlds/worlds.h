/* What is known of a process's worlds: each one's levels and recent events. Times are nanoseconds since the epoch, and
 * texts are safe. One thread at a time. */
#ifndef WORLDS_WORLDS_H
#define WORLDS_WORLDS_H

#include "wire/assets.h"
#include "worlds/time_series.h"

/* The first are the reports of each llm_world_figure. The values are those of enum wire_world_event. */
enum world_series {
    SERIES_FRAMES = WIRE_WORLD_FIGURE_COUNT,
    SERIES_STREAMED_IN,
    SERIES_STREAMED_OUT,
    SERIES_REENTERED,
    SERIES_PRELOADED,
    SERIES_LOGICALLY_READY,
    SERIES_FIRST_PRESENTED,
    SERIES_RELIEVED,
    SERIES_REBUILT,
    SERIES_COUNT,
};

struct world_level {
    int64_t value;
    int64_t time; /* of its last change; UNAVAILABLE if it was never fed */
};

struct world_rebuild {
    int64_t number; /* from 1 */
    int64_t time, size;
    const char *trigger, *reason, *fallback;
    size_t stage_count;
    struct {
        const char *name;
        int64_t time;
    } stages[LLM_REBUILD_STAGES];
};

struct world {
    const char *name; /* unique; NULL for a damaged world */
    bool is_server;
    int64_t began;
    struct world_level levels[WIRE_LEVEL_COUNT];
    struct world_rebuild rebuilds[WIRE_KEPT_REBUILDS]; /* the newest first */
    size_t rebuild_count;
    struct time_series series[SERIES_COUNT];
};

struct worlds {
    struct world *items; /* by id, so the first stands for all */
    size_t count, capacity;
    int64_t newest;     /* the time of the last event */
    int64_t lost_until; /* events up to this time may be missing; 0 if none is */
    struct time_series heap, resident;
};

#endif
