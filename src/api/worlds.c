/* The worlds of <llm/asset.h>. */
#include "tracker/worlds/worlds.h"

#include "tracker/tracker.h"
#include "tracker/worlds/world_objects.h"

/* No object or resource has this much, and sums of such sizes still fit. */
#define MAX_BYTES (UINT64_C(1) << 48)

static bool enter_for(llm_world world, bool valid)
{
    return world != 0 && tracker_has_started() && tracker_enter_if(valid && worlds_has(world));
}

llm_world llm_world_register(const char *name, llm_world_flags flags)
{
    const uintptr_t nested = tracker_use_tables();
    const llm_world world = worlds_register(name, flags);
    tracker_set_busy(nested);
    return world;
}

void llm_world_frame(llm_world world, int64_t duration, bool streaming)
{
    if (enter_for(world, duration >= 0)) {
        worlds_set_level(world, WIRE_LEVEL_FRAME, duration);
        worlds_tell(world, streaming ? WIRE_WORLD_STREAMING_FRAME : WIRE_WORLD_STEADY_FRAME, duration);
        tracker_leave();
    }
}

void llm_world_report(llm_world world, llm_world_figure figure, int64_t value)
{
    if (enter_for(world, (uint32_t)figure < WIRE_WORLD_FIGURE_COUNT && value >= 0)) {
        worlds_set_level(world, figure, value);
        worlds_tell(world, figure, value);
        tracker_leave();
    }
}

void llm_world_rebuild(llm_world world, const llm_rebuild *rebuild)
{
    if (enter_for(world, rebuild != NULL)) {
        worlds_add_rebuild(world, rebuild);
        tracker_leave();
    }
}

void llm_world_stream_in(llm_world world, uint64_t object, uint64_t bytes)
{
    if (enter_for(world, bytes <= MAX_BYTES)) {
        world_objects_add_object(world, object, (int64_t)bytes);
        tracker_leave();
    }
}

void llm_world_stream_out(llm_world world, uint64_t object)
{
    if (enter_for(world, true)) {
        world_objects_remove_object(world, object);
        tracker_leave();
    }
}

void llm_world_preload_begin(llm_world world)
{
    if (enter_for(world, true)) {
        worlds_add_to_level(world, WIRE_LEVEL_PRELOADS, 1);
        tracker_leave();
    }
}

void llm_world_preload_end(llm_world world, bool succeeded)
{
    if (!enter_for(world, true))
        return;
    if (worlds_add_to_level(world, WIRE_LEVEL_PRELOADS, -1) > 0) {
        worlds_tell(world, WIRE_WORLD_PRELOADED, succeeded);
    } else {
        worlds_add_to_level(world, WIRE_LEVEL_PRELOADS, 1);
        losses_count(WIRE_LOSS_BAD_CALLS);
    }
    tracker_leave();
}

void llm_world_retain(llm_world world, llm_resource_kind kind, uint64_t resource, uint64_t bytes)
{
    if (enter_for(world, (uint32_t)kind < RESOURCE_KIND_COUNT && bytes <= MAX_BYTES)) {
        world_objects_retain(world, kind, resource, (int64_t)bytes);
        tracker_leave();
    }
}

void llm_world_release(llm_world world, llm_resource_kind kind, uint64_t resource)
{
    if (enter_for(world, (uint32_t)kind < RESOURCE_KIND_COUNT)) {
        world_objects_release(world, kind, resource);
        tracker_leave();
    }
}

void llm_world_pressure(llm_world world)
{
    if (enter_for(world, true)) {
        worlds_begin_pressure(world);
        tracker_leave();
    }
}
