#include "session/trends.h"

#include "base/clock.h"
#include "base/name_map.h"
#include "base/xalloc.h"
#include "session/code_rows.h"
#include "session/rank.h"
#include "session/row_memo.h"
#include "snapshot/row_values.h"

#include <stdlib.h>
#include <string.h>

enum { SLOTS = 128, HALF = SLOTS / 2, MINUTE_SLOTS = 60 };

/* All series share the slots' times. When slots run out, TRENDS_ALL doubles its step and TRENDS_LAST_MINUTE slides on.
 */
struct axis {
    int64_t begin, step;
    size_t used;
};

/* Values form a matrix with a column for each series (a row's values) and a line for each slot of each range. One more
 * line has the latest values, UNAVAILABLE for a row that the newest snapshot lacks. A snapshot touches few slots of
 * every series, so it reads and writes memory in order. */
enum { LATEST = TRENDS_RANGE_COUNT * SLOTS, LINES };

#define NO_SERIES (ROW_MEMO_NONE - 1)

struct trend_rows {
    struct name_map index; /* from a row's name to its series */
    int64_t *lines;
    size_t capacity; /* of a line */
    struct row_memo series_of_rows;
};

enum { TABLES = GROUP_COUNT * TRENDS_PART_COUNT };

struct trends {
    bool begun;
    int64_t started, oldest, newest;
    struct axis axes[TRENDS_RANGE_COUNT];
    struct trend_rows tables[TABLES];
};

static size_t table_of(enum group_id group, enum trends_part part)
{
    return (size_t)group * TRENDS_PART_COUNT + part;
}

static int64_t *line_of(const struct trend_rows *table, size_t line)
{
    return table->lines + line * table->capacity;
}

static int64_t *slot_of(const struct trend_rows *table, enum trends_range range, size_t slot)
{
    return line_of(table, (size_t)range * SLOTS + slot);
}

static void free_table(struct trend_rows *table)
{
    name_map_free(&table->index);
    free(table->lines);
    row_memo_free(&table->series_of_rows);
    *table = (struct trend_rows){0};
}

static void grow_table(struct trend_rows *table)
{
    enum { CACHE_LINE = 8 }; /* an odd number of them keeps one series' values from evicting each other */
    const size_t capacity = ((table->capacity / CACHE_LINE * 3 / 2 + 1) | 1) * CACHE_LINE;
    int64_t *lines = xresize(NULL, LINES * capacity * sizeof *lines);
    for (size_t line = 0; table->lines && line < LINES; line++)
        memcpy(lines + line * capacity, line_of(table, line), table->index.count * sizeof *lines);
    free(table->lines);
    table->lines = lines;
    table->capacity = capacity;
}

static size_t add_series(struct trend_rows *table, const char *name)
{
    const size_t series = table->index.count;
    if (series == table->capacity)
        grow_table(table);
    name_map_put(&table->index, name, series);
    for (size_t line = 0; line < LINES; line++)
        line_of(table, line)[series] = UNAVAILABLE;
    return series;
}

/* Copies the series whose latest value is `least` or more. */
static void copy_table(struct trend_rows *to, const struct trend_rows *from, int64_t least)
{
    for (size_t series = 0; series < from->index.count; series++) {
        if (line_of(from, LATEST)[series] < least)
            continue;
        const size_t copy = add_series(to, name_map_name(&from->index, series));
        for (size_t line = 0; line < LINES; line++)
            line_of(to, line)[copy] = line_of(from, line)[series];
    }
}

static void forget_latest(struct trend_rows *table)
{
    for (size_t series = 0; series < table->index.count; series++)
        line_of(table, LATEST)[series] = UNAVAILABLE;
}

struct trends *trends_new(void)
{
    return xalloc(1, sizeof(struct trends));
}

struct trends *trends_copy(const struct trends *trends)
{
    struct trends *copy = xcopy(trends, sizeof *trends);
    memset(copy->tables, 0, sizeof copy->tables);
    for (size_t i = 0; i < TABLES; i++)
        copy_table(&copy->tables[i], &trends->tables[i], UNAVAILABLE);
    return copy;
}

void trends_free(struct trends *trends)
{
    for (size_t i = 0; trends && i < TABLES; i++)
        free_table(&trends->tables[i]);
    free(trends);
}

static void restart(struct trends *trends, const struct snapshot *snapshot)
{
    for (size_t i = 0; i < TABLES; i++)
        free_table(&trends->tables[i]);
    trends->begun = true;
    trends->started = snapshot->started;
    trends->oldest = trends->newest = snapshot->time;
    trends->axes[TRENDS_ALL] = (struct axis){.begin = snapshot->time, .step = MILLISECOND};
    trends->axes[TRENDS_LAST_MINUTE] = (struct axis){.begin = snapshot->time, .step = SECOND};
}

