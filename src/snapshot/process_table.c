#include "snapshot/process_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct table_cell *cell_of(const struct table_row *row, const char *column)
{
    static const struct table_cell blank;
    for (size_t i = 0; i < row->table->column_count; i++)
        if (strcmp(row->table->columns[i].name, column) == 0)
            return &row->cells[i];
    return &blank;
}

const char *process_row_text(const struct table_row *row, const char *column)
{
    const struct table_cell *cell = cell_of(row, column);
    return table_cell_is_known(cell) && cell->type == TABLE_TEXT ? cell->text : "";
}

int64_t process_row_number(const struct table_row *row, const char *column)
{
    const struct table_cell *cell = cell_of(row, column);
    return table_cell_is_number(cell) && fabs(cell->value) < 0x1p62 ? llround(cell->value) : UNAVAILABLE;
}

int32_t process_row_pid(const struct table_row *row, const char *column)
{
    const long long pid = strtoll(process_row_text(row, column), NULL, 10);
    return pid > 0 && pid <= INT32_MAX ? (int32_t)pid : 0;
}
