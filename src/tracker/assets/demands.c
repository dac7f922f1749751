#include "tracker/assets/demands.h"

#include "base/clock.h"
#include "tracker/heap/locked_map.h"
#include "tracker/memory/chunked_array.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/segment.h"
#include "tracker/worlds/worlds.h"

#include <string.h>

/* In the order in which they give up their slots. */
enum queue { QUEUE_FINISHED, QUEUE_GONE_WRONG, QUEUE_UNDER_WAY, QUEUE_COUNT };

/* What the host must know of a slot, and may not take from the file. */
struct slot {
    struct slot *older, *newer;
    uint64_t serial;
    int64_t last_end;
    uint32_t index, faults;
    uint8_t state, event_count;
    bool state_is_lost;
};

struct queue_ends {
    struct slot *oldest, *newest;
    uint32_t length;
};

static struct {
    struct lock lock;
    struct chunked_array slots;
    uint32_t slot_count;
    struct queue_ends queues[QUEUE_COUNT];
    struct locked_map by_serial;
    uint64_t serials;
} demands;

static struct queue_ends *queue_of(const struct slot *slot)
{
    const bool gone_wrong = slot->state == LLM_ASSET_FAILED || slot->state == LLM_ASSET_STALE;
    return &demands.queues[wire_state_is_final(slot->state) ? QUEUE_FINISHED
                           : gone_wrong                     ? QUEUE_GONE_WRONG
                                                            : QUEUE_UNDER_WAY];
}

static void enqueue(struct slot *slot)
{
    struct queue_ends *queue = queue_of(slot);
    slot->older = queue->newest;
    slot->newer = NULL;
    *(queue->newest ? &queue->newest->newer : &queue->oldest) = slot;
    queue->newest = slot;
    queue->length++;
}

static void dequeue(const struct slot *slot)
{
    struct queue_ends *queue = queue_of(slot);
    *(slot->older ? &slot->older->newer : &queue->oldest) = slot->newer;
    *(slot->newer ? &slot->newer->older : &queue->newest) = slot->older;
    queue->length--;
}

static struct slot *slot_at(uint32_t index)
{
    return chunked_array_item(&demands.slots, sizeof(struct slot), index);
}

static struct wire_demand *begin_change(const struct slot *slot)
{
    struct wire_demand *wire = SEGMENT_ITEM(struct wire_demand, WIRE_DEMANDS, slot->index);
    atomic_store_explicit(&wire->version, wire->version | 1, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
    return wire;
}

static void end_change(struct wire_demand *wire)
{
    wire->version++;
    segment.header->demand_changes++;
}

static struct slot *add_slot(void)
{
    const uint32_t index = demands.slot_count;
    if (!segment_reserve(WIRE_DEMANDS, index + 1) ||
        !chunked_array_reserve(&demands.slots, sizeof(struct slot), index, WIRE_PART_TABLES))
        return NULL;
    slot_at(index)->index = demands.slot_count++;
    return slot_at(index);
}

static struct slot *evict(void)
{
    enum queue queue = QUEUE_FINISHED;
    while (queue < QUEUE_COUNT && demands.queues[queue].length == 0)
        queue++;
    if (queue != QUEUE_FINISHED)
        losses_count(WIRE_LOSS_DEMANDS);
    struct slot *slot = queue < QUEUE_COUNT ? demands.queues[queue].oldest : NULL;
    if (slot) {
        dequeue(slot);
        locked_map_remove(&demands.by_serial, slot->serial);
    }
    return slot;
}

static struct slot *take_slot(const struct demand_handle *demand, bool was_dropped)
{
    struct slot *slot = demands.queues[QUEUE_FINISHED].length < WIRE_KEPT_FINISHED ? add_slot() : NULL;
    slot = slot ? slot : evict();
    if (!slot)
        return NULL;
    *slot = (struct slot){
        .serial = demand->serial, .last_end = demand->began, .index = slot->index, .state_is_lost = was_dropped};
    enqueue(slot);
    if (!locked_map_put_pair(&demands.by_serial, demand->serial, (struct pair){slot->index, 0}))
        losses_count(WIRE_LOSS_DEMANDS);

