#include "frames/tables/aggregate.h"

#include "base/hash.h"
#include "base/mem.h"

#include <math.h>

uint32_t tally_row(struct tally *tally, uint32_t parent, uint64_t key, const char *text)
{
    const uint32_t hash = hash_word(key ^ (uint64_t)parent << 44) + hash_word((uintptr_t)text);
    uint32_t id;
    for (size_t step = 0; id_index_next(&tally->index, hash, &step, &id);)
        if (tally->rows[id].parent == parent && tally->rows[id].key == key && tally->rows[id].text == text)
            return id;

    id = (uint32_t)tally->count;
    if (!MEM_RESERVE(tally->rows, tally->capacity, tally->count + 1) || !id_index_add(&tally->index, hash, id)) {
        tally->out_of_memory = true;
        return NO_PARENT;
    }
    tally->rows[tally->count++] = (struct tally_row){.parent = parent, .key = key, .text = text};
    return id;
}

void tally_add(struct tally *tally, uint32_t row, enum measure measure, int64_t amount)
{
    if (row == NO_PARENT || amount == UNAVAILABLE)
        return;
    struct tally_sum *sum = &tally->rows[row].sums[measure];
    sum->latest = (sum->frame == tally->frame ? sum->latest : 0) + (double)amount;
    sum->most = fmax(sum->most, sum->latest);
    sum->total += (double)amount;
    sum->frame = tally->frame;
    sum->known = true;
}

struct sheet_row *tally_show(struct tally *tally, size_t row, struct sheet *sheet, const struct sheet_row *head)
{
    struct sheet_row placed = *head;
    if (tally->rows[row].parent != NO_PARENT)
        placed.parent = tally->rows[tally->rows[row].parent].shown;
    return tally->rows[row].shown = sheet_add_row(sheet, &placed);
}

void window_set(const struct frame_window *window, struct sheet_row *row, size_t column, double value)
{
    (window_is_cut_short(window) ? sheet_estimate : sheet_set)(row, column, value);
}

/* An open frame does not tell its bytes, so their average is that of the others. */
void tally_set_mean(const struct tally *tally, size_t row, enum measure measure, size_t column)
{
    struct frame_window window = *tally->window;
    if (measure == MEASURE_BYTES)
        window.open = NULL;
    const struct tally_sum *sum = &tally->rows[row].sums[measure];
    window_set(&window, tally->rows[row].shown, column, sum->known ? sum->total / window_divisor(&window) : NAN);
}

/* With no frames, the open window is less than a second, so its sum can lie below the average that it has raised. */
void tally_set_most(const struct tally *tally, size_t row, enum measure measure, size_t column)
{
    const struct tally_sum *sum = &tally->rows[row].sums[measure];
    const double most = fmax(sum->most, sum->total / window_divisor(tally->window));
    window_set(tally->window, tally->rows[row].shown, column, sum->known ? most : NAN);
}

void tally_finish(struct tally *tally, struct sheets *sheets)
{
    sheets->out_of_memory |= tally->out_of_memory;
    mem_free(tally->rows);
    id_index_free(&tally->index);
}
