/* Reading a scan's tables, and comparing two scans. */
#include "scan/tables/scan_tables.h"

#include <math.h>
#include <string.h>

static const struct table_cell *cell_of(const struct table_row *row, const char *column)
{
    for (size_t i = 0; row && i < row->table->column_count; i++)
        if (strcmp(row->table->columns[i].name, column) == 0)
            return &row->cells[i];
    return NULL;
}

int64_t scan_value(const struct table_row *row, const char *column)
{
    const struct table_cell *cell = cell_of(row, column);
    return cell && table_cell_is_number(cell) && fabs(cell->value) < 0x1p62 ? llround(cell->value) : UNAVAILABLE;
}

const char *scan_text(const struct table_row *row, const char *column)
{
    const struct table_cell *cell = cell_of(row, column);
    return cell && table_cell_is_known(cell) && cell->type == TABLE_TEXT ? cell->text : "";
}

int64_t scan_time(const struct tables *tables, const char *row)
{
    return scan_value(table_find_row(scan_table(tables, SCAN_TIME), row), "value");
}

const struct table_row *scan_next_child(const struct table *table, const struct table_row *parent,
                                        const struct table_row *after)
{
    const struct table_row *last = after ? after : parent;
    for (size_t i = last ? last->index + 1 : 0; table && i < table->row_count; i++)
        if (table->rows[i]->parent == parent)
            return table->rows[i];
    return NULL;
}

/* Whether the earlier table may have summed the row up with others. */
static bool may_have_hidden(const struct table *earlier, const struct table_row *row)
{
    const struct table_row *parent = row->parent;
    if (parent && parent->cells[SCAN_CHANGE].state == TABLE_ESTIMATE)
        return true;
    return table_find_row(earlier, parent ? table_format(row->table, "%s/" SCAN_OTHERS, parent->path) : SCAN_OTHERS);
}

/* A row that is new has grown from nothing, but blocks from before an attach only have a new name. */
static void compare_row(struct table_row *row, const struct table *earlier)
{
    const struct table_row *same = table_find_row(earlier, row->path);
    const int64_t bytes = scan_value(row, "bytes"), before = same ? scan_value(same, "bytes") : 0;
    if (bytes == UNAVAILABLE || before == UNAVAILABLE || strcmp(row->name, SCAN_OTHERS) == 0 ||
        (!same && strcmp(row->name, builtin_row_name(BUILTIN_EARLIER)) == 0) ||
        (row->parent && row->parent->cells[SCAN_CHANGE].state == TABLE_BLANK))
        return;
    (!same && may_have_hidden(earlier, row) ? table_estimate : table_set)(row, SCAN_CHANGE, (double)(bytes - before));
    if (bytes > before && row->severity != TABLE_BAD)
        row->severity = TABLE_WARNING;
}

void scan_tables_compare(struct tables *tables, const struct tables *earlier)
{
    for (size_t i = 0; i < tables->count; i++) {
        struct table *table = tables->items[i];
        const struct table *before = scan_table(earlier, table->name);
        for (size_t row = 0; before && row < table->row_count; row++)
            compare_row(table->rows[row], before);
    }
    const int64_t then = scan_time(earlier, "Time");
    if (then == UNAVAILABLE)
        return;
    for (size_t i = 0; i < tables->count; i++)
        if (strcmp(tables->items[i]->name, SCAN_TIME) == 0)
            table_set_int(
                TABLE_ADD_ROW(tables->items[i], .name = "Since", .label = "Changes since", .type = TABLE_MOMENT), 0,
                then);
}
