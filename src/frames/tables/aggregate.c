#include "frames/tables/aggregate.h"

#include "base/hash.h"
#include "base/xalloc.h"

#include <math.h>
#include <stdlib.h>

uint32_t aggregate_row(struct aggregate *aggregate, uint32_t parent, uint64_t key, const char *text)
{
    const uint32_t hash = hash_word(key ^ (uint64_t)parent << 44) + hash_word((uintptr_t)text);
    uint32_t id;
    for (size_t step = 0; id_index_next(&aggregate->index, hash, &step, &id);)
        if (aggregate->rows[id].parent == parent && aggregate->rows[id].key == key && aggregate->rows[id].text == text)
            return id;

    id = (uint32_t)aggregate->count;
    XRESERVE(aggregate->rows, aggregate->capacity, aggregate->count + 1);
    id_index_add(&aggregate->index, hash, id);
    aggregate->rows[aggregate->count++] = (struct aggregate_row){.parent = parent, .key = key, .text = text};
    return id;
}

void aggregate_add(struct aggregate *aggregate, uint32_t row, enum measure measure, int64_t amount)
{
    if (amount == UNAVAILABLE)
        return;
    struct aggregate_sum *sum = &aggregate->rows[row].sums[measure];
    sum->latest = (sum->frame == aggregate->frame ? sum->latest : 0) + (double)amount;
    sum->most = fmax(sum->most, sum->latest);
    sum->total += (double)amount;
    sum->frame = aggregate->frame;
    sum->known = true;
}

struct table_row *aggregate_show(struct aggregate *aggregate, size_t row, struct table *table,
                                 const struct table_row *head)
{
    struct table_row placed = *head;
    if (aggregate->rows[row].parent != NO_PARENT)
        placed.parent = aggregate->rows[aggregate->rows[row].parent].shown;
    return aggregate->rows[row].shown = table_add_row(table, &placed);
}

void window_set(const struct frame_window *window, struct table_row *row, size_t column, double value)
{
    (window_is_cut_short(window) ? table_estimate : table_set)(row, column, value);
}

/* An open frame's bytes are unknown, so the average of bytes leaves it out. */
void aggregate_set_mean(const struct aggregate *aggregate, size_t row, enum measure measure, size_t column)
{
    struct frame_window window = *aggregate->window;
    if (measure == MEASURE_BYTES)
        window.open = NULL;
    const struct aggregate_sum *sum = &aggregate->rows[row].sums[measure];
    window_set(&window, aggregate->rows[row].shown, column, sum->known ? sum->total / window_divisor(&window) : NAN);
}

/* With no frames, the open stand-in is shorter than a second, so its sum can lie below the average that it has raised.
 */
void aggregate_set_most(const struct aggregate *aggregate, size_t row, enum measure measure, size_t column)
{
    const struct aggregate_sum *sum = &aggregate->rows[row].sums[measure];
    const double most = fmax(sum->most, sum->total / window_divisor(aggregate->window));
    window_set(aggregate->window, aggregate->rows[row].shown, column, sum->known ? most : NAN);
}

void aggregate_free(struct aggregate *aggregate)
{
    free(aggregate->rows);
    id_index_free(&aggregate->index);
}
