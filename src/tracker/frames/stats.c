#include "tracker/frames/stats.h"

#include "base/ascii.h"
#include "base/hash.h"
#include "base/varint.h"
#include "tracker/memory/chunked_array.h"
#include "tracker/memory/index.h"
#include "tracker/names.h"
#include "tracker/os/lock.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/segment.h"

#include <llm/stats.h>
#include <string.h>

/* Group 1 has no item, so its switch stays off. */
enum { REFUSED = sizeof(struct wire_stat_group), SWITCH_MASK = (1 << STAT_ID_SHIFT) - 1 };
static_assert(WIRE_MAX_STAT_GROUPS * sizeof(struct wire_stat_group) == SWITCH_MASK + 1, "as llm_stat_is_on has it");

struct stat {
    struct wire_stat wire;
    uint32_t next_counter;
};

SPARSE static uint8_t all_off[SWITCH_MASK + 1];
const uint8_t *llm_switches_ = all_off;

SPARSE static struct {
    struct lock lock;
    bool published;

    /* While the groups are published, the switches that count are those in the segment. */
    struct wire_stat_group groups[WIRE_MAX_STAT_GROUPS];
    bool was_switched[WIRE_MAX_STAT_GROUPS];
    _Atomic uint32_t groups_added;
    const char *choices;

    struct chunked_array array;
    struct index index;
    _Atomic uint32_t added, first_counter;
} stats;

static uint32_t group_count(void)
{
    return WIRE_FIRST_STAT_GROUP + stats.groups_added;
}

static uint32_t group_of(uint32_t handle)
{
    return (handle & SWITCH_MASK) / sizeof(struct wire_stat_group);
}

static uint32_t handle_of(uint32_t group, uint32_t id)
{
    return id << STAT_ID_SHIFT | group * (uint32_t)sizeof(struct wire_stat_group);
}

static bool is_group(uint32_t handle)
{
    const uint32_t group = group_of(handle);
    const bool known = handle == handle_of(group, 0) && group >= WIRE_FIRST_STAT_GROUP && group < group_count();
    if (!known && handle != REFUSED)
        losses_count(WIRE_LOSS_BAD_CALLS);
    return known;
}

static struct stat *stat_at(uint32_t id)
{
    return chunked_array_item(&stats.array, sizeof(struct stat), id);
}

static void point_switches_at(const void *table)
{
    __atomic_store_n(&llm_switches_, table, __ATOMIC_RELEASE);
}

static void set_switch(uint32_t group, bool on)
{
    stats.groups[group].on = on;
    if (stats.published)
        SEGMENT_ITEM(struct wire_stat_group, WIRE_STAT_GROUPS, group)->on = on;
}

static bool is_named(uint32_t group, const char *name, size_t length)
{
    const struct name_text own = names_label(stats.groups[group].name);
    return own.length == length && ascii_same_letters(own.bytes, name, length);
}

static void apply_choices(uint32_t group)
{
    for (const char *at = stats.choices; at && *at; at += *at == ',') {
        const bool on = *at != '-';
        at += !on;
        const size_t length = strcspn(at, ",");
        if (is_named(group, at, length) || (length == 1 && *at == '*')) {
            set_switch(group, on);
            stats.was_switched[group] = true;
        }
        at += length;
    }
}

static bool mirror_group(uint32_t group)
{
    if (!segment_append(WIRE_STAT_GROUPS, group, &stats.groups[group], 1))
        return false;
    point_switches_at(segment.sections[WIRE_STAT_GROUPS].items); /* its first page holds them all */
    return true;
}

static uint32_t find_group(const char *name, size_t length)
{
    for (uint32_t group = WIRE_FIRST_STAT_GROUP; group < group_count(); group++)
        if (is_named(group, name, length))
            return group;
    return 0;
}

static uint32_t add_group(const char *name, bool verbose)
{
    const uint32_t group = group_count(), label = names_register_label(name);
    if (group == WIRE_MAX_STAT_GROUPS || label < WIRE_ID_FIRST)
        return 0;
    stats.groups[group] = (struct wire_stat_group){.on = !verbose, .verbose = verbose, .name = label};
    if (stats.published && !mirror_group(group))
        return 0;
    apply_choices(group);
    stats.groups_added++;
    return group;
}

/* A quick scope may have met the group before its declaration did. */
static void make_verbose(uint32_t group)
{
    stats.groups[group].verbose = true;
    if (stats.published)
        SEGMENT_ITEM(struct wire_stat_group, WIRE_STAT_GROUPS, group)->verbose = true;
    if (!stats.was_switched[group])
        set_switch(group, false);
}

static uint32_t refuse(enum wire_loss loss)
{
    losses_count(loss);
    return REFUSED;
}

uint32_t stats_register_group(const char *name, bool verbose)
{
    if (!name || !*name)
        return refuse(WIRE_LOSS_BAD_CALLS);
    const size_t length = strnlen(name, WIRE_MAX_NAME + 1);
    uint32_t group = find_group(name, length);
    if (group != 0 && !verbose)
        return handle_of(group, 0);

    lock_take(&stats.lock);
    group = find_group(name, length);
    if (group == 0)
        group = add_group(name, verbose);
    else if (verbose && !stats.groups[group].verbose)
        make_verbose(group);
    lock_drop(&stats.lock);
    return group != 0 ? handle_of(group, 0) : refuse(WIRE_LOSS_STATS);
}

void stats_switch_group(uint32_t group, bool on)
{
    if (!is_group(group))
        return;
    lock_take(&stats.lock);
    set_switch(group_of(group), on);
    stats.was_switched[group_of(group)] = true;
    lock_drop(&stats.lock);
}

