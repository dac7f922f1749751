#include "assets/logs/logged.h"

#include "base/bounds.h"
#include "base/order.h"

#include <stdlib.h>
#include <string.h>

/* More than there are legal transitions, and few enough that they fit beside a program's own. */
enum { MOST_EVENTS = DEMAND_MAX_EVENTS - WIRE_DEMAND_EVENTS };

static bool is_same_stage(const struct demand_event *a, const struct demand_event *b)
{
    return a->from == b->from && a->to == b->to;
}

static bool is_repeated(const struct demand_event *events, size_t count, const struct demand_event *event)
{
    for (const struct demand_event *other = events; other < events + count; other++)
        if (other != event && !other->is_fault && is_same_stage(other, event) && other->end >= event->end)
            return true;
    return false;
}

static size_t least_needed(const struct demand_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (events[i].is_fault)
            return i;
    for (size_t i = 0; i < count; i++)
        if (is_repeated(events, count, &events[i]))
            return i;
    return 0;
}

void logged_add_event(struct demand_event *events, size_t *count, size_t most, const struct demand_event *event)
{
    for (size_t i = 0; i < *count; i++)
        if (is_same_stage(&events[i], event) && events[i].begin == event->begin && events[i].end == event->end &&
            strcmp(events[i].reason, event->reason) == 0)
            return;
    const size_t place = *count == most ? least_needed(events, *count) : (*count)++;
    events[place] = *event;
}

/* Whether lines that the log lacks could lead from state `from` to state `to`. */
static bool leads_to(uint32_t from, uint32_t to)
{
    uint32_t reached = 1U << from;
    for (uint32_t before = 0; before != reached && !(reached >> to & 1);) {
        before = reached;
        for (uint32_t a = 0; a < WIRE_STATE_COUNT; a++)
            for (uint32_t b = 0; reached >> a & 1 && b < WIRE_STATE_COUNT; b++)
                reached |= (uint32_t)wire_transition_is_legal(a, b) << b;
    }
    return reached >> to & 1;
}

static int compare_along_the_way(const void *left, const void *right)
{
    const struct demand_event *a = left, *b = right;
    if (asset_state_rank(a->from) != asset_state_rank(b->from))
        return asset_state_rank(a->from) - asset_state_rank(b->from);
    return a->end != b->end ? COMPARE(a->end, b->end) : a->to - b->to;
}

void logged_mark_faults(struct demand_event *events, size_t count, uint32_t *faults)
{
    uint32_t state = LLM_ASSET_NONE;
    qsort(events, count, sizeof *events, compare_along_the_way);
    for (struct demand_event *event = events; event < events + count; event++) {
        *faults -= event->is_fault && *faults > 0;
        event->is_fault =
            !wire_transition_is_legal(event->from, event->to) || (!event->is_shared && !leads_to(state, event->from));
        *faults += event->is_fault;
        state = event->is_fault || event->is_shared ? state : event->to;
    }
}

void logged_add(struct demand_store *store, const struct log_line *line)
{
    struct demand demand = line->context;
    struct demand_event events[MOST_EVENTS];
    const struct demand *known = demand_store_find(store, demand.key);
    const enum demand_fate fate = known ? FATE_UNKNOWN : demand_store_fate(store, demand.key);
    if (fate == FATE_DROPPED_FINISHED)
        return;
    if (fate == FATE_DROPPED_UNFINISHED)
        demand.flags |= DEMAND_WAS_DROPPED;
    if (known) {
        demand = *known;
        demand.began = smaller(known->began, line->context.began);
        demand.entity = strcmp(known->entity, line->context.entity) > 0 ? known->entity : line->context.entity;
        memcpy(events, known->events, known->event_count * sizeof *events);
    }
    demand.events = events;
    demand.event_count = known ? known->event_count : 0;
    logged_add_event(events, &demand.event_count, MOST_EVENTS, &line->event);
    logged_mark_faults(events, demand.event_count, &demand.faults);
    demand_store_put(store, &demand);
}
