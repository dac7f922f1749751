#include "tracker/heap/code_gauges.h"

#include "base/hash.h"
#include "tracker/memory/chunked_array.h"
#include "tracker/memory/index.h"
#include "tracker/segment/segment.h"
#include "tracker/unwind/sites.h"

struct gauge_key {
    uintptr_t function; /* its first address; 0 for the module as a whole */
    uint32_t module, parent;
};

/* Item 0 is left empty. */
static struct {
    struct chunked_array keys;
    struct index index;
    uint32_t last;
} gauges;

static struct gauge_key *key_at(uint32_t id)
{
    return chunked_array_item(&gauges.keys, sizeof(struct gauge_key), id);
}

static bool matches(uint32_t id, const void *key)
{
    const struct gauge_key *a = key_at(id), *b = key;
    return a->function == b->function && a->module == b->module;
}

static bool mirror(uint32_t id)
{
    const struct wire_code_gauge wire = {.module = key_at(id)->module, .parent = key_at(id)->parent};
    return segment_append(WIRE_CODE_GAUGES, id, &wire, 1);
}

static uint32_t find_or_add(struct gauge_key key)
{
    const uint32_t hash = hash_word((uint64_t)key.function << 12 ^ key.module), id = gauges.last + 1;
    const uint32_t found = index_find(&gauges.index, hash, matches, &key);
    if (found || !index_reserve(&gauges.index) ||
        !chunked_array_reserve(&gauges.keys, sizeof key, id, WIRE_PART_TABLES))
        return found;
    *key_at(id) = key;
    if (!mirror(id))
        return 0;
    gauges.last = id;
    index_add(&gauges.index, hash, id);
    return id;
}

uint32_t code_gauges_find(uint32_t site)
{
    if (site == 0)
        return 0;
    const struct site_place place = sites_place(site);
    const uint32_t parent = find_or_add((struct gauge_key){.module = place.module});
    return parent ? find_or_add((struct gauge_key){place.function, place.module, parent}) : 0;
}

uint32_t code_gauges_parent(uint32_t gauge)
{
    return key_at(gauge)->parent;
}

bool code_gauges_publish(void)
{
    bool complete = true;
    for (uint32_t id = 1; complete && id <= gauges.last; id++)
        complete = mirror(id);
    return complete;
}
