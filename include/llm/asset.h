/* The life of an asset, from its build to its first pixel, and a snapshot of each world. llmtop's `why ASSET` answers
 * with a demand's last good state, and `stat world` shows the snapshots.
 *
 * The rules of <llm/llm.h> hold here too. Times are nanoseconds, and moments are on the clock of llm_now. In a struct
 * that you fill, zero everything that you leave out. */
#ifndef LLM_ASSET_H
#define LLM_ASSET_H

#include <llm/llm.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each good state leads to the next. A demand may begin at any of them up to Resident. */
typedef uint32_t llm_asset_state;
enum {
    LLM_ASSET_NONE,
    LLM_ASSET_SOURCE_VALIDATED,
    LLM_ASSET_ARTIFACT_BUILT,
    LLM_ASSET_ARTIFACT_VERIFIED,
    LLM_ASSET_ACQUIRED,
    LLM_ASSET_INSTALLED,
    LLM_ASSET_RESIDENT,
    LLM_ASSET_MATERIALIZED,
    LLM_ASSET_PRESENTATION_READY,
    LLM_ASSET_FIRST_PRESENTED,
    LLM_ASSET_MATERIALIZED_LOGIC, /* from Resident, where a dedicated server ends */
    LLM_ASSET_FAILED,             /* from the first five */
    LLM_ASSET_CANCELLED,          /* from Resident */
    LLM_ASSET_STALE,              /* from Materialized */
    LLM_ASSET_FALLBACK            /* from Failed or Stale, and on to PresentationReady */
};

typedef uint32_t llm_outcome;
enum {
    LLM_OUTCOME_IMPLIED, /* by the state that is reached */
    LLM_OUTCOME_SUCCESS,
    LLM_OUTCOME_FALLBACK,
    LLM_OUTCOME_CANCELLED,
    LLM_OUTCOME_STALE,
    LLM_OUTCOME_FAILED
};

/* Version 1 of the reasons. A later version only appends. */
#define LLM_REASONS_VERSION 1
typedef uint32_t llm_reason;
enum {
    LLM_REASON_NONE,
    LLM_REASON_OTHER,
    LLM_REASON_SOURCE_INVALID,
    LLM_REASON_BUILD_FAILED,
    LLM_REASON_TARGET_MISMATCH,
    LLM_REASON_VARIANT_MISSING,
    LLM_REASON_DEPENDENCY_MISSING,
    LLM_REASON_NOT_FOUND,
    LLM_REASON_DOWNLOAD_FAILED,
    LLM_REASON_TIMEOUT,
    LLM_REASON_CHECKSUM_MISMATCH,
    LLM_REASON_DISK_FULL,
    LLM_REASON_INSTALL_INCOMPLETE,
    LLM_REASON_OVER_BUDGET,
    LLM_REASON_OUT_OF_MEMORY,
    LLM_REASON_EVICTED,
    LLM_REASON_NO_LONGER_NEEDED,
    LLM_REASON_GENERATION_MISMATCH,
    LLM_REASON_ARTIFACTS_PENDING,
    LLM_REASON_DEPENDENCIES_PENDING,
    LLM_REASON_ENTITY_PENDING,
    LLM_REASON_CULLED,
    LLM_REASON_HIDDEN
};

/* 0 is no world. */
typedef uint32_t llm_world;

typedef struct llm_demand_info {
    const char *asset, *revision, *target; /* copied; the last two may be NULL */
    llm_world world;
    uint64_t id; /* 0 to have one chosen */
    uint64_t generation;
    uint64_t entity; /* 0 for none */
    uint64_t spare[4];
} llm_demand_info;

/* One demand for an asset. It never changes, and may be copied to any thread. A zeroed one is none. */
typedef struct llm_demand {
    uint64_t opaque[10];
} llm_demand;

/* Only `to` is needed. A cost of 0 is shown as unavailable. */
typedef struct llm_asset_event {
    llm_asset_state from; /* by default, the demand's present state */
    llm_asset_state to;
    llm_outcome outcome;
    llm_reason reason;
    int64_t begin, end; /* by default, from the demand's last event until now */
    int64_t bytes;
    int64_t queue_time, game_time, render_time;
    int64_t resident_bytes; /* the change in residency */
    uint64_t spare[4];
} llm_asset_event;

