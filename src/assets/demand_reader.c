#include "assets/demand_reader.h"

#include "assets/asset_names.h"
#include "base/text.h"
#include "base/xalloc.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHUNK_SIZE = 64 << 10, READINGS = 3 };

struct demand_slot {
    struct demand *demand; /* NULL while it is free or damaged */
    uint32_t version;
};

/* One update. */
struct pass {
    struct demand_reader *demands;
    struct section_cache *cache;
    bool live, missed, knows_names;
    uint8_t (*readings)[CHUNK_SIZE]; /* of one chunk: for the versions before, the content, and the versions after */
};

struct reason_text {
    char text[sizeof "Reason65535"];
};

/* A later library may know more reasons. */
static const char *reason_of(uint16_t reason, struct reason_text *room)
{
    if (asset_reason_name(reason))
        return asset_reason_name(reason);
    snprintf(room->text, sizeof room->text, "Reason%u", reason);
    return room->text;
}

static int64_t cost_of(int64_t cost)
{
    return cost <= 0 ? UNAVAILABLE : bounded(cost);
}

/* Unlike a ring's sample, a stage may have begun before the segment did. */
static int64_t time_of(const struct section_cache *cache, int64_t time)
{
    const struct wire_identity *identity = &cache->opened.identity;
    return time >= identity->began ? section_cache_wall_time(cache, time)
                                   : larger(identity->began_wall - (identity->began - larger(time, 0)), 0);
}

static struct demand_event event_of(const struct section_cache *cache, const struct wire_asset_event *wire,
                                    struct reason_text *room)
{
    const bool is_known = wire->from < WIRE_STATE_COUNT && wire->to < WIRE_STATE_COUNT;
    const int64_t resident = bounded_signed(wire->resident_bytes);
    return (struct demand_event){
        .from = wire->from < WIRE_STATE_COUNT ? wire->from : LLM_ASSET_NONE,
        .to = wire->to < WIRE_STATE_COUNT ? wire->to : LLM_ASSET_NONE,
        .outcome = asset_outcome_name(wire->outcome) ? wire->outcome : (uint8_t)wire_outcome_of(wire->to),
        .is_fault = wire->is_fault || !is_known,
        .reason = reason_of(wire->reason, room),
        .begin = time_of(cache, smaller(wire->begin, wire->end)),
        .end = time_of(cache, wire->end),
        .bytes = cost_of(wire->bytes),
        .resident_bytes = resident == 0 ? UNAVAILABLE : resident,
        .queue_time = cost_of(wire->queue_time),
        .game_time = cost_of(wire->game_time),
        .render_time = cost_of(wire->render_time),
    };
}

/* Called after a slot has been copied, so that the names cover its ids. */
static bool learn_names(struct pass *pass, const struct wire_demand *wire, struct error *error)
{
    struct demand_reader *demands = pass->demands;
    const bool is_new = wire->asset >= demands->assets.count || wire->world >= demands->worlds.count ||
                        wire->revision >= demands->labels.count || wire->target >= demands->labels.count;
    if (!is_new || pass->knows_names)
        return true;
    pass->knows_names = true;
    return section_cache_copy_to(pass->cache, WIRE_SET_SECTION + WIRE_SET_ASSETS, &demands->assets, error) &&
           section_cache_copy_to(pass->cache, WIRE_WORLDS, &demands->worlds, error) &&
           string_table_update(&demands->labels, pass->cache, error) &&
           section_cache_copy(pass->cache, WIRE_STRINGS, error);
}

static const char *asset_of(const struct pass *pass, uint32_t id, char *room, size_t size)
{
    const struct section_copy *strings = &pass->cache->copies[WIRE_STRINGS];
    if (id < WIRE_ID_FIRST || id >= pass->demands->assets.count)
        return "(other)";
    const struct wire_name *name = section_item(&pass->demands->assets, id);
    if (name->length == 0 || name->length > WIRE_MAX_NAME || (uint64_t)name->text + name->length > strings->count)
        return "(other)";
    text_escape(room, size, section_item(strings, name->text), name->length);
    return room;
}

static struct demand *decode(const struct pass *pass, const struct wire_demand *wire)
{
    const struct demand_reader *demands = pass->demands;
    const struct wire_world *world =
        wire->world > 0 && wire->world < demands->worlds.count ? section_item(&demands->worlds, wire->world) : NULL;
    char asset[TEXT_ESCAPED_SIZE(WIRE_MAX_NAME)], entity[24] = "";
    if (wire->entity != 0)
        snprintf(entity, sizeof entity, "%" PRIu64, wire->entity);
    struct reason_text reasons[WIRE_DEMAND_EVENTS + 1];
    struct demand_event events[WIRE_DEMAND_EVENTS];
    int64_t began = time_of(pass->cache, wire->began);
    for (size_t i = 0; i < wire->event_count; i++) {
        events[i] = event_of(pass->cache, &wire->events[i], &reasons[i]);
        began = smaller(began, events[i].begin);
    }

