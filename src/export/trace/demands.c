/* A demand is an async slice, which needs no thread, with its stages inside. */
#include "assets/asset_names.h"
#include "base/bounds.h"
#include "export/trace/events.h"

#include <inttypes.h>

/* As text, since a viewer would round a large number. */
static json_t *optional_id(uint64_t id, bool is_given)
{
    return is_given ? json_sprintf("%" PRIu64, id) : NULL;
}

static json_t *demand_args(const struct demand *demand, const struct demand_view *view)
{
    return json_pack("{ss* ss* so* so* ss* ss* ss ss ss ss*}", "revision", json_optional(demand->revision), "target",
                     json_optional(demand->target), "demand", optional_id(demand->id, demand->flags & DEMAND_HAS_ID),
                     "generation", optional_id(demand->generation, demand->flags & DEMAND_HAS_GENERATION), "world",
                     json_optional(demand->world), "entity", json_optional(demand->entity), "standing",
                     demand_status_name(demand_status(demand, view)), "state", asset_state_name(demand->state),
                     "last_good", asset_state_name(demand->last_good), "held_for", json_optional(demand->held_for));
}

static json_t *stage_args(const struct demand_event *stage)
{
    return json_pack("{ss ss ss ss* so* so* so* so* so* so*}", "from", asset_state_name(stage->from), "to",
                     asset_state_name(stage->to), "outcome", asset_outcome_name(stage->outcome), "reason",
                     json_optional(stage->reason), "ms", optional_milliseconds(stage->end - stage->begin), "bytes",
                     optional_integer(stage->bytes), "queue_ms", optional_milliseconds(stage->queue_time), "game_ms",
                     optional_milliseconds(stage->game_time), "render_ms", optional_milliseconds(stage->render_time),
                     "resident_bytes", optional_integer(stage->resident_bytes));
}

/* The phase is b, e or n. */
static void add(struct events *events, char phase, const char *name, int64_t time, json_t *args)
{
    trace_add(events, &(struct event){.phase = phase,
                                      .name = name,
                                      .category = "asset",
                                      .track = FRAME_TRACK,
                                      .time = time,
                                      .id = events->last_id,
                                      .args = args});
}

static void add_demand(struct events *events, const struct demand *demand, const struct demand_view *view)
{
    int64_t reached = demand->began;
    for (size_t i = 0; i < demand->event_count; i++)
        reached = smaller(reached, demand->events[i].begin);
    events->last_id++;
    add(events, 'b', demand->asset, reached, demand_args(demand, view));
    for (const struct demand_event *stage = demand->events; stage < demand->events + demand->event_count; stage++) {
        if (stage->is_fault) {
            add(events, 'n', "Fault", stage->end, stage_args(stage));
        } else { /* stages may overlap, and slices may not */
            add(events, 'b', asset_state_name(stage->to), larger(stage->begin, reached), stage_args(stage));
            add(events, 'e', asset_state_name(stage->to), stage->end, NULL);
        }
        reached = stage->end;
    }
    const bool is_over = demand_is_finished(demand) || demand_is_idle_artifact(demand);
    add(events, 'e', demand->asset, is_over ? reached : larger(reached, view->now), NULL);
}

void trace_demands(struct events *events, const struct demand_view *view)
{
    for (size_t i = 0; i < view->list->count; i++)
        add_demand(events, view->list->items[i], view);
}
