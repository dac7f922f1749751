#include "budget/changes.h"

#include "base/xalloc.h"
#include "snapshot/row_values.h"

#include <stdlib.h>
#include <string.h>

static int64_t magnitude(int64_t change)
{
    return change == UNAVAILABLE ? 0 : llabs(change);
}

static int largest_first(const void *left, const void *right)
{
    const struct row_change *a = left, *b = right;
    const int64_t keys[][2] = {{!a->is_total, !b->is_total},
                               {magnitude(a->amount) > 0, magnitude(b->amount) > 0},
                               {a->quantity == QUANTITY_TIME, b->quantity == QUANTITY_TIME},
                               {b->quantity, a->quantity},
                               {magnitude(a->amount), magnitude(b->amount)},
                               {magnitude(a->peak), magnitude(b->peak)},
                               {magnitude(a->blocks), magnitude(b->blocks)}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] > keys[i][1] ? -1 : 1;
    return strcmp(a->name, b->name);
}

/* What stands for `row` on a side that lacks it. */
static struct capture_summary_row absent(const struct capture_summary *side, size_t group,
                                         const struct capture_summary_row *row)
{
    const int64_t value = capture_summary_absence_is_zero(side, group, row) ? 0 : UNAVAILABLE;
    return (struct capture_summary_row){.name = row->name,
                                        .kind = row->kind,
                                        .quantity = row->quantity,
                                        .parent = row->parent,
                                        .last = value,
                                        .peak = value,
                                        .last_blocks = value};
}

static void add_change(struct changes *changes, const struct capture_summary_row *before,
                       const struct capture_summary_row *after, bool of_peaks)
{
    struct row_change change = {
        .name = after->name,
        .quantity = after->quantity,
        .before = of_peaks ? before->peak : before->last,
        .after = of_peaks ? after->peak : after->last,
        .peak = of_peaks ? UNAVAILABLE : value_subtract(after->peak, before->peak),
        .blocks = of_peaks ? UNAVAILABLE : value_subtract(after->last_blocks, before->last_blocks),
        .is_total = after->kind == ROW_TOTAL || (after->kind == ROW_INFO && after->parent == NO_PARENT),
        .estimate = of_peaks ? before->peak_is_estimate || after->peak_is_estimate
                             : before->last_is_estimate || after->last_is_estimate};
    change.amount = value_subtract(change.after, change.before);
    if (change.before == change.after && magnitude(change.peak) == 0 && magnitude(change.blocks) == 0) {
        changes->unchanged++;
        return;
    }
    XRESERVE(changes->items, changes->capacity, changes->count + 1);
    changes->items[changes->count++] = change;
}

void changes_find(struct changes *changes, const struct capture_summary *before, const struct capture_summary *after,
                  size_t group, bool of_peaks)
{
    changes->count = changes->unchanged = 0;
    for (size_t i = 0; i < after->groups[group].count; i++) {
        const struct capture_summary_row *row = &after->groups[group].rows[i], stand_in = absent(before, group, row);
        const struct capture_summary_row *old = capture_summary_find(before, group, row->name);
        add_change(changes, old ? old : &stand_in, row, of_peaks);
    }
    for (size_t i = 0; i < before->groups[group].count; i++) {
        const struct capture_summary_row *old = &before->groups[group].rows[i], stand_in = absent(after, group, old);
        if (!capture_summary_find(after, group, old->name))
            add_change(changes, old, &stand_in, of_peaks);
    }
    if (changes->count > 0)
        qsort(changes->items, changes->count, sizeof *changes->items, largest_first);
}

void changes_free(struct changes *changes)
{
    free(changes->items);
    *changes = (struct changes){0};
}
