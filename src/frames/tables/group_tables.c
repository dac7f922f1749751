/* Each stat group's scopes, flat and as a tree, and its counters. */
#include "frames/tables/window_tables.h"

#include "base/xalloc.h"
#include "frames/tables/aggregate.h"
#include "frames/tables/per_second.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CALLS, INCLUSIVE_MEAN, INCLUSIVE_MAX, EXCLUSIVE_MEAN, EXCLUSIVE_MAX, BYTES, CALLS_MAX };

static const struct table_column scope_columns[] = {
    [CALLS] = {"calls", "CALLS", TABLE_COUNT, .importance = 4, .sums = true},
    [INCLUSIVE_MEAN] = {"inclusive_mean", "INC AVG", TABLE_TIME, .importance = 6},
    [INCLUSIVE_MAX] = {"inclusive_max", "INC MAX", TABLE_TIME, .importance = 5},
    [EXCLUSIVE_MEAN] = {"exclusive_mean", "EXC AVG", TABLE_TIME, .importance = 3, .sums = true},
    [EXCLUSIVE_MAX] = {"exclusive_max", "EXC MAX", TABLE_TIME, .importance = 2},
    [BYTES] = {"allocated", "ALLOC", TABLE_BYTES, .importance = 1},
    [CALLS_MAX] = {"calls_max", "CALLS MAX", TABLE_COUNT, .importance = 0},
};

/* In a tree, the top rows are threads. A key holds the group, and a thread's track or a scope's stat. */
enum { GROUP_SHIFT = 32, ALL_GROUPS = 0 };

static uint64_t key_of(uint32_t group, uint32_t id)
{
    return (uint64_t)group << GROUP_SHIFT | id;
}

static uint32_t group_of(const struct aggregate_row *row)
{
    return (uint32_t)(row->key >> GROUP_SHIFT);
}

static void add_scope(struct aggregate *aggregate, uint32_t row, const struct frame_scope *scope, bool outermost)
{
    aggregate_add(aggregate, row, MEASURE_CALLS, scope->calls);
    aggregate_add(aggregate, row, MEASURE_OWN_TIME, scope->own_time);
    aggregate_add(aggregate, row, MEASURE_TIME, outermost ? scope->time : 0);
    aggregate_add(aggregate, row, MEASURE_BYTES, outermost ? scope->bytes : UNAVAILABLE);
}

/* The nearest enclosing scope of the same stat, or without `same_stat` of the same group; or NO_PARENT. */
static uint32_t find_around(const struct timing *timing, const struct frame_stats *frame, size_t index, bool same_stat)
{
    const struct stat_info *own = timing_stat(timing, frame->scopes[index].path);
    uint32_t at = frame->scopes[index].parent;
    for (size_t depth = 0; at != NO_PARENT && depth <= WIRE_MAX_DEPTH; depth++, at = frame->scopes[at].parent) {
        const struct stat_info *stat = timing_stat(timing, frame->scopes[at].path);
        if (same_stat ? stat == own : stat->group == own->group)
            return at;
    }
    return NO_PARENT;
}

/* A stat that lies within itself counts its inclusive time once. */
static void aggregate_flat(struct aggregate *aggregate, const struct timing *timing)
{
    for (aggregate->frame = 0; aggregate->frame < window_size(aggregate->window); aggregate->frame++) {
        const struct frame_stats *frame = window_frame(aggregate->window, aggregate->frame);
        for (size_t i = 0; i < frame->scope_count; i++) {
            const uint32_t stat = timing->paths[frame->scopes[i].path].stat;
            const uint32_t row = aggregate_row(aggregate, NO_PARENT, key_of(timing->stats[stat].group, stat), NULL);
            add_scope(aggregate, row, &frame->scopes[i], find_around(timing, frame, i, true) == NO_PARENT);
        }
    }
}

static void aggregate_tree_of_frame(struct aggregate *aggregate, const struct timing *timing, bool by_group,
                                    uint32_t *rows)
{
    const struct frame_stats *frame = window_frame(aggregate->window, aggregate->frame);
    for (size_t i = 0; i < frame->scope_count; i++) {
        const struct frame_scope *scope = &frame->scopes[i];
        const uint32_t stat = timing->paths[scope->path].stat;
        const uint32_t group = by_group ? timing->stats[stat].group : ALL_GROUPS;
        const uint32_t around = by_group ? find_around(timing, frame, i, false) : scope->parent;
        const uint32_t parent = around != NO_PARENT
                                    ? rows[around]
                                    : aggregate_row(aggregate, NO_PARENT, key_of(group, scope->track), scope->thread);
        if (around == NO_PARENT) {
            aggregate_add(aggregate, parent, MEASURE_TIME, scope->time);
            aggregate_add(aggregate, parent, MEASURE_BYTES, scope->bytes);
        }
        rows[i] = aggregate_row(aggregate, parent, key_of(group, stat), NULL);
        add_scope(aggregate, rows[i], scope, true);
    }
}

