#include "tracker/frames/nodes.h"

#include "base/hash.h"
#include "tracker/frames/calls.h"
#include "tracker/frames/paths.h"
#include "tracker/frames/stats.h"
#include "tracker/frames/tracks.h"
#include "tracker/memory/chunked_array.h"
#include "tracker/memory/index.h"
#include "tracker/os/lock.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/segment.h"

#include <string.h>

enum { MAX_ENCODED = 4 * VARINT_MAX_SIZE + CALLS_MAX_ENCODED };

static struct {
    struct lock lock;
    struct chunked_array array, calls;
    struct index index;
    _Atomic uint32_t added;
    uint32_t commands;
} nodes;

static struct scope_node *node_at(uint32_t id)
{
    return chunked_array_item(&nodes.array, sizeof(struct scope_node), id);
}

static uint32_t hash_of(const struct node_key *key)
{
    const uint64_t origin = (uint64_t)key->origin.path << 40 ^ (uint64_t)key->origin.thread << 20 ^ key->origin.phase;
    return hash_word((uintptr_t)key->parent ^ (uint64_t)key->stat << 32) + hash_word(origin);
}

static bool matches(uint32_t id, const void *key)
{
    const struct node_key *a = &node_at(id)->key, *b = key;
    return a->parent == b->parent && a->stat == b->stat && memcmp(&a->origin, &b->origin, sizeof a->origin) == 0;
}

static struct scope_node *add(const struct track *track, const struct node_key *key, uint32_t path, bool is_command)
{
    const uint32_t id = nodes.added + 1;
    const struct wire_node wire = {.parent = key->parent->id, .path = path, .track = track->id};
    if (!index_reserve(&nodes.index) ||
        !chunked_array_reserve(&nodes.array, sizeof(struct scope_node), id, WIRE_PART_THREADS) ||
        (is_command && !chunked_array_reserve(&nodes.calls, sizeof(struct calls), nodes.commands, WIRE_PART_THREADS)) ||
        !segment_append(WIRE_NODES, id, &wire, 1))
        return NULL;

    struct scope_node *node = node_at(id);
    *node = (struct scope_node){.key = *key,
                                .wire = SEGMENT_ITEM(struct wire_node, WIRE_NODES, id),
                                .id = id,
                                .path = path,
                                .track = track,
                                .depth = key->parent->depth + 1};
    if (is_command)
        node->calls =
            memset(chunked_array_item(&nodes.calls, sizeof(struct calls), nodes.commands++), 0, sizeof(struct calls));
    nodes.added = id;
    index_add(&nodes.index, hash_of(key), id);
    return node;
}

static struct scope_node *make(const struct track *track, const struct node_key *key, bool is_command)
{
    const enum wire_stat_kind kind = stats_kind(key->stat);
    if (!wire_stat_is_scope(kind) || is_command != (kind == WIRE_STAT_COMMAND)) {
        losses_count(WIRE_LOSS_BAD_CALLS);
        return NULL;
    }
    const struct wire_path place = {key->parent->path, key->stat >> STAT_ID_SHIFT, key->origin, 0};
    const bool has_room =
        key->parent->depth < WIRE_MAX_DEPTH && nodes.added + 1 < segment.sections[WIRE_NODES].capacity;
    const uint32_t path = has_room ? paths_find(&place) : 0;
    struct scope_node *node = NULL;
    if (path != 0) {
        lock_take(&nodes.lock);
        node = add(track, key, path, is_command);
        lock_drop(&nodes.lock);
    }
    if (!node)
        losses_count(WIRE_LOSS_CYCLES);
    return node;
}

/* No other thread adds this track's nodes, so the search cannot miss one. */
struct scope_node *nodes_find(const struct track *track, const struct node_key *key, bool is_command)
{
    const uint32_t id = index_find(&nodes.index, hash_of(key), matches, key);
    return id != 0 && is_command == (node_at(id)->calls != NULL) ? node_at(id) : make(track, key, is_command);
}

/* A sum that was read in a race may have run ahead. It then gains nothing until the truth has caught up. */
static int64_t gain_since(int64_t before, int64_t sum)
{
    return sum > before ? (int64_t)((uint64_t)sum - (uint64_t)before) : 0;
}

static int64_t take_gain(_Atomic int64_t *before, int64_t sum)
{
    const int64_t gain = gain_since(atomic_load_explicit(before, memory_order_relaxed), sum);
    if (gain > 0)
        atomic_store_explicit(before, sum, memory_order_relaxed);
    return gain;
}

/* If the scope opens or closes between the readings, they do not go together, and the bytes wait for the next frame. */
static int64_t take_bytes(struct scope_node *node)
{
    const int64_t tally = node->bytes, sum = wire_open_sum_at(tally, track_allocated(node->track));
    const int64_t gain = tally % 2 == 0 || node->bytes == tally ? gain_since(node->bytes_before, sum) : 0;
    node->bytes_before += gain;
    return gain;
}

bool nodes_end_frame(int64_t now, uint8_t **out, const uint8_t *end)
{
    const uint32_t last = nodes.added;
    bool complete = true;
    for (uint32_t id = 1; id <= last; id++) {
        struct wire_node *wire = SEGMENT_ITEM(struct wire_node, WIRE_NODES, id);
        const int64_t tally = atomic_load_explicit(&wire->time, memory_order_acquire);
        const int64_t time = take_gain(&wire->time_before, wire_open_sum_at(tally, now));
        const int64_t calls = take_gain(&wire->calls_before, atomic_load_explicit(&wire->calls, memory_order_relaxed));
        if (time == 0 && calls == 0)
            continue;

        struct scope_node *node = node_at(id);
        uint8_t spill[MAX_ENCODED];
        complete = end - *out >= MAX_ENCODED;
        uint8_t *at = varint_put(varint_put(varint_put(complete ? *out : spill, id), calls), time);
        at = varint_put(at, take_bytes(node));
        if (node->calls)
            at = calls_end_frame(node->calls, tally & 1, now, at);
        if (complete)
            *out = at;
    }
    return complete;
}

void nodes_after_fork(void)
{
    lock_after_fork(&nodes.lock);
    memset(&nodes.index, 0, sizeof nodes.index);
    nodes.added = nodes.commands = 0;
}