/* Fills the slots up to `used` with the latest values. */
static void hold(struct trends *trends, enum trends_range range, size_t used)
{
    const size_t first = trends->axes[range].used;
    for (struct trend_rows *table = trends->tables; first < used && table < trends->tables + TABLES; table++)
        for (size_t slot = first; table->lines && slot < used; slot++)
            memcpy(slot_of(table, range, slot), line_of(table, LATEST), table->index.count * sizeof *table->lines);
    trends->axes[range].used = used;
}

static void free_half_the_slots(struct trends *trends, enum trends_range range)
{
    const bool thin = range == TRENDS_ALL;
    for (struct trend_rows *table = trends->tables; table < trends->tables + TABLES; table++) {
        const size_t count = table->index.count;
        for (size_t slot = 0; count > 0 && slot < HALF; slot++) {
            int64_t *to = slot_of(table, range, slot);
            const int64_t *first = slot_of(table, range, 2 * slot), *second = slot_of(table, range, 2 * slot + 1);
            if (!thin)
                memcpy(to, slot_of(table, range, HALF + slot), count * sizeof *to);
            for (size_t series = 0; thin && series < count; series++)
                to[series] = larger(first[series], second[series]);
        }
    }
    struct axis *axis = &trends->axes[range];
    axis->used = HALF;
    if (thin)
        axis->step *= 2;
    else
        axis->begin += HALF * axis->step;
}

/* Makes the last slot in use the one that holds `time`. */
static void advance(struct trends *trends, enum trends_range range, int64_t time)
{
    struct axis *axis = &trends->axes[range];
    if (range == TRENDS_LAST_MINUTE && time - trends->newest > HALF * axis->step)
        *axis =
            (struct axis){.begin = time - (time - axis->begin) % axis->step - HALF * axis->step, .step = axis->step};
    while ((time - axis->begin) / axis->step >= SLOTS) {
        hold(trends, range, SLOTS);
        free_half_the_slots(trends, range);
    }
    hold(trends, range, (size_t)((time - axis->begin) / axis->step) + 1);
}

/* At most TRENDS_MAX_ROWS values lie above the result. `scratch` has room for `count`. */
static int64_t find_cutoff(const int64_t *values, int64_t *scratch, size_t count)
{
    if (count <= TRENDS_MAX_ROWS)
        return UNAVAILABLE;
    memcpy(scratch, values, count * sizeof *values);
    return rank_from_top(scratch, count, TRENDS_MAX_ROWS);
}

/* Rows seldom move between snapshots, so trying the `likely` series first saves hashing the name. */
static size_t find_series(const struct trend_rows *table, const char *name, size_t likely)
{
    if (likely < table->index.count && strcmp(name_map_name(&table->index, likely), name) == 0)
        return likely;
    size_t series;
    return name_map_get(&table->index, name, &series) ? series : NO_SERIES;
}

static void record(struct trends *trends, struct trend_rows *table, const struct group *group, const int64_t *values,
                   int64_t *scratch)
{
    forget_latest(table);
    uint32_t *memo = row_memo_open(&table->series_of_rows, group);
    const int64_t cutoff = find_cutoff(values, scratch, group->count);
    const size_t all_slot = trends->axes[TRENDS_ALL].used - 1, minute_slot = trends->axes[TRENDS_LAST_MINUTE].used - 1;
    for (size_t i = 0, next = 0, count = group->count; i < count; i++) {
        const int64_t value = values[i];
        if (value == UNAVAILABLE)
            continue;
        if (memo[i] == ROW_MEMO_NONE)
            memo[i] = (uint32_t)find_series(table, group->rows[i].name, next);
        if (memo[i] == NO_SERIES) {
            if (value < cutoff || (value == cutoff && table->index.count >= TRENDS_MAX_ROWS))
                continue;
            memo[i] = (uint32_t)add_series(table, group->rows[i].name);
        }
        const size_t series = memo[i];
        next = series + 1;
        int64_t *all = &slot_of(table, TRENDS_ALL, all_slot)[series];
        int64_t *minute = &slot_of(table, TRENDS_LAST_MINUTE, minute_slot)[series];
        line_of(table, LATEST)[series] = value;
        *all = larger(*all, value);
        *minute = larger(*minute, value);
    }
    if (table->index.count <= (size_t)2 * TRENDS_MAX_ROWS)
        return;

    struct trend_rows largest = {0};
    if (cutoff < INT64_MAX)
        copy_table(&largest, table, cutoff + 1);
    free_table(table);
    *table = largest;
}

