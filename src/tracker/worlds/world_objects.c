#include "tracker/worlds/world_objects.h"

#include "base/clock.h"
#include "tracker/heap/locked_map.h"
#include "tracker/memory/pages.h"
#include "tracker/segment/losses.h"
#include "tracker/worlds/worlds.h"

static_assert(RESOURCE_KIND_COUNT == LLM_RESOURCE_TEXTURE + 1, "a table for each kind");

enum { ALL_WORLDS = 0, MAX_LEAVERS = 1 << 16 };

/* An object's pair is when it left, or 0 while it is in. A resource's is its users and its bytes. */
struct tables {
    struct handles objects, resources[RESOURCE_KIND_COUNT];
};

struct leaver {
    uint64_t key;
    int64_t time;
    uint32_t world;
};

struct residents {
    struct tables worlds[WIRE_MAX_WORLDS];
    uint32_t first_leaver, leaver_count;
    struct leaver leavers[MAX_LEAVERS];
};

static struct lock lock;
static struct residents *residents;

/* A table has no key 0, and ids often begin there. The price is that UINT64_MAX cannot be told from the id before it.
 */
static uint64_t key_of(uint64_t id)
{
    return id + (id < UINT64_MAX);
}

static bool take_lock(void)
{
    lock_take(&lock);
    if (!residents)
        residents = pages_new(sizeof *residents, WIRE_PART_TABLES);
    if (residents)
        return true;
    lock_drop(&lock);
    losses_count(WIRE_LOSS_WORLD_EVENTS);
    return false;
}

static bool put(struct handles *table, uint64_t key, struct pair pair)
{
    const bool kept = handles_put_pair(table, key, pair);
    if (!kept)
        losses_count(WIRE_LOSS_WORLD_EVENTS);
    return kept;
}

/* Leaves room for one more. */
static void forget_leavers(int64_t now)
{
    for (; residents->leaver_count > 0; residents->leaver_count--) {
        const struct leaver *oldest = &residents->leavers[residents->first_leaver];
        const bool is_recent = now - oldest->time <= WIRE_QUICK_REENTRY;
        if (is_recent && residents->leaver_count < MAX_LEAVERS)
            return;
        struct handles *objects = &residents->worlds[oldest->world].objects;
        struct pair left;
        if (handles_find_pair(objects, oldest->key, &left) && left.first == oldest->time) {
            handles_remove(objects, oldest->key);
            if (is_recent)
                losses_count(WIRE_LOSS_WORLD_EVENTS);
        }
        residents->first_leaver = (residents->first_leaver + 1) % MAX_LEAVERS;
    }
    residents->first_leaver = 0; /* so that a quiet world keeps to the same page */
}

void residents_add_object(uint32_t world, uint64_t object, int64_t bytes)
{
    if (!take_lock())
        return;
    struct handles *objects = &residents->worlds[world].objects;
    struct pair left;
    const bool is_known = handles_find_pair(objects, key_of(object), &left);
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

void residents_remove_object(uint32_t world, uint64_t object)
{
    if (!take_lock())
        return;
    const int64_t now = clock_now();
    forget_leavers(now);
    struct handles *objects = &residents->worlds[world].objects;
    struct pair left;
    if (!handles_find_pair(objects, key_of(object), &left) || left.first != 0) {
        losses_count(WIRE_LOSS_BAD_CALLS);
    } else if (put(objects, key_of(object), (struct pair){now, 0})) {
        residents->leavers[(residents->first_leaver + residents->leaver_count++) % MAX_LEAVERS] =
            (struct leaver){key_of(object), now, world};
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
    struct handles *table = &residents->worlds[world].resources[kind];
    struct pair use = {0, bytes};
    handles_find_pair(table, key, &use);
    use.first++;
    const bool is_first = put(table, key, use) && use.first == 1;
    if (is_first)
        charge(world, kind, 1, bytes);
    return is_first;
}

/* Returns whether this was the last user. */
static bool release(uint32_t world, uint32_t kind, uint64_t key)
{
    struct handles *table = &residents->worlds[world].resources[kind];
    struct pair use;
    if (!handles_find_pair(table, key, &use)) {
        losses_count(WIRE_LOSS_BAD_CALLS);
        return false;
    }
    if (--use.first > 0) {
        put(table, key, use);
        return false;
    }
    handles_remove(table, key);
    charge(world, kind, -1, use.second);
    return true;
}

/* Each world is one user of the resource as all worlds see it. */

void residents_retain(uint32_t world, uint32_t kind, uint64_t resource, int64_t bytes)
{
    if (!take_lock())
        return;
    if (retain(world, kind, key_of(resource), bytes))
        retain(ALL_WORLDS, kind, key_of(resource), bytes);
    lock_drop(&lock);
}

void residents_release(uint32_t world, uint32_t kind, uint64_t resource)
{
    if (!take_lock())
        return;
    if (release(world, kind, key_of(resource))) {
        release(ALL_WORLDS, kind, key_of(resource));
        worlds_end_pressure(world);
    }
    lock_drop(&lock);
}

void residents_after_fork(void)
{
    lock_after_fork(&lock);
    for (uint32_t world = 0; residents && world < WIRE_MAX_WORLDS; world++) {
        lock_after_fork(&residents->worlds[world].objects.lock);
        for (uint32_t kind = 0; kind < RESOURCE_KIND_COUNT; kind++)
            lock_after_fork(&residents->worlds[world].resources[kind].lock);
    }
}
