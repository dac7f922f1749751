#include "model/history.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/name_map.h"
#include "model/figure.h"
#include "model/origin.h"

#include <stdlib.h>
#include <string.h>

enum { SLOTS = 128, HALF = SLOTS / 2, MINUTE_SLOTS = 60 };

/* All series share the slots' times. When they run out, HISTORY_ALL doubles its step, and the other slides on. */
struct axis {
    int64_t begin, step;
    size_t used;
};

struct series {
    int64_t latest; /* UNAVAILABLE if the newest moment lacks the row */
    int64_t slots[HISTORY_RANGE_COUNT][SLOTS];
};

struct table {
    struct name_map index;
    struct series *series; /* index.count of them */
    size_t capacity;
};

enum { TABLES = GROUP_COUNT * HISTORY_PART_COUNT };

struct history {
    bool begun;
    int64_t started, oldest, newest;
    struct axis axes[HISTORY_RANGE_COUNT];
    struct table tables[TABLES];
};

static size_t table_of(enum group_id group, enum history_part part)
{
    return (size_t)group * HISTORY_PART_COUNT + part;
}

static void free_table(struct table *table)
{
    name_map_free(&table->index);
    mem_free(table->series);
    *table = (struct table){0};
}

static struct series *add_series(struct table *table, const char *name)
{
    const size_t at = table->index.count;
    if (!MEM_RESERVE(table->series, table->capacity, at + 1) || !name_map_put(&table->index, name, at))
        return NULL;
    struct series *series = &table->series[at];
    for (size_t range = 0; range < HISTORY_RANGE_COUNT; range++)
        for (size_t slot = 0; slot < SLOTS; slot++)
            series->slots[range][slot] = UNAVAILABLE;
    return series;
}

/* Copies the series whose latest value is `least` or more. */
static bool copy_table(struct table *to, const struct table *from, int64_t least)
{
    for (size_t i = 0; i < from->index.capacity; i++) {
        const struct name_slot *slot = &from->index.slots[i];
        if (!slot->name || from->series[slot->value].latest < least)
            continue;
        struct series *copy = add_series(to, slot->name);
        if (!copy)
            return false;
        *copy = from->series[slot->value];
    }
    return true;
}

struct history *history_new(void)
{
    return mem_new(sizeof(struct history));
}

struct history *history_copy(const struct history *history)
{
    struct history *copy = history_new();
    if (!copy)
        return NULL;
    *copy = *history;
    memset(copy->tables, 0, sizeof copy->tables);
    for (size_t i = 0; i < TABLES; i++) {
        if (!copy_table(&copy->tables[i], &history->tables[i], UNAVAILABLE)) {
            history_free(copy);
            return NULL;
        }
    }
    return copy;
}

void history_free(struct history *history)
{
    for (size_t i = 0; history && i < TABLES; i++)
        free_table(&history->tables[i]);
    mem_free(history);
}

static void begin_anew(struct history *history, const struct snapshot *moment)
{
    for (size_t i = 0; i < TABLES; i++)
        free_table(&history->tables[i]);
    history->begun = true;
    history->started = moment->started;
    history->oldest = history->newest = moment->time;
    history->axes[HISTORY_ALL] = (struct axis){.begin = moment->time, .step = MILLISECOND};
    history->axes[HISTORY_LAST_MINUTE] = (struct axis){.begin = moment->time, .step = SECOND};
}

/* Lets every latest value stand until `used` slots are in use. */
static void hold(struct history *history, enum history_range range, size_t used)
{
    const size_t first = history->axes[range].used;
    for (struct table *table = history->tables; first < used && table < history->tables + TABLES; table++)
        for (size_t i = 0; i < table->index.count; i++)
            for (size_t slot = first; slot < used; slot++)
                table->series[i].slots[range][slot] = table->series[i].latest;
    history->axes[range].used = used;
}

static void free_half_the_slots(struct history *history, enum history_range range)
{
    const bool thin = range == HISTORY_ALL;
    for (struct table *table = history->tables; table < history->tables + TABLES; table++) {
        for (size_t i = 0; i < table->index.count; i++) {
            int64_t *slots = table->series[i].slots[range];
            for (size_t slot = 0; slot < HALF; slot++)
                slots[slot] = thin ? figure_max(slots[2 * slot], slots[2 * slot + 1]) : slots[HALF + slot];
        }
    }
    struct axis *axis = &history->axes[range];
    axis->used = HALF;
    if (thin)
        axis->step *= 2;
    else
        axis->begin += HALF * axis->step;
}

/* Makes the last slot in use the one that holds `time`. */
static void advance(struct history *history, enum history_range range, int64_t time)
{
    struct axis *axis = &history->axes[range];
    if (range == HISTORY_LAST_MINUTE && time - history->newest > HALF * axis->step)
        *axis =
            (struct axis){.begin = time - (time - axis->begin) % axis->step - HALF * axis->step, .step = axis->step};
    while ((time - axis->begin) / axis->step >= SLOTS) {
        hold(history, range, SLOTS);
        free_half_the_slots(history, range);
    }
    hold(history, range, (size_t)((time - axis->begin) / axis->step) + 1);
}

static int largest_first(const void *a, const void *b)
{
    const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left < right) - (left > right);
}

/* At most HISTORY_MAX_ROWS values lie above the result. `scratch` has room for `count`. */
static int64_t find_floor(const int64_t *values, int64_t *scratch, size_t count)
{
    if (count <= HISTORY_MAX_ROWS)
        return UNAVAILABLE;
    memcpy(scratch, values, count * sizeof *values);
    qsort(scratch, count, sizeof *scratch, largest_first);
    return scratch[HISTORY_MAX_ROWS];
}