static void record_group(struct trends *trends, const struct snapshot *snapshot, enum group_id id)
{
    const struct group *group = &snapshot->groups[id];
    int64_t *whole = xresize(NULL, 3 * group->count * sizeof *whole);
    int64_t *own = whole + group->count, *scratch = own + group->count;
    const struct row *row = group->rows;
    const bool has_code = snapshot->function_usage_count > 0;
    for (size_t i = 0, count = group->count; i < count; i++, row++) {
        whole[i] = row->bytes;
        own[i] = UNAVAILABLE;
        const uint32_t parent = row->parent;
        if (parent < i && !(has_code && code_row_is_code(row->name)))
            own[parent] = value_subtract(own[parent] == UNAVAILABLE ? whole[parent] : own[parent], whole[i]);
    }
    record(trends, &trends->tables[table_of(id, TRENDS_WHOLE)], group, whole, scratch);
    if (id < GROUP_FIRST_SET) /* a set is flat */
        record(trends, &trends->tables[table_of(id, TRENDS_OWN)], group, own, scratch);
    free(whole);
}

void trends_add(struct trends *trends, const struct snapshot *snapshot)
{
    if (snapshot->time < 0)
        return;
    if (!trends->begun || snapshot->started != trends->started)
        restart(trends, snapshot);
    if (snapshot->time < trends->newest)
        return;

    for (enum trends_range range = 0; range < TRENDS_RANGE_COUNT; range++)
        advance(trends, range, snapshot->time);
    trends->newest = snapshot->time;
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        record_group(trends, snapshot, id);
}

bool trends_would_coarsen(const struct trends *trends, const struct snapshot *snapshot)
{
    const struct axis *axis = &trends->axes[TRENDS_ALL];
    return trends->begun && snapshot->time >= 0 &&
           (snapshot->started != trends->started || (snapshot->time - axis->begin) / axis->step >= SLOTS);
}

static int64_t clamp_time(const struct trends *trends, int64_t time)
{
    return time < trends->oldest ? trends->oldest : time > trends->newest ? trends->newest : time;
}

/* The start of a slot, early enough for the last minute to fill again. */
int64_t trends_fork_time(const struct trends *trends, int64_t wanted)
{
    const struct axis *axis = &trends->axes[TRENDS_ALL];
    const int64_t time = clamp_time(trends, value_subtract(wanted, HALF * SECOND));
    return trends->begun ? time - (time - axis->begin) % axis->step : 0;
}

struct trends *trends_cut(const struct trends *trends, int64_t last_time)
{
    struct trends *cut = trends_copy(trends);
    if (!cut->begun)
        return cut;
    cut->newest = clamp_time(trends, last_time);
    struct axis *all = &cut->axes[TRENDS_ALL];
    all->used = (size_t)((cut->newest - all->begin) / all->step) + 1;
    cut->axes[TRENDS_LAST_MINUTE] =
        (struct axis){.begin = cut->newest - (cut->newest - cut->oldest) % SECOND, .step = SECOND};
    for (struct trend_rows *table = cut->tables; table < cut->tables + TABLES; table++)
        forget_latest(table);
    return cut;
}

int64_t trends_end(const struct trends *trends)
{
    return trends->newest;
}

int64_t trends_span(const struct trends *trends, enum trends_range range)
{
    const int64_t all = trends->newest - trends->oldest, minute = MINUTE_SLOTS * SECOND;
    return range == TRENDS_LAST_MINUTE && all > minute ? minute : all;
}

void trends_read(const struct trends *trends, enum trends_range range, enum group_id group, const char *name,
                 enum trends_part part, int64_t *points, size_t count)
{
    for (size_t i = 0; i < count; i++)
        points[i] = UNAVAILABLE;
    const struct trend_rows *table = &trends->tables[table_of(group, part)];
    size_t at;
    if (!name_map_get(&table->index, name, &at))
        return;

    const size_t used = trends->axes[range].used;
    const size_t shown = range == TRENDS_LAST_MINUTE && used > MINUTE_SLOTS ? MINUTE_SLOTS : used;
    for (size_t i = 0; i < count; i++) {
        /* Rounding up gives the newest slot a point of its own even when slots are fewer than points. */
        const size_t end = ((i + 1) * shown + count - 1) / count;
        size_t slot = (i * shown + count - 1) / count;
        for (slot = slot < end ? slot : end - 1; slot < end; slot++)
            points[i] = larger(points[i], slot_of(table, range, used - shown + slot)[at]);
    }
}