/* What a presentation waits for. */
typedef uint32_t llm_ready;
#define LLM_READY_ARTIFACTS ((llm_ready)1)
#define LLM_READY_DEPENDENCIES ((llm_ready)2)
#define LLM_READY_ENTITY ((llm_ready)4)
#define LLM_READY_ALL ((llm_ready)7)

typedef uint32_t llm_commit;
enum { LLM_COMMIT_PENDING, LLM_COMMIT_READY, LLM_COMMIT_STALE };

typedef uint32_t llm_world_flags;
#define LLM_WORLD_DEDICATED_SERVER ((llm_world_flags)1) /* it draws nothing, so its render figures are unavailable */

/* Figures that only the engine knows. Report each whenever it is measured, such as once a frame. */
typedef uint32_t llm_world_figure;
enum {
    LLM_WORLD_FRAME_BUDGET, /* a time; a sixtieth of a second until it is reported */
    LLM_WORLD_CANDIDATES,   /* objects that could be streamed in */
    LLM_WORLD_DISTANT_PROXIES,
    LLM_WORLD_LOD_SWITCHES, /* since the last report */
    LLM_WORLD_DRAW_CALLS,
    LLM_WORLD_PRIMITIVES,
    LLM_WORLD_GPU_TIME
};

typedef uint32_t llm_resource_kind;
enum { LLM_RESOURCE_MESH, LLM_RESOURCE_MATERIAL, LLM_RESOURCE_TEXTURE };

/* A rebuild of proxies, batches or the like. Its texts are copied and kept, so choose them from a small set. */
#define LLM_REBUILD_STAGES 8
typedef struct llm_rebuild {
    const char *trigger, *reason;
    uint64_t size; /* in the engine's own unit, such as instances */
    struct {
        const char *name; /* NULL ends the list */
        int64_t duration;
    } stages[LLM_REBUILD_STAGES];
    const char *fallback; /* what was shown in its place, or NULL */
    uint64_t spare[4];
} llm_rebuild;

LLM_NOTHING_ llm_commit llm_commit_of_(llm_demand demand, uint64_t generation, llm_ready ready)
{
    return demand.opaque[0] != generation             ? LLM_COMMIT_STALE
           : (ready & LLM_READY_ALL) != LLM_READY_ALL ? LLM_COMMIT_PENDING
                                                      : LLM_COMMIT_READY;
}

#if LLM_ENABLED

#pragma GCC visibility push(default)

int64_t llm_now(void);

llm_demand llm_demand_begin(const llm_demand_info *info);

/* A transition that is not allowed is kept as a fault, and leaves the demand's state as it was. */
void llm_demand_record(llm_demand demand, const llm_asset_event *event);
void llm_demand_advance(llm_demand demand, llm_asset_state to, llm_reason reason);

/* Says why a demand stays where it is, such as LLM_REASON_CULLED, until its next event. */
void llm_demand_hold(llm_demand demand, llm_reason reason);

/* Decides whether a demand may be presented, and records that. `generation` is the one that is current now. The answer
 * is the same with the tracker off or compiled out, so the engine can act on it. */
llm_commit llm_demand_commit(llm_demand demand, uint64_t generation, llm_ready ready);

/* As llm_enter_asset, for the demand's asset. */
llm_scope llm_enter_demand(llm_demand demand);

/* The same name gives the same world, with the flags of the first call. */
llm_world llm_world_register(const char *name, llm_world_flags flags);

/* A frame of this world has just ended. `streaming` says that it loaded or unloaded something. */
void llm_world_frame(llm_world world, int64_t duration, bool streaming);
void llm_world_report(llm_world world, llm_world_figure figure, int64_t value);
void llm_world_rebuild(llm_world world, const llm_rebuild *rebuild);