void stats_choose_groups(const char *list)
{
    lock_take(&stats.lock);
    stats.choices = list;
    for (uint32_t group = WIRE_FIRST_STAT_GROUP; group < group_count(); group++)
        apply_choices(group);
    lock_drop(&stats.lock);
}

static uint32_t hash_of(const struct wire_stat *key)
{
    return hash_word((uint64_t)key->name << 32 | (uint32_t)key->group << 16 | key->kind);
}

static bool matches(uint32_t id, const void *key)
{
    const struct wire_stat *a = &stat_at(id)->wire, *b = key;
    return a->name == b->name && a->group == b->group && a->kind == b->kind;
}

static bool mirror_stat(uint32_t id)
{
    const struct wire_stat *stat = &stat_at(id)->wire;
    const struct wire_stat copy = {stat->name, stat->group, stat->kind, stat->value};
    return segment_append(WIRE_STATS, id, &copy, 1);
}

static uint32_t add_stat(const struct wire_stat *key)
{
    const uint32_t id = stats.added + 1;
    if (id == WIRE_MAX_STATS || !index_reserve(&stats.index) ||
        !chunked_array_reserve(&stats.array, sizeof(struct stat), id, WIRE_PART_TABLES))
        return 0;
    *stat_at(id) = (struct stat){{key->name, key->group, key->kind, 0}, stats.first_counter};
    if (stats.published && !mirror_stat(id))
        return 0;
    stats.added = id;
    if (!wire_stat_is_scope(key->kind))
        stats.first_counter = id;
    index_add(&stats.index, hash_of(key), id);
    return id;
}

uint32_t stats_register(uint32_t group, const char *name, uint32_t kind)
{
    if (!is_group(group))
        return REFUSED;
    if (!name || !*name || kind >= WIRE_STAT_KIND_COUNT)
        return refuse(WIRE_LOSS_BAD_CALLS);

    const struct wire_stat key = {names_register_label(name), (uint16_t)group_of(group), (uint16_t)kind, 0};
    uint32_t id = index_find(&stats.index, hash_of(&key), matches, &key);
    if (id == 0) {
        lock_take(&stats.lock);
        id = index_find(&stats.index, hash_of(&key), matches, &key);
        id = id != 0 ? id : add_stat(&key);
        lock_drop(&stats.lock);
    }
    return id != 0 ? handle_of(key.group, id) : refuse(WIRE_LOSS_STATS);
}

enum wire_stat_kind stats_kind(uint32_t stat)
{
    const uint32_t id = stat >> STAT_ID_SHIFT;
    const bool known = id != 0 && id <= stats.added && stat == handle_of(stat_at(id)->wire.group, id);
    return known ? stat_at(id)->wire.kind : WIRE_STAT_KIND_COUNT;
}

static int64_t add_floats(_Atomic int64_t *sum, int64_t term)
{
    int64_t before = atomic_load_explicit(sum, memory_order_relaxed), after;
    do
        after = wire_bits_of(wire_float_of(before) + wire_float_of(term));
    while (!atomic_compare_exchange_weak(sum, &before, after));
    return after;
}

static void mirror_value(uint32_t id, int64_t value)
{
    atomic_store_explicit(&SEGMENT_ITEM(struct wire_stat, WIRE_STATS, id)->value, value, memory_order_relaxed);
}

void stats_change(uint32_t stat, bool add, int64_t value, bool mirror)
{
    struct wire_stat *own = &stat_at(stat >> STAT_ID_SHIFT)->wire;
    if (!add)
        atomic_store_explicit(&own->value, value, memory_order_relaxed);
    else if (wire_stat_is_float(own->kind))
        value = add_floats(&own->value, value);
    else
        value = (int64_t)((uint64_t)atomic_fetch_add(&own->value, value) + (uint64_t)value);
    if (mirror)
        mirror_value(stat >> STAT_ID_SHIFT, value);
}

bool stats_end_frame(uint8_t **out, const uint8_t *end)
{
    bool complete = true;
    for (uint32_t id = stats.first_counter; id != 0; id = stat_at(id)->next_counter) {
        struct wire_stat *stat = &stat_at(id)->wire;
        const bool clears = wire_stat_clears(stat->kind);
        const int64_t value = clears ? atomic_exchange(&stat->value, 0) : stat->value;
        mirror_value(id, clears ? 0 : value);
        if (!llm_stat_is_on(handle_of(stat->group, id)))
            continue;
        complete = end - *out >= 2 * (ptrdiff_t)VARINT_MAX_SIZE;
        if (complete)
            *out = varint_put(varint_put(*out, id), value);
    }
    return complete;
}

bool stats_publish(void)
{
    bool complete = true;
    lock_take(&stats.lock);
    for (uint32_t group = WIRE_FIRST_STAT_GROUP; complete && group < group_count(); group++)
        complete = mirror_group(group);
    for (uint32_t id = 1; complete && id <= stats.added; id++)
        complete = mirror_stat(id);
    stats.published = complete;
    if (!complete)
        point_switches_at(all_off);
    lock_drop(&stats.lock);
    return complete;
}

void stats_after_fork(void)
{
    lock_after_fork(&stats.lock);
    for (uint32_t group = WIRE_FIRST_STAT_GROUP; stats.published && group < group_count(); group++)
        stats.groups[group].on = SEGMENT_ITEM(struct wire_stat_group, WIRE_STAT_GROUPS, group)->on;
    stats.published = false;
    point_switches_at(all_off);
}
