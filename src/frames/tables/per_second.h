/* Until a program ends a frame, values that are otherwise per frame are per second, under the same names. These
 * functions tell the two apart, also in tables that come from a recording. Safe on any thread. */
#ifndef FRAMES_TABLES_PER_SECOND_H
#define FRAMES_TABLES_PER_SECOND_H

#include "snapshot/table.h"

#include <string.h>

/* Ends the description of such a table, or is the note of such a row. Recordings hold it, so it cannot change. */
#define PER_SECOND "per second"

static inline bool table_row_is_per_second(const struct table_row *row)
{
    return strstr(row->table->description, PER_SECOND) || strcmp(row->note, PER_SECOND) == 0;
}

static inline bool tables_have_frames(const struct tables *tables)
{
    for (size_t i = 0; i < tables->count; i++)
        if (strcmp(tables->items[i]->name, "unit") == 0)
            return tables->items[i]->row_count > 0;
    return false;
}

#endif