    const struct wire_demand fresh = {.asset = demand->asset,
                                      .revision = demand->revision,
                                      .target = demand->target,
                                      .world = demand->world,
                                      .serial = demand->serial,
                                      .id = demand->id,
                                      .generation = demand->generation,
                                      .entity = demand->entity,
                                      .began = demand->began,
                                      .was_dropped = was_dropped};
    struct wire_demand *wire = begin_change(slot);
    memcpy((char *)wire + sizeof wire->version, (const char *)&fresh + sizeof fresh.version,
           offsetof(struct wire_demand, events) - sizeof fresh.version);
    segment_set_count(WIRE_DEMANDS, demands.slot_count);
    end_change(wire);
    return slot;
}

static struct slot *find_slot(const struct demand_handle *demand)
{
    struct pair found;
    return locked_map_find_pair(&demands.by_serial, demand->serial, &found) ? slot_at((uint32_t)found.first) : NULL;
}

static struct slot *find_or_restore_slot(const struct demand_handle *demand)
{
    struct slot *slot = find_slot(demand);
    return slot ? slot : take_slot(demand, true);
}

void demands_begin(struct demand_handle *demand)
{
    lock_take(&demands.lock);
    demand->serial = ++demands.serials;
    demand->id = demand->id != 0 ? demand->id : demand->serial;
    segment.header->demands++;
    take_slot(demand, false);
    lock_drop(&demands.lock);
}

static bool is_legal(const struct slot *slot, uint32_t from, uint32_t to)
{
    if (slot->state_is_lost)
        return from == LLM_ASSET_NONE ? to != LLM_ASSET_NONE && to < WIRE_STATE_COUNT
                                      : wire_transition_is_legal(from, to);
    const bool starts_midway = slot->state == LLM_ASSET_NONE && wire_transition_is_legal(LLM_ASSET_NONE, from);
    return (from == slot->state || starts_midway) && wire_transition_is_legal(from, to);
}

static uint32_t at_most(uint32_t value, uint32_t largest)
{
    return value < largest ? value : largest;
}

static struct wire_asset_event complete(const struct slot *slot, const llm_asset_event *given)
{
    const uint32_t from = given->from != LLM_ASSET_NONE ? given->from : slot->state;
    const int64_t end = given->end > 0 ? given->end : clock_now();
    const int64_t begin = given->begin > 0 ? given->begin : slot->last_end;
    return (struct wire_asset_event){
        .from = (uint8_t)at_most(from, UINT8_MAX),
        .to = (uint8_t)at_most(given->to, UINT8_MAX),
        .outcome = (uint8_t)at_most(given->outcome ? given->outcome : wire_outcome_of(given->to), UINT8_MAX),
        .is_fault = !is_legal(slot, from, given->to),
        .reason = (uint16_t)at_most(given->reason, UINT16_MAX),
        .begin = begin < end ? begin : end,
        .end = end,
        .bytes = given->bytes,
        .resident_bytes = given->resident_bytes,
        .queue_time = given->queue_time,
        .game_time = given->game_time,
        .render_time = given->render_time};
}

static void tell_world(const struct demand_handle *demand, const struct wire_asset_event *event)
{
    const bool is_ready = event->to == LLM_ASSET_MATERIALIZED || event->to == LLM_ASSET_MATERIALIZED_LOGIC;
    if (demand->world != 0 && event->end >= demand->began && (is_ready || event->to == LLM_ASSET_FIRST_PRESENTED))
        worlds_tell(demand->world, is_ready ? WIRE_WORLD_LOGICALLY_READY : WIRE_WORLD_FIRST_PRESENTED,
                    event->end - demand->began);
}

static void record(struct slot *slot, const struct demand_handle *demand, const llm_asset_event *given)
{
    const struct wire_asset_event event = complete(slot, given);
    struct wire_demand *wire = begin_change(slot);
    if (event.is_fault) {
        wire->faults = slot->faults += slot->faults < UINT32_MAX;
    } else {
        dequeue(slot);
        wire->state = slot->state = event.to;
        wire->held_for = LLM_REASON_NONE;
        slot->last_end = event.end;
        slot->state_is_lost = false;
        enqueue(slot);
    }
    if (slot->event_count < WIRE_DEMAND_EVENTS && (!event.is_fault || slot->faults <= WIRE_DEMAND_FAULTS)) {
        wire->events[slot->event_count++] = event;
        wire->event_count = slot->event_count;
    }
    end_change(wire);
    if (!event.is_fault)
        tell_world(demand, &event);
}

void demands_record(const struct demand_handle *demand, const llm_asset_event *event)
{
    lock_take(&demands.lock);
    struct slot *slot = find_or_restore_slot(demand);
    if (slot)
        record(slot, demand, event);
    lock_drop(&demands.lock);
}

static void hold(const struct slot *slot, llm_reason reason)
{
    const uint16_t held_for = (uint16_t)at_most(reason, UINT16_MAX);
    if (SEGMENT_ITEM(struct wire_demand, WIRE_DEMANDS, slot->index)->held_for == held_for)
        return;
    struct wire_demand *wire = begin_change(slot);
    wire->held_for = held_for;
    end_change(wire);
}

/* Like a commit, it brings no dropped demand back: most of those had finished, and would return as stuck. */
void demands_hold(const struct demand_handle *demand, llm_reason reason)
{
    lock_take(&demands.lock);
    const struct slot *slot = find_slot(demand);
    if (slot && !wire_state_is_final(slot->state))
        hold(slot, reason);
    lock_drop(&demands.lock);
}

static void commit(struct slot *slot, const struct demand_handle *demand, llm_commit answer, llm_ready ready)
{
    if (answer == LLM_COMMIT_PENDING)
        hold(slot, !(ready & LLM_READY_ARTIFACTS)      ? LLM_REASON_ARTIFACTS_PENDING
                   : !(ready & LLM_READY_DEPENDENCIES) ? LLM_REASON_DEPENDENCIES_PENDING
                                                       : LLM_REASON_ENTITY_PENDING);
    else if (answer == LLM_COMMIT_STALE && slot->state == LLM_ASSET_MATERIALIZED)
        record(slot, demand, &(llm_asset_event){.to = LLM_ASSET_STALE, .reason = LLM_REASON_GENERATION_MISMATCH});
    else if (answer == LLM_COMMIT_STALE && slot->state != LLM_ASSET_STALE)
        hold(slot, LLM_REASON_GENERATION_MISMATCH);
    else if (answer == LLM_COMMIT_READY && slot->state != LLM_ASSET_PRESENTATION_READY)
        record(slot, demand, &(llm_asset_event){.to = LLM_ASSET_PRESENTATION_READY});
}

void demands_commit(const struct demand_handle *demand, llm_commit answer, llm_ready ready)
{
    lock_take(&demands.lock);
    struct slot *slot = find_slot(demand);
    if (slot && !wire_state_is_final(slot->state))
        commit(slot, demand, answer, ready);
    lock_drop(&demands.lock);
}

void demands_after_fork(void)
{
    lock_after_fork(&demands.lock);
    demands.slot_count = 0;
    memset(demands.queues, 0, sizeof demands.queues);
    demands.by_serial = (struct locked_map){0};
}
