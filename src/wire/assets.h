/* The sections of the segment that hold demands and worlds. The rules of layout.h apply. States, outcomes, reasons and
 * kinds are those of <llm/asset.h>, and a name is an id in LABELS unless it says otherwise. */
#ifndef WIRE_ASSETS_H
#define WIRE_ASSETS_H

#include <assert.h>
#include <llm/asset.h>
#include <stdatomic.h>

enum {
    WIRE_MAX_DEMANDS = 1 << 15,
    WIRE_KEPT_FINISHED = 1 << 12, /* beyond that many, a new demand takes the place of the one that finished first */
    WIRE_DEMAND_EVENTS = 13,
    WIRE_DEMAND_FAULTS = 2, /* so the longest legal life always fits */
    WIRE_MAX_WORLDS = 64,   /* with world 0 */
    WIRE_KEPT_REBUILDS = 4,
    WIRE_STATE_COUNT = LLM_ASSET_FALLBACK + 1,
};

/* Whether a demand may go straight from one state to the other. */
static inline bool wire_transition_is_legal(uint32_t from, uint32_t to)
{
    switch (to) {
    case LLM_ASSET_MATERIALIZED_LOGIC:
    case LLM_ASSET_CANCELLED:
        return from == LLM_ASSET_RESIDENT;
    case LLM_ASSET_FAILED:
        return from >= LLM_ASSET_SOURCE_VALIDATED && from <= LLM_ASSET_INSTALLED;
    case LLM_ASSET_STALE:
        return from == LLM_ASSET_MATERIALIZED;
    case LLM_ASSET_FALLBACK:
        return from == LLM_ASSET_FAILED || from == LLM_ASSET_STALE;
    case LLM_ASSET_PRESENTATION_READY:
        return from == LLM_ASSET_MATERIALIZED || from == LLM_ASSET_FALLBACK;
    default:
        return to != LLM_ASSET_NONE && to <= LLM_ASSET_FIRST_PRESENTED &&
               (from == to - 1 || (from == LLM_ASSET_NONE && to <= LLM_ASSET_RESIDENT));
    }
}

static inline bool wire_state_is_final(uint32_t state)
{
    return state == LLM_ASSET_FIRST_PRESENTED || state == LLM_ASSET_MATERIALIZED_LOGIC || state == LLM_ASSET_CANCELLED;
}

static inline llm_outcome wire_outcome_of(uint32_t to)
{
    return to == LLM_ASSET_FAILED      ? LLM_OUTCOME_FAILED
           : to == LLM_ASSET_CANCELLED ? LLM_OUTCOME_CANCELLED
           : to == LLM_ASSET_STALE     ? LLM_OUTCOME_STALE
           : to == LLM_ASSET_FALLBACK  ? LLM_OUTCOME_FALLBACK
                                       : LLM_OUTCOME_SUCCESS;
}

/* A cost of 0 was not given. */
struct wire_asset_event {
    uint8_t from, to, outcome;
    uint8_t is_fault; /* it was not legal, or `from` was not the demand's state; that state then stayed */
    uint16_t reason, spare;
    int64_t begin, end;
    int64_t bytes, resident_bytes;
    int64_t queue_time, game_time, render_time;
};

/* Slots are in no order. When all are taken, a new demand replaces one that has finished; failing that one that is
 * Failed or Stale; and only then the one that has been silent for longest. A copy of a slot is good if `version` was
 * even, and the same before and after it. */
struct wire_demand {
    _Atomic uint32_t version;
    uint32_t asset; /* an id in the set Assets */
    uint32_t revision, target;
    uint32_t world;
    uint8_t state, event_count;
    uint16_t held_for; /* the reason of llm_demand_hold or of a pending commit, since the last event */
    uint64_t serial;   /* unique in the process, from 1 */
    uint64_t id, generation, entity;
    int64_t began;
    uint32_t faults;     /* with those that are not among the events */
    uint8_t was_dropped; /* it had lost its slot, and its earlier events with it */
    uint8_t spare[27];
    struct wire_asset_event events[WIRE_DEMAND_EVENTS];
};

/* What a WIRE_RECORD_WORLD tells: its body is three varints, the world, this, and a value. The first are those of
 * llm_world_figure. */
enum wire_world_event {
    WIRE_WORLD_FIGURE_COUNT = LLM_WORLD_GPU_TIME + 1,
    WIRE_WORLD_STEADY_FRAME = 32, /* its length */
    WIRE_WORLD_STREAMING_FRAME,
    WIRE_WORLD_STREAMED_IN, /* the bytes */
    WIRE_WORLD_STREAMED_OUT,
    WIRE_WORLD_REENTERED,       /* beside STREAMED_IN, within WIRE_QUICK_REENTRY of leaving: the time away */
    WIRE_WORLD_PRELOADED,       /* 1 if it succeeded, or 0 */
    WIRE_WORLD_LOGICALLY_READY, /* from a demand's beginning to Materialized or MaterializedLogic */
    WIRE_WORLD_FIRST_PRESENTED, /* likewise */
    WIRE_WORLD_RELIEVED,        /* from memory pressure to the next release */
    WIRE_WORLD_REBUILT,         /* the sum of its stages */
};

#define WIRE_QUICK_REENTRY INT64_C(5000000000)
#define WIRE_DEFAULT_FRAME_BUDGET INT64_C(16666667)

/* What stands now. The first are the latest reports of each llm_world_figure. */
enum wire_world_level {
    WIRE_LEVEL_OBJECTS = 16,
    WIRE_LEVEL_PRELOADS,       /* that are pending */
    WIRE_LEVEL_PRESSURE,       /* since when it has had no release; 0 for none */
    WIRE_LEVEL_RELIEF,         /* the latest WIRE_WORLD_RELIEVED */
    WIRE_LEVEL_FRAME,          /* the latest frame's length */
    WIRE_LEVEL_RESOURCES = 24, /* plus an llm_resource_kind: how many */
    WIRE_LEVEL_RESOURCE_BYTES = 32,
    WIRE_LEVEL_COUNT = 40,
};

struct wire_level {
    _Atomic int64_t value;
    _Atomic int64_t time; /* of the last change; 0 if the program has never fed it, so it is unavailable */
};

struct wire_rebuild {
    int64_t time;
    uint64_t size;
    uint32_t trigger, reason, fallback;
    uint32_t stage_count;
    uint32_t stage_names[LLM_REBUILD_STAGES];
    int64_t stage_times[LLM_REBUILD_STAGES];
};

/* World 0 stands for all, and has only resources: one that several worlds use is charged to each, and here once. */
struct wire_world {
    uint32_t name, flags;
    int64_t began; /* when it was registered, or the segment made */
    struct wire_level levels[WIRE_LEVEL_COUNT];
    _Atomic uint64_t rebuild_steps; /* twice the rebuilds so far, plus one while the next is being written */
    struct wire_rebuild rebuilds[WIRE_KEPT_REBUILDS]; /* rebuild n, from 0, lies at n % WIRE_KEPT_REBUILDS */
};

static_assert(sizeof(struct wire_asset_event) == 64 && sizeof(struct wire_demand) == 928, "wire size");
static_assert(sizeof(struct wire_rebuild) == 128 && sizeof(struct wire_world) == 1176, "wire size");

#endif