/* `object` is any number that is unique in its world. */
void llm_world_stream_in(llm_world world, uint64_t object, uint64_t bytes);
void llm_world_stream_out(llm_world world, uint64_t object);
void llm_world_preload_begin(llm_world world);
void llm_world_preload_end(llm_world world, bool succeeded);

/* Call these for each user of a resource: it is charged once, from its first user to its last. `resource` is any number
 * that is unique in its kind, and the same in every world. */
void llm_world_retain(llm_world world, llm_resource_kind kind, uint64_t resource, uint64_t bytes);
void llm_world_release(llm_world world, llm_resource_kind kind, uint64_t resource);

/* Memory is short. The time until this world next lets go of a resource is measured. */
void llm_world_pressure(llm_world world);

#pragma GCC visibility pop

#define LLM_SCOPE_DEMAND(demand) LLM_HOLD_(__COUNTER__, llm_enter_demand(demand))

#else /* compiled out */

#define LLM_SCOPE_DEMAND(demand) LLM_IGNORE_(demand)

/* clang-format off */
LLM_NOTHING_ int64_t llm_now(void) { return 0; }
LLM_NOTHING_ llm_demand llm_demand_begin(const llm_demand_info *info)
{ llm_demand demand = {{info ? info->generation : 0}}; return demand; }
LLM_NOTHING_ void llm_demand_record(LLM_UNUSED_ llm_demand demand, LLM_UNUSED_ const llm_asset_event *event) {}
LLM_NOTHING_ void llm_demand_advance(LLM_UNUSED_ llm_demand demand, LLM_UNUSED_ llm_asset_state to,
                                     LLM_UNUSED_ llm_reason reason) {}
LLM_NOTHING_ void llm_demand_hold(LLM_UNUSED_ llm_demand demand, LLM_UNUSED_ llm_reason reason) {}
LLM_NOTHING_ llm_commit llm_demand_commit(llm_demand demand, uint64_t generation, llm_ready ready)
{ return llm_commit_of_(demand, generation, ready); }
LLM_NOTHING_ llm_scope llm_enter_demand(LLM_UNUSED_ llm_demand demand) { return llm_enter(0); }
LLM_NOTHING_ llm_world llm_world_register(LLM_UNUSED_ const char *name, LLM_UNUSED_ llm_world_flags flags) { return 0; }
LLM_NOTHING_ void llm_world_frame(LLM_UNUSED_ llm_world world, LLM_UNUSED_ int64_t duration,
                                  LLM_UNUSED_ bool streaming) {}
LLM_NOTHING_ void llm_world_report(LLM_UNUSED_ llm_world world, LLM_UNUSED_ llm_world_figure figure,
                                   LLM_UNUSED_ int64_t value) {}
LLM_NOTHING_ void llm_world_rebuild(LLM_UNUSED_ llm_world world, LLM_UNUSED_ const llm_rebuild *rebuild) {}
LLM_NOTHING_ void llm_world_stream_in(LLM_UNUSED_ llm_world world, LLM_UNUSED_ uint64_t object,
                                      LLM_UNUSED_ uint64_t bytes) {}
LLM_NOTHING_ void llm_world_stream_out(LLM_UNUSED_ llm_world world, LLM_UNUSED_ uint64_t object) {}
LLM_NOTHING_ void llm_world_preload_begin(LLM_UNUSED_ llm_world world) {}
LLM_NOTHING_ void llm_world_preload_end(LLM_UNUSED_ llm_world world, LLM_UNUSED_ bool succeeded) {}
LLM_NOTHING_ void llm_world_retain(LLM_UNUSED_ llm_world world, LLM_UNUSED_ llm_resource_kind kind,
                                   LLM_UNUSED_ uint64_t resource, LLM_UNUSED_ uint64_t bytes) {}
LLM_NOTHING_ void llm_world_release(LLM_UNUSED_ llm_world world, LLM_UNUSED_ llm_resource_kind kind,
                                    LLM_UNUSED_ uint64_t resource) {}
LLM_NOTHING_ void llm_world_pressure(LLM_UNUSED_ llm_world world) {}
/* clang-format on */

#endif

#ifdef __cplusplus
}
#endif

#endif
