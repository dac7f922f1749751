#include "tracker/worlds/world_objects.h"

#include "base/clock.h"
#include "tracker/heap/locked_map.h"
#include "tracker/memory/pages.h"
#include "tracker/segment/losses.h"
#include "tracker/worlds/worlds.h"

static_assert(RESOURCE_KIND_COUNT == LLM_RESOURCE_TEXTURE + 1, "a table for each kind");

enum { ALL_WORLDS = 0, MAX_EVICTIONS = 1 << 16 };

/* An object's pair is when it left, or 0 while it is in. A resource's is its users and its bytes. */
struct tables {
    struct locked_map objects, resources[RESOURCE_KIND_COUNT];
};

struct evicted {
    uint64_t key;
    int64_t time;
    uint32_t world;
};

struct residency {
    struct tables worlds[WIRE_MAX_WORLDS];
    uint32_t first_evicted, evicted_count;
    struct evicted evictions[MAX_EVICTIONS];
};

static struct lock lock;
static struct residency *residency;

/* A table has no key 0, and ids often begin there. The price is that UINT64_MAX cannot be told from the id before it.
 */
static uint64_t key_of(uint64_t id)
{
    return id + (id < UINT64_MAX);
}

static bool take_lock(void)
{
    lock_take(&lock);
    if (!residency)
        residency = pages_new(sizeof *residency, WIRE_PART_TABLES);
    if (residency)
        return true;
    lock_drop(&lock);
    losses_count(WIRE_LOSS_WORLD_EVENTS);
    return false;
}

static bool put(struct locked_map *table, uint64_t key, struct pair pair)
{
    const bool kept = locked_map_put_pair(table, key, pair);
    if (!kept)
        losses_count(WIRE_LOSS_WORLD_EVENTS);
    return kept;
}

/* Leaves room for one more. */
static void forget_evictions(int64_t now)
{
    for (; residency->evicted_count > 0; residency->evicted_count--) {
        const struct evicted *oldest = &residency->evictions[residency->first_evicted];
        const bool is_recent = now - oldest->time <= WIRE_QUICK_REENTRY;
        if (is_recent && residency->evicted_count < MAX_EVICTIONS)
            return;
        struct locked_map *objects = &residency->worlds[oldest->world].objects;
        struct pair left;
        if (locked_map_find_pair(objects, oldest->key, &left) && left.first == oldest->time) {
            locked_map_remove(objects, oldest->key);
            if (is_recent)
                losses_count(WIRE_LOSS_WORLD_EVENTS);
        }
        residency->first_evicted = (residency->first_evicted + 1) % MAX_EVICTIONS;
    }
    residency->first_evicted = 0; /* so that a quiet world keeps to the same page */
}

void world_objects_add_object(uint32_t world, uint64_t object, int64_t bytes)
{
    if (!take_lock())
        return;
    struct locked_map *objects = &residency->worlds[world].objects;
    struct pair left;
    const bool is_known = locked_map_find_pair(objects, key_of(object), &left);
    if (is_known && left.first == 0) {
        losses_count(WIRE_LOSS_BAD_CALLS);
    } else if (put(objects, key_of(object), (struct pair){0, 0})) {
        const int64_t away = is_known ? clock_now() - left.first : INT64_MAX;
        worlds_add_to_level(world, WIRE_LEVEL_OBJECTS, 1);
        worlds_tell(world, WIRE_WORLD_STREAMED_IN, bytes);
        if (away <= WIRE_QUICK_REENTRY)
            worlds_tell(world, WIRE_WORLD_REENTERED, away);
    }
    lock_drop(&lock);
}

void world_objects_remove_object(uint32_t world, uint64_t object)
{
    if (!take_lock())
        return;
    const int64_t now = clock_now();
    forget_evictions(now);
    struct locked_map *objects = &residency->worlds[world].objects;
    struct pair left;
    if (!locked_map_find_pair(objects, key_of(object), &left) || left.first != 0) {
        losses_count(WIRE_LOSS_BAD_CALLS);
    } else if (put(objects, key_of(object), (struct pair){now, 0})) {
        residency->evictions[(residency->first_evicted + residency->evicted_count++) % MAX_EVICTIONS] =
            (struct evicted){key_of(object), now, world};
        worlds_add_to_level(world, WIRE_LEVEL_OBJECTS, -1);
        worlds_tell(world, WIRE_WORLD_STREAMED_OUT, 0);
    }
    lock_drop(&lock);
}

static void charge(uint32_t world, uint32_t kind, int64_t resources, int64_t bytes)
{
    worlds_add_to_level(world, WIRE_LEVEL_RESOURCES + kind, resources);
    worlds_add_to_level(world, WIRE_LEVEL_RESOURCE_BYTES + kind, resources * bytes);
}

/* Returns whether this is the first user, whose size then stands until the last has gone. */
static bool retain(uint32_t world, uint32_t kind, uint64_t key, int64_t bytes)
{
    struct locked_map *table = &residency->worlds[world].resources[kind];
    struct pair use = {0, bytes};
    locked_map_find_pair(table, key, &use);
    use.first++;
    const bool is_first = put(table, key, use) && use.first == 1;
    if (is_first)
        charge(world, kind, 1, bytes);
    return is_first;
}

/* Returns whether this was the last user. */
static bool release(uint32_t world, uint32_t kind, uint64_t key)
{
    struct locked_map *table = &residency->worlds[world].resources[kind];
    struct pair use;
    if (!locked_map_find_pair(table, key, &use)) {
        losses_count(WIRE_LOSS_BAD_CALLS);
        return false;
    }
    if (--use.first > 0) {
        put(table, key, use);
        return false;
    }
    locked_map_remove(table, key);
    charge(world, kind, -1, use.second);
    return true;
}

/* Each world is one user of the resource as all worlds see it. */

void world_objects_retain(uint32_t world, uint32_t kind, uint64_t resource, int64_t bytes)
{
    if (!take_lock())
        return;
    if (retain(world, kind, key_of(resource), bytes))
        retain(ALL_WORLDS, kind, key_of(resource), bytes);
    lock_drop(&lock);
}

void world_objects_release(uint32_t world, uint32_t kind, uint64_t resource)
{
    if (!take_lock())
        return;
    if (release(world, kind, key_of(resource))) {
        release(ALL_WORLDS, kind, key_of(resource));
        worlds_end_pressure(world);
    }
    lock_drop(&lock);
}

void world_objects_after_fork(void)
{
    lock_after_fork(&lock);
    for (uint32_t world = 0; residency && world < WIRE_MAX_WORLDS; world++) {
        lock_after_fork(&residency->worlds[world].objects.lock);
        for (uint32_t kind = 0; kind < RESOURCE_KIND_COUNT; kind++)
            lock_after_fork(&residency->worlds[world].resources[kind].lock);
    }
}
