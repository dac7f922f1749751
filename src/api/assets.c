/* The demands of <llm/asset.h>. */
#include "base/clock.h"
#include "tracker/assets/demands.h"
#include "tracker/heap/context.h"
#include "tracker/names.h"
#include "tracker/tracker.h"
#include "tracker/worlds/worlds.h"

#include <string.h>

static_assert(sizeof(struct demand_handle) <= sizeof(llm_demand), "it fits");

static struct demand_handle unwrap(llm_demand opaque)
{
    struct demand_handle demand;
    memcpy(&demand, &opaque, sizeof demand);
    return demand;
}

static bool is_sound(const struct demand_handle *demand)
{
    return names_has_in_set(WIRE_SET_ASSETS, demand->asset) && names_has_label(demand->revision) &&
           names_has_label(demand->target) && (demand->world == 0 || worlds_has(demand->world));
}

/* A demand that began while the tracker was off has no serial, and stays unknown. */
static bool enter_for(const struct demand_handle *demand, bool valid)
{
    return demand->serial != 0 && tracker_enter_if(valid && is_sound(demand));
}

int64_t llm_now(void)
{
    return clock_now();
}

llm_demand llm_demand_begin(const llm_demand_info *info)
{
    struct demand_handle demand = {.generation = info ? info->generation : 0};
    if (tracker_has_started() &&
        tracker_enter_if(info && info->asset && *info->asset && (info->world == 0 || worlds_has(info->world)))) {
        demand = (struct demand_handle){.generation = info->generation,
                                        .id = info->id,
                                        .entity = info->entity,
                                        .began = clock_now(),
                                        .asset = names_register_asset(info->asset),
                                        .revision = names_register_label(info->revision),
                                        .target = names_register_label(info->target),
                                        .world = info->world};
        demands_begin(&demand);
        tracker_leave();
    }
    llm_demand opaque = {{0}};
    memcpy(&opaque, &demand, sizeof demand);
    return opaque;
}

void llm_demand_record(llm_demand demand, const llm_asset_event *event)
{
    const struct demand_handle own = unwrap(demand);
    if (enter_for(&own, event != NULL)) {
        demands_record(&own, event);
        tracker_leave();
    }
}

void llm_demand_advance(llm_demand demand, llm_asset_state to, llm_reason reason)
{
    llm_demand_record(demand, &(llm_asset_event){.to = to, .reason = reason});
}

void llm_demand_hold(llm_demand demand, llm_reason reason)
{
    const struct demand_handle own = unwrap(demand);
    if (enter_for(&own, true)) {
        demands_hold(&own, reason);
        tracker_leave();
    }
}

llm_commit llm_demand_commit(llm_demand demand, uint64_t generation, llm_ready ready)
{
    const llm_commit answer = llm_commit_of_(demand, generation, ready);
    const struct demand_handle own = unwrap(demand);
    if (enter_for(&own, true)) {
        demands_commit(&own, answer, ready);
        tracker_leave();
    }
    return answer;
}

llm_scope llm_enter_demand(llm_demand demand)
{
    const struct demand_handle own = unwrap(demand);
    const uint64_t context = own.serial != 0 ? context_with(self.context, CONTEXT_ASSET, own.asset) : self.context;
    return llm_enter_context((llm_context){{context}});
}
