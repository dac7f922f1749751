/* <llm/command.h> */
#include "tracker/frames/cycles.h"
#include "tracker/frames/paths.h"
#include "tracker/names.h"
#include "tracker/tracker.h"

#include <llm/command.h>
#include <string.h>

/* What llm_origin and llm_command hold. */

struct origin {
    uint64_t context;
    struct enqueue_info enqueued;
    uint32_t pool, phase;
};

struct command {
    llm_scope tags;
    llm_cycle cycle;
};

static_assert(sizeof(struct origin) <= sizeof(llm_origin) && sizeof(struct command) <= sizeof(llm_command), "they fit");

llm_origin llm_origin_capture(void)
{
    struct origin origin = {.context = self.context};
    if (tracker_has_started() && tracker_enter()) {
        struct track *track = track_get();
        if (track) {
            origin.enqueued =
                (struct enqueue_info){tsc_clock_read(&track->watch), frames_number(), track->id, track->current->path};
            origin.pool = track->pool;
            origin.phase = track->phase;
        }
        tracker_leave();
    }
    llm_origin opaque = {{0}};
    memcpy(&opaque, &origin, sizeof origin);
    return opaque;
}

llm_phase llm_phase_register(const char *name)
{
    const uintptr_t nested = tracker_use_tables();
    const llm_phase phase = names_register_label(name);
    tracker_set_busy(nested);
    return phase;
}

llm_phase llm_phase_set(llm_phase phase)
{
    llm_phase before = 0;
    if (tracker_has_started() && tracker_enter_if(names_has_label(phase))) {
        struct track *track = track_get();
        if (track) {
            before = track->phase;
            track->phase = phase;
        }
        tracker_leave();
    }
    return before;
}

/* A queue may have garbled it, or another process made it. From before a fork all holds but the track and the frame. */
static struct origin checked(struct origin origin)
{
    if (!paths_has(origin.enqueued.path) || !names_has_label(origin.pool) || !names_has_label(origin.phase)) {
        losses_count(WIRE_LOSS_BAD_CALLS);
        return (struct origin){0};
    }
    if (!tracks_has(origin.enqueued.track))
        origin.enqueued.track = 0;
    return origin.pool != 0 ? origin : (struct origin){0};
}

static llm_cycle start_timing(struct origin origin, llm_stat stat, const char *detail)
{
    struct track *track = track_get();
    if (!track) {
        losses_count(WIRE_LOSS_CYCLES);
        return (llm_cycle){{0}};
    }
    const struct wire_origin from = {origin.enqueued.path, origin.pool, origin.phase};
    return (llm_cycle){{cycles_enter_command(track, stat, from, origin.enqueued, detail), cycles_generation}};
}

llm_command llm_command_enter(const llm_origin *origin, llm_stat stat, const char *detail)
{
    struct origin from = {0};
    if (origin)
        memcpy(&from, origin, sizeof from);

    /* A producer with no tags at all leaves this thread's in force. */
    struct command own = {.tags = llm_enter_context((llm_context){{from.context ? from.context : self.context}})};
    if (llm_stat_is_on(stat) && tracker_enter()) {
        own.cycle = start_timing(checked(from), stat, detail);
        tracker_leave();
    }
    llm_command opaque = {{0}};
    memcpy(&opaque, &own, sizeof own);
    return opaque;
}

void llm_command_leave(const llm_command *command)
{
    struct command own;
    memcpy(&own, command, sizeof own);
    llm_cycle_leave(own.cycle);
    llm_leave(&own.tags);
}