    return demand_copy(&(struct demand){
        /* A demand takes more than a nanosecond, so no image before an exec had the same key. */
        .key = ((uint64_t)pass->cache->opened.identity.began_wall + wire->serial) & INT64_MAX,
        .asset = asset_of(pass, wire->asset, asset, sizeof asset),
        .revision = string_table_text(&demands->labels, wire->revision),
        .target = string_table_text(&demands->labels, wire->target),
        .world = string_table_text(&demands->labels, world ? world->name : 0),
        .id = wire->id,
        .generation = wire->generation,
        .entity = entity,
        .flags = DEMAND_HAS_ID | DEMAND_HAS_GENERATION |
                 (world && world->flags & LLM_WORLD_DEDICATED_SERVER ? DEMAND_ON_SERVER : 0) |
                 (wire->was_dropped ? DEMAND_WAS_DROPPED : 0),
        .faults = wire->faults,
        .began = began,
        .held_for = reason_of(wire->held_for, &reasons[WIRE_DEMAND_EVENTS]),
        .events = events,
        .event_count = wire->event_count,
    });
}

static const struct wire_demand *slot_in(const struct pass *pass, size_t reading, size_t index)
{
    return (const void *)(pass->readings[reading] + index * pass->cache->opened.sections[WIRE_DEMANDS].stride);
}

static bool take_slot(struct pass *pass, struct demand_slot *slot, size_t index, struct error *error)
{
    const struct wire_demand *wire = slot_in(pass, 1, index);
    const uint32_t version = slot_in(pass, 0, index)->version;
    /* An odd version means a change in progress, which a dead process will never finish. */
    if (version != slot_in(pass, 2, index)->version || (version % 2 != 0 && pass->live)) {
        pass->missed = true;
        return true;
    }
    if (slot->demand && slot->version == version)
        return true;

    struct demand *demand = NULL;
    if (wire->event_count > WIRE_DEMAND_EVENTS)
        section_cache_damaged(&pass->demands->problem, "a demand has too many events");
    else if (wire->serial != 0 && !learn_names(pass, wire, error))
        return false;
    else if (wire->serial != 0)
        demand = decode(pass, wire);
    free(slot->demand);
    *slot = (struct demand_slot){.demand = demand, .version = version};
    return true;
}

static bool read_chunk(struct pass *pass, size_t first, size_t count, struct error *error)
{
    const struct wire_section *section = &pass->cache->opened.sections[WIRE_DEMANDS];
    struct demand_slot *slots = pass->demands->slots + first;
    for (size_t reading = 0; reading < READINGS; reading++) {
        if (!section_cache_read(pass->cache, section->offset + first * section->stride, pass->readings[reading],
                                count * section->stride, error))
            return false;
        size_t same = 0;
        while (reading == 0 && same < count && slots[same].demand &&
               slots[same].version == slot_in(pass, 0, same)->version)
            same++;
        if (same == count)
            return true;
    }
    pass->knows_names = false;
    for (size_t i = 0; i < count; i++)
        if (!take_slot(pass, &slots[i], i, error))
            return false;
    return true;
}

static bool read_slots(struct pass *pass, struct error *error)
{
    struct demand_reader *demands = pass->demands;
    uint32_t count;
    if (!section_cache_count(pass->cache, WIRE_DEMANDS, &count, error))
        return false;
    if (count <= demands->slot_count)
        count = (uint32_t)demands->slot_count;
    if (count == 0)
        return true;
    XRESERVE(demands->slots, demands->slot_capacity, count);
    XRESERVE(demands->items, demands->item_capacity, count);
    demands->slot_count = count;

    const size_t step = CHUNK_SIZE / pass->cache->opened.sections[WIRE_DEMANDS].stride;
    pass->readings = xresize(NULL, READINGS * sizeof *pass->readings);
    bool done = true;
    for (size_t first = 0; done && first < count; first += step)
        done = read_chunk(pass, first, count - first < step ? count - first : step, error);
    free(pass->readings);
    return done;
}

static void make_list(struct demand_reader *demands, const struct wire_header *header)
{
    size_t count = 0;
    for (size_t i = 0; i < demands->slot_count; i++)
        if (demands->slots[i].demand)
            demands->items[count++] = demands->slots[i].demand;
    const int64_t gone = bounded((int64_t)(header->demands - demands->slot_count));
    const int64_t unfinished = smaller(bounded((int64_t)header->losses[WIRE_LOSS_DEMANDS]), gone);
    demands->list = (struct demand_list){.items = demands->items,
                                         .count = count,
                                         .version = demands->list.version + 1,
                                         .dropped_finished = gone - unfinished,
                                         .dropped_unfinished = unfinished,
                                         .warnings = &demands->problem,
                                         .warning_count = *demands->problem.text != '\0'};
}

void demand_reader_update(struct demand_reader *demands, struct section_cache *cache, bool live)
{
    struct error ignored; /* reading the snapshot reports the same error */
    if (!section_cache_update_header(cache, &ignored) || cache->latest.demand_changes == demands->changes)
        return;
    struct pass pass = {.demands = demands, .cache = cache, .live = live};
    demands->problem.text[0] = '\0';
    if (read_slots(&pass, &demands->problem) && !pass.missed)
        demands->changes = cache->latest.demand_changes;
    make_list(demands, &cache->latest);
}

void demand_reader_clear(struct demand_reader *demands)
{
    for (size_t i = 0; i < demands->slot_count; i++)
        free(demands->slots[i].demand);
    free(demands->slots);
    free(demands->items);
    string_table_free(&demands->labels);
    free(demands->assets.bytes);
    free(demands->worlds.bytes);
    *demands = (struct demand_reader){.list.version = demands->list.version + (demands->list.count > 0)};
}
