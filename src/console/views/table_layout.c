#include "console/views/table_layout.h"

#include "console/screen/text_width.h"
#include "console/views/columns.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    ARROW_WIDTH = 2,     /* after the title of the sorted column */
    USUAL_TIME = 8,      /* so that columns hold still while times move */
    LARGE_MEAN = 10000,  /* of counts, which then shows as a whole one does */
    NARROWEST_NAME = 20, /* like the next, before a column is dropped for its sake */
    NARROWEST_TEXT = COLUMN_GAP + sizeof "DependenciesPending" - 1, /* the longest state or reason */
    NARROWEST_NOTE = COLUMN_GAP + 8,
};

const char *cell_text(const struct table_cell *cell, enum unit unit, struct table_text *room)
{
    if (!table_cell_is_number(cell) || fabs(cell->value) >= (double)INT64_MAX)
        return table_cell_text(cell, room);
    const char *sign = cell->state == TABLE_ESTIMATE ? "~" : "";
    if (cell->type == TABLE_BYTES && (unit == UNIT_KIB || unit == UNIT_BYTES))
        snprintf(room->text, sizeof room->text, "%s%.40s %s", sign, format_size(llround(cell->value), unit).text,
                 unit == UNIT_KIB ? "KiB" : "B");
    else if (cell->type == TABLE_COUNT && (cell->value == floor(cell->value) || fabs(cell->value) >= LARGE_MEAN))
        snprintf(room->text, sizeof room->text, "%s%.40s", sign, format_count(llround(cell->value)).text);
    else
        return table_cell_text(cell, room);
    return room->text;
}

/* The heading says the rest. */
static struct window_text own_window_text(const struct table_row *row)
{
    const struct table_window *own = &row->window, *usual = &row->table->window;
    return table_window_text(&(struct table_window){.window = own->window != usual->window ? own->window : 0,
                                                    .rate = own->rate != usual->rate ? own->rate : 0,
                                                    .scope = strcmp(own->scope, usual->scope) != 0 ? own->scope : ""});
}

struct error row_remark(const struct table_row *row)
{
    struct error remark;
    if (table_row_has_window(row))
        error_set(&remark, "%.380s%s(%s)", row->note, *row->note ? " " : "", own_window_text(row).text);
    else
        error_set(&remark, "%s", row->note);
    return remark;
}

int table_layout_width(const struct table_layout *layout)
{
    int width = layout->name + layout->note;
    for (size_t i = 0; i < TABLE_MAX_COLUMNS; i++)
        width += layout->cells[i];
    return width;
}

static void widen(int *width, int needed)
{
    *width = clamp(needed, *width, INT_MAX);
}

/* A column that is blank in every line is left out. */
static struct table_layout natural_layout(const struct table *table, const struct line *lines, size_t count,
                                          size_t sorted, enum unit unit)
{
    struct table_layout layout = {.name = text_width(table->row_title) + ARROW_WIDTH, .sorted = sorted};
    for (const struct line *line = lines; line < lines + count; line++) {
        struct value_text label;
        struct table_text room;
        widen(&layout.name, line_indent(line) + INDENT_WIDTH + text_width(line_label(line, &label)));
        for (size_t i = 0; i < table->column_count; i++)
            if (line->cells[i].state != TABLE_BLANK)
                widen(&layout.cells[i], COLUMN_GAP + text_width(cell_text(&line->cells[i], unit, &room)));
        const int remark = line->table_row ? text_width(row_remark(line->table_row).text) : 0;
        widen(&layout.note, remark ? COLUMN_GAP + remark : 0);
    }
    for (size_t i = 0; i < table->column_count; i++) {
        if (!layout.cells[i])
            continue;
        widen(&layout.cells[i], COLUMN_GAP + text_width(table->columns[i].title) + (i == sorted ? ARROW_WIDTH : 0));
        widen(&layout.cells[i], table->columns[i].type == TABLE_TIME ? COLUMN_GAP + USUAL_TIME : 0);
    }
    return layout;
}

/* The sorted column goes last. */
static bool drop_column(const struct table *table, struct table_layout *layout)
{
    size_t least = NO_COLUMN;
    for (size_t i = 0; i < table->column_count; i++)
        if (layout->cells[i] &&
            (least == NO_COLUMN || least == layout->sorted ||
             (i != layout->sorted && table->columns[i].importance <= table->columns[least].importance)))
            least = i;
    if (least != NO_COLUMN)
        layout->cells[least] = 0;
    return least != NO_COLUMN;
}

/* Lets one part grow towards its whole width, as far as the window allows. */
static void grow(struct table_layout *layout, int *part, int whole, int width)
{
    *part = clamp(*part + width - table_layout_width(layout), 0, whole);
}

/* A text that matters more than any other column, such as a verdict, may push most of them out. */
static int narrowest_text(const struct table *table, size_t column, int width)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (i != column && table->columns[i].importance >= table->columns[column].importance)
            return NARROWEST_TEXT;
    return clamp(width - NARROWEST_NAME, NARROWEST_TEXT, INT_MAX);
}

struct table_layout table_layout_fit(const struct table *table, const struct line *lines, size_t count, size_t sorted,
                                     enum unit unit, int width)
{
    const struct table_layout whole = natural_layout(table, lines, count, sorted, unit);
    if (width == 0)
        return whole;
    struct table_layout layout = whole;
    layout.note = 0;
    layout.name =
        clamp(whole.name, 0, width >= 2 * NARROWEST_NAME ? clamp(width / 3, NARROWEST_NAME, width) : width / 2);
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].type == TABLE_TEXT)
            layout.cells[i] = clamp(whole.cells[i], 0, narrowest_text(table, i, width));
    for (bool dropped = true; dropped && table_layout_width(&layout) > width;)
        dropped = drop_column(table, &layout);

    grow(&layout, &layout.name, whole.name, width);
    for (size_t i = 0; i < table->column_count; i++)
        if (layout.cells[i])
            grow(&layout, &layout.cells[i], whole.cells[i], width);
    if (width - table_layout_width(&layout) >= clamp(whole.note, 0, NARROWEST_NOTE))
        grow(&layout, &layout.note, whole.note, width);
    return layout;
}