static bool record(struct history *history, struct table *table, const struct group *group, const int64_t *values,
                   int64_t *scratch)
{
    for (size_t i = 0; i < table->index.count; i++)
        table->series[i].latest = UNAVAILABLE;

    const int64_t floor = find_floor(values, scratch, group->count);
    for (size_t i = 0; i < group->count; i++) {
        struct series *series;
        size_t at;
        if (values[i] == UNAVAILABLE)
            continue;
        if (name_map_get(&table->index, group->rows[i].name, &at))
            series = &table->series[at];
        else if (values[i] > floor || (values[i] == floor && table->index.count < HISTORY_MAX_ROWS))
            series = add_series(table, group->rows[i].name);
        else
            continue;
        if (!series)
            return false;
        series->latest = values[i];
        for (size_t range = 0; range < HISTORY_RANGE_COUNT; range++) {
            int64_t *slot = &series->slots[range][history->axes[range].used - 1];
            *slot = figure_max(*slot, values[i]);
        }
    }
    if (table->index.count <= (size_t)2 * HISTORY_MAX_ROWS)
        return true;

    struct table largest = {0};
    const bool whole = floor == INT64_MAX || copy_table(&largest, table, floor + 1);
    free_table(table);
    *table = largest;
    return whole;
}

static bool record_group(struct history *history, enum group_id id, const struct group *group)
{
    int64_t *whole = calloc(3 * group->count + 1, sizeof *whole);
    if (!whole)
        return false;
    int64_t *own = whole + group->count, *scratch = own + group->count;
    for (size_t i = 0; i < group->count; i++) {
        whole[i] = group->rows[i].bytes;
        own[i] = UNAVAILABLE;
        const uint32_t parent = group->rows[i].parent;
        if (parent < i && !origin_is_code(group->rows[i].name))
            own[parent] = figure_subtract(own[parent] == UNAVAILABLE ? whole[parent] : own[parent], whole[i]);
    }
    const bool done = record(history, &history->tables[table_of(id, HISTORY_WHOLE)], group, whole, scratch) &&
                      (id >= GROUP_FIRST_SET || /* a set is flat */
                       record(history, &history->tables[table_of(id, HISTORY_OWN)], group, own, scratch));
    free(whole);
    return done;
}

bool history_add(struct history *history, const struct snapshot *moment)
{
    if (moment->time < 0)
        return true;
    if (!history->begun || moment->started != history->started)
        begin_anew(history, moment);
    if (moment->time < history->newest)
        return true;

    for (enum history_range range = 0; range < HISTORY_RANGE_COUNT; range++)
        advance(history, range, moment->time);
    history->newest = moment->time;
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        if (!record_group(history, id, &moment->groups[id]))
            return false;
    return true;
}

bool history_would_coarsen(const struct history *history, const struct snapshot *moment)
{
    const struct axis *axis = &history->axes[HISTORY_ALL];
    return history->begun && moment->time >= 0 &&
           (moment->started != history->started || (moment->time - axis->begin) / axis->step >= SLOTS);
}

static int64_t within(const struct history *history, int64_t time)
{
    return time < history->oldest ? history->oldest : time > history->newest ? history->newest : time;
}

/* The start of a slot, early enough for the last minute to fill again. */
int64_t history_fork_time(const struct history *history, int64_t wanted)
{
    const struct axis *axis = &history->axes[HISTORY_ALL];
    const int64_t time = within(history, figure_subtract(wanted, HALF * SECOND));
    return history->begun ? time - (time - axis->begin) % axis->step : 0;
}

struct history *history_cut(const struct history *history, int64_t last_moment)
{
    struct history *cut = history_copy(history);
    if (!cut || !cut->begun)
        return cut;
    cut->newest = within(history, last_moment);
    struct axis *all = &cut->axes[HISTORY_ALL];
    all->used = (size_t)((cut->newest - all->begin) / all->step) + 1;
    cut->axes[HISTORY_LAST_MINUTE] =
        (struct axis){.begin = cut->newest - (cut->newest - cut->oldest) % SECOND, .step = SECOND};
    for (struct table *table = cut->tables; table < cut->tables + TABLES; table++)
        for (size_t i = 0; i < table->index.count; i++)
            table->series[i].latest = UNAVAILABLE;
    return cut;
}

int64_t history_end(const struct history *history)
{
    return history->newest;
}

int64_t history_span(const struct history *history, enum history_range range)
{
    const int64_t all = history->newest - history->oldest, minute = MINUTE_SLOTS * SECOND;
    return range == HISTORY_LAST_MINUTE && all > minute ? minute : all;
}

void history_read(const struct history *history, enum history_range range, enum group_id group, const char *name,
                  enum history_part part, int64_t *points, size_t count)
{
    for (size_t i = 0; i < count; i++)
        points[i] = UNAVAILABLE;
    const struct table *table = &history->tables[table_of(group, part)];
    size_t at;
    if (!name_map_get(&table->index, name, &at))
        return;

    const size_t used = history->axes[range].used;
    const size_t shown = range == HISTORY_LAST_MINUTE && used > MINUTE_SLOTS ? MINUTE_SLOTS : used;
    const int64_t *slots = table->series[at].slots[range] + (used - shown);
    for (size_t i = 0; i < count; i++) {
        /* Rounding up gives the newest slot a point of its own even when slots are fewer than points. */
        const size_t end = ((i + 1) * shown + count - 1) / count;
        size_t slot = (i * shown + count - 1) / count;
        for (slot = slot < end ? slot : end - 1; slot < end; slot++)
            points[i] = figure_max(points[i], slots[slot]);
    }
}
