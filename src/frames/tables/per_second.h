/* Until a program ends a frame, figures that are otherwise per frame are per second, under the same names. These tell
 * the two apart, also in sheets that come from a recording. Safe on any thread. */
#ifndef FRAMES_TABLES_PER_SECOND_H
#define FRAMES_TABLES_PER_SECOND_H

#include "snapshot/table.h"

#include <string.h>

/* Ends the description of such a sheet, or is the note of such a row. Recordings hold it, so it cannot change. */
#define PER_SECOND "per second"

static inline bool sheet_row_is_per_second(const struct sheet_row *row)
{
    return strstr(row->sheet->description, PER_SECOND) || strcmp(row->note, PER_SECOND) == 0;
}

static inline bool sheets_have_frames(const struct sheets *sheets)
{
    for (size_t i = 0; i < sheets->count; i++)
        if (strcmp(sheets->items[i]->name, "unit") == 0)
            return sheets->items[i]->row_count > 0;
    return false;
}

#endif
