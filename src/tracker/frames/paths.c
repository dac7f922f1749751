#include "tracker/frames/paths.h"

#include "base/hash.h"
#include "tracker/memory/chunked_array.h"
#include "tracker/memory/index.h"
#include "tracker/os/lock.h"
#include "tracker/segment/segment.h"

#include <string.h>

struct path {
    struct wire_path key;
    uint32_t command; /* the innermost path around this one, or itself, that has an origin; 0 for none */
    uint32_t links;   /* in that command's chain */
};

static struct {
    struct lock lock;
    struct chunked_array array;
    struct index index;
    _Atomic uint32_t added;
} paths;

static const struct path *path_at(uint32_t id)
{
    static const struct path top;
    return id != 0 ? chunked_array_item(&paths.array, sizeof(struct path), id) : &top;
}

static bool matches(uint32_t id, const void *key)
{
    return memcmp(&path_at(id)->key, key, sizeof(struct wire_path)) == 0;
}

static uint32_t add(const struct wire_path *key, uint32_t hash)
{
    const uint32_t id = paths.added + 1;
    if (!index_reserve(&paths.index) ||
        !chunked_array_reserve(&paths.array, sizeof(struct path), id, WIRE_PART_TABLES) ||
        !segment_append(WIRE_PATHS, id, key, 1))
        return 0;
    const struct path *parent = path_at(key->parent);
    struct path *path = chunked_array_item(&paths.array, sizeof *path, id);
    *path = key->origin.thread != 0 ? (struct path){*key, id, path_at(key->origin.path)->links + 1}
                                    : (struct path){*key, parent->command, parent->links};
    paths.added = id;
    index_add(&paths.index, hash, id);
    return id;
}

uint32_t paths_find(const struct wire_path *key)
{
    const uint32_t hash = hash_bytes(key, sizeof *key);
    uint32_t id = index_find(&paths.index, hash, matches, key);
    if (id == 0) {
        lock_take(&paths.lock);
        id = index_find(&paths.index, hash, matches, key);
        id = id != 0 ? id : add(key, hash);
        lock_drop(&paths.lock);
    }
    return id;
}

bool paths_has(uint32_t path)
{
    return path <= paths.added;
}

static const struct wire_path *command_around(uint32_t path)
{
    return path_at(path)->command != 0 ? &path_at(path_at(path)->command)->key : NULL;
}

/* The same command, queued by the same pool of threads from the same sort of scope. */
static bool repeats(const struct wire_path *link, uint32_t stat, struct wire_origin origin)
{
    return link->stat == stat && link->origin.thread == origin.thread && link->origin.phase == origin.phase &&
           path_at(link->origin.path)->key.stat == path_at(origin.path)->key.stat;
}

struct wire_origin paths_bound_origin(uint32_t stat, struct wire_origin origin)
{
    const struct wire_path *newest = command_around(origin.path);
    for (const struct wire_path *link = newest; link; link = command_around(link->origin.path))
        if (repeats(link, stat, origin))
            return link->origin;
    return newest && path_at(origin.path)->links >= WIRE_MAX_CHAIN ? newest->origin : origin;
}

bool paths_publish(void)
{
    bool complete = true;
    for (uint32_t id = 1; complete && id <= paths.added; id++)
        complete = segment_append(WIRE_PATHS, id, &path_at(id)->key, 1);
    return complete;
}

void paths_after_fork(void)
{
    lock_after_fork(&paths.lock);
}