static void aggregate_tree(struct aggregate *aggregate, const struct timing *timing, bool by_group)
{
    uint32_t *rows = NULL; /* of the frame's scopes */
    size_t capacity = 0;
    for (aggregate->frame = 0; aggregate->frame < window_size(aggregate->window); aggregate->frame++) {
        XRESERVE(rows, capacity, window_frame(aggregate->window, aggregate->frame)->scope_count);
        aggregate_tree_of_frame(aggregate, timing, by_group, rows);
    }
    free(rows);
}

static void show_scope(struct aggregate *aggregate, size_t index, const struct timing *timing, struct table *table)
{
    const struct aggregate_row *row = &aggregate->rows[index];
    const struct stat_info *stat = row->text ? NULL : &timing->stats[(uint32_t)row->key];
    const char *name = stat ? stat->name : row->text;
    const bool waits = stat && stat->kind == WIRE_STAT_WAIT;
    const struct table_row head = {.name = name,
                                   .label = waits ? table_format(table, "%s (wait)", name) : NULL,
                                   .severity = waits  ? TABLE_FAINT
                                               : stat ? TABLE_PLAIN
                                                      : TABLE_STRONG};
    aggregate_show(aggregate, index, table, &head);
    aggregate_set_mean(aggregate, index, MEASURE_TIME, INCLUSIVE_MEAN);
    aggregate_set_most(aggregate, index, MEASURE_TIME, INCLUSIVE_MAX);
    aggregate_set_mean(aggregate, index, MEASURE_BYTES, BYTES);
    if (!stat)
        return;
    aggregate_set_mean(aggregate, index, MEASURE_CALLS, CALLS);
    aggregate_set_most(aggregate, index, MEASURE_CALLS, CALLS_MAX);
    aggregate_set_mean(aggregate, index, MEASURE_OWN_TIME, EXCLUSIVE_MEAN);
    aggregate_set_most(aggregate, index, MEASURE_OWN_TIME, EXCLUSIVE_MAX);
}

struct table *scope_tree_add(struct tables *tables, const struct table *head, const struct timing *timing,
                             const struct frame_window *window, bool by_maximum)
{
    struct table_column columns[COUNT_OF(scope_columns)];
    memcpy(columns, scope_columns, sizeof columns);
    if (by_maximum) {
        columns[INCLUSIVE_MAX].importance = 9;
        columns[EXCLUSIVE_MAX].importance = 8;
        columns[CALLS_MAX].importance = 7;
    }
    struct table *table = TABLE_ADD(tables, .name = head->name, .title = head->title, .description = head->description,
                                    .row_title = "SCOPE", TABLE_COLUMNS(columns), .order = TABLE_LARGEST_FIRST,
                                    .window = window_for_table(window, "thread"));
    struct aggregate aggregate = {.window = window};
    aggregate_tree(&aggregate, timing, false);
    for (size_t i = 0; i < aggregate.count; i++)
        show_scope(&aggregate, i, timing, table);
    aggregate_free(&aggregate);
    return table;
}

enum { MEAN, MAX, MIN, LAST };

static const struct table_column counter_columns[] = {
    [MEAN] = {"mean", "AVG", TABLE_BY_ROW, .importance = 3},
    [MAX] = {"max", "MAX", TABLE_BY_ROW, .importance = 2},
    [MIN] = {"min", "MIN", TABLE_BY_ROW, .importance = 1},
    [LAST] = {"last", "LAST", TABLE_BY_ROW, .importance = 0},
};

struct counter {
    double total, most, least, last;
    size_t samples;
    bool seen;
};

static void add_sample(struct counter *counter, double value, bool partial)
{
    const bool first = counter->samples++ == 0;
    counter->total += value;
    counter->most = first ? value : fmax(counter->most, value);
    if (first || !partial) {
        counter->least = first ? value : fmin(counter->least, value);
        counter->last = value;
    }
    counter->seen = true;
}

/* A stat that is not cleared each frame shows its present value at once, even in a frame that is left out of the
 * window. */
static void count(struct counter *counters, const struct timing *timing, const struct frame_window *window)
{
    for (size_t i = 0; i < window_size(window); i++) {
        const struct frame_stats *frame = window_frame(window, i);
        for (const struct frame_value *value = frame->values; value < frame->values + frame->value_count; value++)
            add_sample(&counters[value->stat], value->value,
                       frame->open && wire_stat_clears(timing->stats[value->stat].kind));
    }
    for (size_t i = 0; window->present && timing->open && i < timing->open->value_count; i++) {
        const struct frame_value *value = &timing->open->values[i];
        if (!wire_stat_clears(timing->stats[value->stat].kind)) {
            counters[value->stat].last = value->value;
            counters[value->stat].seen = true;
        }
    }
}

