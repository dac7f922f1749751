#include "tracker/worlds/worlds.h"

#include "base/clock.h"
#include "base/varint.h"
#include "tracker/memory/chunked_array.h"
#include "tracker/names.h"
#include "tracker/os/lock.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/ring.h"
#include "tracker/segment/segment.h"

static struct {
    struct lock lock;
    struct chunked_array array;
    _Atomic uint32_t added;
    bool published;
} worlds;

static struct wire_world *world_at(uint32_t id)
{
    return chunked_array_item(&worlds.array, sizeof(struct wire_world), id);
}

static struct wire_world *mirror_of(uint32_t id)
{
    return SEGMENT_ITEM(struct wire_world, WIRE_WORLDS, id);
}

static bool mirror(uint32_t id)
{
    world_at(id)->began = clock_now();
    return segment_append(WIRE_WORLDS, id, world_at(id), 1);
}

static uint32_t add(uint32_t name, uint32_t flags)
{
    const uint32_t id = worlds.added + 1;
    if (id == WIRE_MAX_WORLDS || !chunked_array_reserve(&worlds.array, sizeof(struct wire_world), id, WIRE_PART_TABLES))
        return 0;
    world_at(id)->name = name;
    world_at(id)->flags = flags;
    if (worlds.published && !((id > 1 || mirror(0)) && mirror(id)))
        return 0;
    worlds.added = id;
    return id;
}

uint32_t worlds_register(const char *name, uint32_t flags)
{
    const uint32_t label = names_register_label(name);
    if (label == WIRE_ID_UNTAGGED) {
        losses_count(WIRE_LOSS_BAD_CALLS);
        return 0;
    }
    lock_take(&worlds.lock);
    uint32_t id = worlds.added;
    while (id != 0 && world_at(id)->name != label)
        id--;
    id = id != 0 ? id : add(label, flags);
    lock_drop(&worlds.lock);
    if (id == 0)
        losses_count(WIRE_LOSS_WORLD_EVENTS);
    return id;
}

bool worlds_has(uint32_t world)
{
    return world != 0 && world <= worlds.added;
}

/* The clock is read under the lock, so the ring is in order of time. */
static void tell(uint32_t world, uint32_t event, int64_t value)
{
    uint8_t body[3 * VARINT_MAX_SIZE];
    const uint8_t *end = varint_put(varint_put(varint_put(body, world), event), value);
    const struct wire_record record = {.size = (uint32_t)(end - body), .type = WIRE_RECORD_WORLD, .time = clock_now()};
    if (!ring_write(WIRE_WORLD_RING, record, body))
        losses_count(WIRE_LOSS_WORLD_EVENTS);
}

void worlds_tell(uint32_t world, uint32_t event, int64_t value)
{
    lock_take(&worlds.lock);
    tell(world, event, value);
    lock_drop(&worlds.lock);
}

static int64_t level_of(uint32_t world, uint32_t level)
{
    return world_at(world)->levels[level].value;
}

static void set_level(uint32_t world, uint32_t level, int64_t value)
{
    struct wire_level *own = &world_at(world)->levels[level], *shown = &mirror_of(world)->levels[level];
    shown->value = own->value = value;
    shown->time = own->time = clock_now();
}

void worlds_set_level(uint32_t world, uint32_t level, int64_t value)
{
    lock_take(&worlds.lock);
    set_level(world, level, value);
    lock_drop(&worlds.lock);
}

int64_t worlds_add_to_level(uint32_t world, uint32_t level, int64_t amount)
{
    lock_take(&worlds.lock);
    const int64_t before = level_of(world, level);
    set_level(world, level, (int64_t)((uint64_t)before + (uint64_t)amount));
    lock_drop(&worlds.lock);
    return before;
}

void worlds_begin_pressure(uint32_t world)
{
    lock_take(&worlds.lock);
    if (level_of(world, WIRE_LEVEL_PRESSURE) == 0)
        set_level(world, WIRE_LEVEL_PRESSURE, clock_now());
    lock_drop(&worlds.lock);
}

void worlds_end_pressure(uint32_t world)
{
    lock_take(&worlds.lock);
    const int64_t since = level_of(world, WIRE_LEVEL_PRESSURE);
    if (since != 0) {
        const int64_t delay = clock_now() - since;
        set_level(world, WIRE_LEVEL_RELIEF, delay);
        set_level(world, WIRE_LEVEL_PRESSURE, 0);
        tell(world, WIRE_WORLD_RELIEVED, delay);
    }
    lock_drop(&worlds.lock);
}

void worlds_add_rebuild(uint32_t world, const llm_rebuild *given)
{
    struct wire_rebuild rebuild = {.time = clock_now(),
                                   .size = given->size,
                                   .trigger = names_register_label(given->trigger),
                                   .reason = names_register_label(given->reason),
                                   .fallback = names_register_label(given->fallback)};
    uint64_t total = 0;
    for (uint32_t stage = 0; stage < LLM_REBUILD_STAGES && given->stages[stage].name; stage++) {
        rebuild.stage_names[stage] = names_register_label(given->stages[stage].name);
        rebuild.stage_times[stage] = given->stages[stage].duration;
        total += (uint64_t)given->stages[stage].duration;
        rebuild.stage_count++;
    }

    lock_take(&worlds.lock);
    struct wire_world *own = world_at(world), *shown = mirror_of(world);
    const size_t at = own->rebuild_steps / 2 % WIRE_KEPT_REBUILDS;
    shown->rebuild_steps = own->rebuild_steps + 1;
    atomic_thread_fence(memory_order_release);
    shown->rebuilds[at] = own->rebuilds[at] = rebuild;
    shown->rebuild_steps = own->rebuild_steps += 2;
    tell(world, WIRE_WORLD_REBUILT, (int64_t)total);
    lock_drop(&worlds.lock);
}

bool worlds_publish(void)
{
    bool complete = true;
    lock_take(&worlds.lock);
    for (uint32_t id = 0; complete && worlds.added > 0 && id <= worlds.added; id++)
        complete = mirror(id);
    worlds.published = complete;
    lock_drop(&worlds.lock);
    return complete;
}

void worlds_after_fork(void)
{
    lock_after_fork(&worlds.lock);
    worlds.published = false;
}
