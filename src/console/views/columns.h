/* The two adapters of layout.h. In both, no number is ever wider than its column. One thread at a time. */
#ifndef CONSOLE_VIEWS_COLUMNS_H
#define CONSOLE_VIEWS_COLUMNS_H

#include "console/view_stack.h"
#include "console/views/line_text.h"
#include "snapshot/table_text.h"

/* group_columns.c: the columns that all groups of memory rows share */

struct value_column {
    const char *title;
    const char *name; /* as in `sort NAME` */
    enum row_value value;
    int width; /* at least, with the space before it */
    int importance;
    bool is_change, is_count;
    bool is_late; /* in llmtop exec it follows the others, which scripts find by their places */
};

/* From left to right. In the layout, the two graphs follow them. */
extern const struct value_column value_columns[VALUE_COUNT];
enum { COLUMN_SHARE = VALUE_COUNT, COLUMN_TREND };

bool column_is_used(const struct value_column *column, const struct tree *tree);

/* What the groups are sorted by, as the user sees it. */
enum row_value column_sorted(const struct view_stack *views);

/* Sets views->layout from the lines and the settings. */
void columns_lay_out_groups(struct view_stack *views, const struct trends *trends);

/* table_columns.c: a typed table's own columns, and after them a column for the rows' remarks */

/* Sets section->layout from the lines from `first` on. */
void columns_lay_out_table(struct section *section, const struct view_stack *views, size_t first);

/* As table_cell_text, with sizes in the unit if the user has chosen KiB or bytes, and thousands set apart. */
const char *column_cell_text(const struct table_cell *cell, enum unit unit, struct value_text *room);

/* A row's note, and its window if that differs from the table's. */
struct text column_remark(const struct table_row *row);

#endif