static void show_counter(struct table *table, const struct stat_info *stat, const struct counter *counter,
                         const struct frame_window *window)
{
    const enum table_type type = stat->kind == WIRE_STAT_MEMORY   ? TABLE_BYTES
                                 : wire_stat_is_float(stat->kind) ? TABLE_NUMBER
                                                                  : TABLE_COUNT;
    const bool per_second = wire_stat_clears(stat->kind) && !window_has_frames(window);
    struct table_row *row =
        TABLE_ADD_ROW(table, .name = stat->name, .type = type, .note = per_second ? PER_SECOND : NULL);
    const bool sampled = counter->samples > 0;
    const double mean =
        sampled ? counter->total / (per_second ? window_divisor(window) : (double)counter->samples) : NAN;
    /* Stand-ins for frames are only about a second long, which must not put the average outside its bounds. */
    table_set(row, MEAN, mean);
    table_set(row, MAX, sampled ? (per_second ? fmax(counter->most, mean) : counter->most) : NAN);
    table_set(row, MIN, sampled ? (per_second ? fmin(counter->least, mean) : counter->least) : NAN);
    table_set(row, LAST, counter->last);
}

enum part { FLAT, TREE, COUNTERS, PART_COUNT };

/* A group's tables are made when they are first needed. */
struct group_tables {
    struct tables *tables;
    const struct timing *timing;
    const struct frame_window *window;
    struct table *made[WIRE_MAX_STAT_GROUPS][PART_COUNT];
};

static struct table *table_of(struct group_tables *all, uint32_t group, enum part part)
{
    static const struct table heads[] = {
        [FLAT] = {.name = "group", .row_title = "SCOPE", TABLE_COLUMNS(scope_columns), .order = TABLE_LARGEST_FIRST},
        [TREE] = {.name = "tree", .row_title = "SCOPE", TABLE_COLUMNS(scope_columns), .order = TABLE_LARGEST_FIRST},
        [COUNTERS] = {.name = "group_counters", .row_title = "COUNTER", TABLE_COLUMNS(counter_columns)},
    };
    if (!all->made[group][part]) {
        const bool framed = window_has_frames(all->window);
        struct table head = heads[part];
        head.subject = head.title = all->timing->groups[group].name;
        head.description = part == COUNTERS ? "counters" : framed ? "scopes, per frame" : "scopes, " PER_SECOND;
        head.window = window_for_table(all->window, part == TREE ? "thread" : "process");
        all->made[group][part] = tables_add(all->tables, &head);
    }
    return all->made[group][part];
}

static void add_scopes(struct group_tables *all, enum part part)
{
    struct aggregate aggregate = {.window = all->window};
    if (part == TREE)
        aggregate_tree(&aggregate, all->timing, true);
    else
        aggregate_flat(&aggregate, all->timing);
    for (size_t i = 0; i < aggregate.count; i++)
        show_scope(&aggregate, i, all->timing, table_of(all, group_of(&aggregate.rows[i]), part));
    aggregate_free(&aggregate);
}

static void add_counters(struct group_tables *all)
{
    const struct timing *timing = all->timing;
    struct counter *counters = xalloc(timing->stat_count, sizeof *counters);
    count(counters, timing, all->window);
    for (size_t id = 1; id < timing->stat_count; id++)
        if (counters[id].seen)
            show_counter(table_of(all, timing->stats[id].group, COUNTERS), &timing->stats[id], &counters[id],
                         all->window);
    free(counters);
}

static void explain(struct group_tables *all, uint32_t id)
{
    const struct stat_group *group = &all->timing->groups[id];
    if (group->on && (all->made[id][FLAT] || all->made[id][COUNTERS]))
        return;
    for (enum part part = FLAT; part <= TREE; part++) {
        if (group->on)
            table_say(table_of(all, id, part), "Nothing in this group was counted lately.");
        else if (all->timing->state == PROCESS_LIVE)
            table_say(table_of(all, id, part), "This group is off; 'stat group enable %s' switches it on.",
                      group->name);
        else
            table_say(table_of(all, id, part), "This group was off.");
    }
}

void group_tables_add(struct tables *tables, const struct timing *timing, const struct frame_window *window)
{
    if (timing->group_count <= WIRE_FIRST_STAT_GROUP)
        return;
    struct group_tables all = {.tables = tables, .timing = timing, .window = window};
    add_scopes(&all, FLAT);
    add_scopes(&all, TREE);
    add_counters(&all);
    for (uint32_t id = WIRE_FIRST_STAT_GROUP; window->present && id < timing->group_count; id++)
        explain(&all, id);
}
