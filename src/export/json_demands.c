#include "export/json_demands.h"

#include "assets/asset_names.h"
#include "assets/demand_ranking.h"
#include "base/mem.h"
#include "export/json_build.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>

enum { DIGITS_TO_THE_MICROSECOND = 16 };

/* A number too large for jansson's integers is a string, as it is in a log. */
static json_t *whole_value(uint64_t number, bool is_given)
{
    if (!is_given)
        return json_null();
    return number <= INT64_MAX ? json_integer((json_int_t)number) : json_sprintf("%" PRIu64, number);
}

static json_t *cost_value(int64_t cost, int64_t unit)
{
    return cost == UNAVAILABLE ? json_null() : unit == 1 ? json_integer(cost) : json_real((double)cost / (double)unit);
}

/* With the keys and units of a log's line. */
static json_t *event_value(const struct demand_event *event)
{
    return json_pack(
        "{ss ss so so ss ss sb sb so so so so so}", "from", asset_state_name(event->from), "to",
        asset_state_name(event->to), "begin", cost_value(event->begin, SECOND), "end", cost_value(event->end, SECOND),
        "outcome", asset_outcome_name(event->outcome), "reason", *event->reason ? event->reason : "None", "fault",
        event->is_fault, "shared", event->is_shared, "bytes", cost_value(event->bytes, 1), "queue_ms",
        cost_value(event->queue_time, MILLISECOND), "game_ms", cost_value(event->game_time, MILLISECOND), "render_ms",
        cost_value(event->render_time, MILLISECOND), "resident_bytes", cost_value(event->resident_bytes, 1));
}

static json_t *events_value(const struct demand *demand)
{
    json_t *events = json_array();
    for (size_t i = 0; i < demand->event_count; i++)
        json_push(events, event_value(&demand->events[i]));
    return events;
}

static json_t *demand_value(const struct demand *demand, enum demand_status status)
{
    json_t *near_miss = demand->built_target ? json_pack("{ss? ss?}", "revision", json_optional(demand->built_revision),
                                                         "target", json_optional(demand->built_target))
                                             : json_null();
    return json_pack("{ss ss? ss? so so ss? ss? ss ss ss ss? so sI sb so so}", "asset", demand->asset, "revision",
                     json_optional(demand->revision), "target", json_optional(demand->target), "demand",
                     whole_value(demand->id, demand->flags & DEMAND_HAS_ID), "generation",
                     whole_value(demand->generation, demand->flags & DEMAND_HAS_GENERATION), "world",
                     json_optional(demand->world), "entity", json_optional(demand->entity), "standing",
                     demand_status_name(status), "state", asset_state_name(demand->state), "last_good",
                     asset_state_name(demand->last_good), "held_for", json_optional(demand->held_for), "near_miss",
                     near_miss, "faults", (json_int_t)demand->faults, "dedicated_server",
                     (demand->flags & DEMAND_ON_SERVER) != 0, "began", cost_value(demand->began, SECOND), "events",
                     events_value(demand));
}

int json_write_demands(FILE *out, const struct demand_view *view)
{
    struct demand_ranking ranking;
    demand_ranking_make(&ranking, view, name_contains, "");
    int code = 0;
    for (size_t i = 0; code == 0 && i < ranking.count; i++) {
        json_t *value = demand_value(ranking.entries[i].demand, ranking.entries[i].status);
        if (fputs(i > 0 ? ",\n    " : ",\n  \"demands\": [\n    ", out) == EOF ||
            json_dumpf(value, out, JSON_REAL_PRECISION(DIGITS_TO_THE_MICROSECOND)) != 0)
            code = errno;
        json_decref(value);
    }
    mem_free(ranking.entries);
    return code == 0 && fputs("\n  ]", out) == EOF ? errno : code;
}
