/* A demand for an asset as readers see it, whether it came from a segment, a recording or an event log. Text is safe
 * text (base/text.h), and times are nanoseconds since the epoch. Safe on any thread. */
#ifndef ASSETS_DEMAND_H
#define ASSETS_DEMAND_H

#include "base/error.h"
#include "snapshot/snapshot.h"
#include "wire/assets.h"

enum { DEMAND_MAX_EVENTS = 48, DEMAND_LIST_MAX_WARNINGS = 12 };

/* Recordings hold them in this order. */
enum demand_cost {
    COST_BYTES,
    COST_RESIDENT_BYTES,
    COST_QUEUE_TIME,
    COST_GAME_TIME,
    COST_RENDER_TIME,
    DEMAND_COST_COUNT
};

/* One stage: the work from `begin` to `end` that led to the state `to`. Its costs are UNAVAILABLE where not given. */
struct demand_event {
    uint8_t from, to;   /* llm_asset_state, below WIRE_STATE_COUNT */
    uint8_t outcome;    /* llm_outcome, never IMPLIED */
    bool is_fault;      /* the transition was not allowed, and the state stayed */
    bool is_shared;     /* a log's event for the artifact: other demands may list it too, and it may be a retry */
    const char *reason; /* "" for None; any text, since a log may know more reasons */
    int64_t begin, end; /* 0 <= begin <= end */
    union {
        struct {
            int64_t bytes, resident_bytes, queue_time, game_time, render_time;
        };
        int64_t costs[DEMAND_COST_COUNT];
    };
};

/* Recordings hold these flags. With no id, generation or world, a demand stands for an artifact that nothing asked for.
 */
enum demand_flag {
    DEMAND_HAS_ID = 1 << 0,
    DEMAND_HAS_GENERATION = 1 << 1,
    DEMAND_ON_SERVER = 1 << 2,   /* its world is a dedicated server's, so it has no render times */
    DEMAND_WAS_DROPPED = 1 << 3, /* for lack of room, so earlier events are missing */
    DEMAND_IS_LOGGED = 1 << 4,   /* only logs know of it */
    DEMAND_ALL_FLAGS = (1 << 5) - 1,
};

struct demand {
    uint64_t key; /* unique in its list, and the same in that source's later lists */
    const char *asset, *revision, *target, *world, *entity; /* "" where there is none */
    uint64_t id, generation;
    uint32_t flags;
    uint32_t faults; /* including faults that are not among the events */
    int64_t began;
    const char *held_for; /* a reason, or "" */

    /* A near miss: the logs have no build of this artifact, but built the asset as this revision and target. Or NULL.
     */
    const char *built_revision, *built_target;

    const struct demand_event *events; /* by their ends, earliest first */
    size_t event_count;

    /* demand_copy and demand_as_of derive the members below. */
    uint8_t state;
    uint8_t last_good; /* before any Failed, Cancelled or Stale, even if a fallback was presented afterwards */
    int64_t changed;   /* the end of the last event that is no fault, or `began` */
};

/* All the demands that a source keeps, in no order. */
struct demand_list {
    const struct demand *const *items;
    size_t count;
    uint64_t version;                             /* changes whenever the source's list does */
    int64_t dropped_finished, dropped_unfinished; /* for lack of room */
    const struct error *warnings;                 /* such as a log's bad lines */
    size_t warning_count;
};

/* A copy in one block, with its state derived; free it with free. It takes at most DEMAND_MAX_EVENTS events, in any
 * order. */
struct demand *demand_copy(const struct demand *demand);

/* The size of that block. */
size_t demand_size(const struct demand *demand);

/* A shallow copy without the events that ended after `time`. */
struct demand demand_as_of(const struct demand *demand, int64_t time);

static inline bool demand_is_finished(const struct demand *demand)
{
    return wire_state_is_final(demand->state);
}

static inline bool demand_is_asked(const struct demand *demand)
{
    return (demand->flags & (DEMAND_HAS_ID | DEMAND_HAS_GENERATION)) != 0 || *demand->world;
}

/* Nothing has asked for it, and a cooker or a patcher is done with it. */
static inline bool demand_is_idle_artifact(const struct demand *demand)
{
    return !demand_is_asked(demand) &&
           (demand->state == LLM_ASSET_ARTIFACT_VERIFIED || demand->state == LLM_ASSET_INSTALLED);
}

/* When the event before that index ended; for the first event, when the demand began. */
static inline int64_t demand_time_before(const struct demand *demand, size_t event)
{
    return event > 0 ? demand->events[event - 1].end : demand->began;
}

/* The last event that led to this state and is no fault, or NULL. */
const struct demand_event *demand_event_to(const struct demand *demand, llm_asset_state state);

/* The last event that led to Failed, Cancelled or Stale and that no retry has made good, or NULL. */
const struct demand_event *demand_setback(const struct demand *demand);

/* Every legal transition leads to a state of a higher rank. */
int asset_state_rank(uint32_t state);

#endif
