#include "export/prometheus/largest.h"

#include "base/name_map.h"
#include "base/order.h"
#include "base/xalloc.h"
#include "snapshot/row_values.h"

#include <stdlib.h>
#include <string.h>

enum { TAKEOVER_FACTOR = 2 };

static bool is_member(const struct row *row)
{
    return row->kind == ROW_TAG && row->parent == NO_PARENT;
}

static int64_t peak_of(const struct row *row)
{
    return bounded(larger(row->peak, row->bytes));
}

static int highest_first(const void *a, const void *b)
{
    const struct row *left = *(const struct row *const *)a, *right = *(const struct row *const *)b;
    return peak_of(left) != peak_of(right) ? COMPARE(peak_of(right), peak_of(left)) : strcmp(left->name, right->name);
}

/* The set's row for each chosen one, or NULL where it has none now. The caller frees the array. */
static const struct row **find_rows(const struct chosen_rows *chosen, const struct group *set)
{
    const struct row **rows = xalloc(chosen->count + 1, sizeof(const struct row *));
    struct name_map places = {0};
    for (size_t i = 0; i < chosen->count; i++)
        name_map_put(&places, chosen->rows[i].name, i);
    for (size_t i = 0, place = 0; i < set->count; i++)
        if (is_member(&set->rows[i]) && name_map_get(&places, set->rows[i].name, &place))
            rows[place] = &set->rows[i];
    name_map_free(&places);
    return rows;
}

/* Raises the peaks of the chosen rows, and lists the others, highest first, up to a NULL. */
static const struct row **find_candidates(struct chosen_rows *chosen, const struct group *set)
{
    const struct row **present = find_rows(chosen, set);
    bool *is_chosen = xalloc(set->count + 1, sizeof *is_chosen);
    for (size_t i = 0; i < chosen->count; i++) {
        if (!present[i])
            continue;
        chosen->rows[i].peak = larger(chosen->rows[i].peak, peak_of(present[i]));
        is_chosen[present[i] - set->rows] = true;
    }
    const struct row **candidates = xalloc(set->count + 1, sizeof(const struct row *));
    size_t count = 0;
    for (const struct row *row = set->rows; row < set->rows + set->count; row++)
        if (!is_chosen[row - set->rows] && is_member(row) && row->builtin != BUILTIN_OTHER && peak_of(row) > 0)
            candidates[count++] = row;
    qsort((void *)candidates, count, sizeof(const struct row *), highest_first);
    free(is_chosen);
    free((void *)present);
    return candidates;
}

/* Returns whether the row got a place. */
static bool offer(struct chosen_rows *chosen, const struct row *row, size_t most)
{
    struct chosen_row *place = chosen->rows;
    if (chosen->count < most) {
        XRESERVE(chosen->rows, chosen->capacity, chosen->count + 1);
        place = &chosen->rows[chosen->count++];
    } else {
        for (struct chosen_row *other = place; other < chosen->rows + chosen->count; other++)
            place = other->peak < place->peak ? other : place;
        if (peak_of(row) / TAKEOVER_FACTOR < place->peak)
            return false;
        free(place->name);
    }
    *place = (struct chosen_row){xcopy_text(row->name), peak_of(row)};
    return true;
}

static void choose(struct largest *largest, const struct snapshot *snapshot, enum group_id set, size_t most)
{
    if (largest->started != snapshot->started)
        largest_free(largest);
    largest->started = snapshot->started;
    const struct row **candidates = find_candidates(&largest->groups[set], &snapshot->groups[set]);
    for (size_t i = 0; candidates[i] && offer(&largest->groups[set], candidates[i], most);)
        i++;
    free((void *)candidates);
}

void largest_free(struct largest *largest)
{
    for (struct chosen_rows *chosen = largest->groups; chosen < largest->groups + GROUP_COUNT; chosen++) {
        for (size_t i = 0; i < chosen->count; i++)
            free(chosen->rows[i].name);
        free(chosen->rows);
    }
    *largest = (struct largest){0};
}

static void put(const struct metric_writer *writer, const char *name, int64_t value)
{
    metric_put(writer, (struct metric_label[]){{writer->family->row_label, name}, {0}}, value);
}

/* UNAVAILABLE for a set that is off, or is not wholly measured. */
static int64_t total_of(const struct group *set)
{
    int64_t total = set->on ? 0 : UNAVAILABLE;
    for (size_t i = 0; i < set->count; i++)
        if (is_member(&set->rows[i]))
            total = value_add(total, set->rows[i].bytes);
    return total;
}

/* A row that is gone from a set that adds up holds nothing. */
void largest_write_bytes(const struct metric_writer *writer)
{
    const enum group_id id = writer->family->group;
    const struct group *set = &writer->snapshot->groups[id];
    int64_t rest = total_of(set);
    if (rest == UNAVAILABLE)
        return;
    choose(writer->largest, writer->snapshot, id, writer->limits.functions);
    const struct chosen_rows *chosen = &writer->largest->groups[id];
    const struct row **rows = find_rows(chosen, set);
    for (size_t i = 0; i < chosen->count; i++) {
        const int64_t bytes = rows[i] ? rows[i]->bytes : 0;
        put(writer, chosen->rows[i].name, bytes);
        rest = value_subtract(rest, bytes);
    }
    put(writer, builtin_row_name(BUILTIN_OTHER), rest);
    free((void *)rows);
}

void largest_write_errors(const struct metric_writer *writer)
{
    const struct group *set = &writer->snapshot->groups[writer->family->group];
    if (total_of(set) == UNAVAILABLE)
        return;
    const struct chosen_rows *chosen = &writer->largest->groups[writer->family->group];
    const struct row **rows = find_rows(chosen, set);
    for (size_t i = 0; i < chosen->count; i++)
        put(writer, chosen->rows[i].name, rows[i] && rows[i]->estimate ? rows[i]->error : 0);
    free((void *)rows);
}
