#include "snapshot/stat_traits.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The first that matches holds. */
static const struct stat_traits all_traits[] = {
    {"unit/Run.hitches", .class = ROWS_HITCHES},
    {"unit/Run.max", ROWS_FRAMES, .is_longest_frame = true},
    {"unit/Frame.max", ROWS_FRAMES, .is_longest_frame = true},
    {"unit/", .class = ROWS_FRAMES},
    {"group/", ROWS_CYCLES, .zero_if_absent = true},
    {"tree/", ROWS_CYCLES, .zero_if_absent = true},
    {"commands/", ROWS_CYCLES, .zero_if_absent = true},
    {"assets", .class = ROWS_DEMANDS},
    {"world", .class = ROWS_WORLDS},
    {"", .class = ROWS_CYCLES},
};

void stat_name(char *name, size_t size, const struct table_row *row, size_t column)
{
    const struct table *table = row->table;
    snprintf(name, size, "%s/%s%s%s.%s", table->name, table->subject, *table->subject ? "/" : "", row->path,
             table->columns[column].name);
}

const struct stat_traits *stat_traits_of(const char *name)
{
    const struct stat_traits *traits = all_traits;
    while (strncmp(name, traits->prefix, strlen(traits->prefix)) != 0)
        traits++;
    return traits;
}

static const struct table *frame_table(const struct tables *tables)
{
    return tables_find(tables, "unit", "");
}

const struct table_cell *stat_longest_frame(const struct tables *tables)
{
    const struct table *table = frame_table(tables);
    return table ? table_find_cell(table, "Run", "max") : NULL;
}

/* Hitches are kept apart from the other frames, and the longest frame becomes an estimate once a hitch is gone. Until
 * then, a lost frame was under the hitch threshold. */
int64_t stat_longest_lost_frame(const struct tables *tables)
{
    const struct table_cell *longest = stat_longest_frame(tables);
    if (!longest || (longest->state != TABLE_BLANK && longest->state != TABLE_EXACT))
        return UNAVAILABLE;
    const double threshold = frame_table(tables)->series.threshold;
    return threshold > 0 ? llround(fmin(threshold, 0x1p62)) : UNAVAILABLE;
}
