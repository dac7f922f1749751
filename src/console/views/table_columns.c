/* The layout's adapter for typed tables. */
#include "console/screen/text_width.h"
#include "console/views/views.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum {
    ARROW_WIDTH = 2,     /* after the title of the sorted column */
    USUAL_TIME = 8,      /* so that columns hold still while times move */
    LARGE_MEAN = 10000,  /* from here on, a mean of counts is rounded */
    NARROWEST_NAME = 20, /* like the next, before a column is dropped for its sake */
    NARROWEST_TEXT = COLUMN_GAP + sizeof "DependenciesPending" - 1, /* the longest state or reason */
    NARROWEST_NOTE = COLUMN_GAP + 8,
};

const char *column_cell_text(const struct table_cell *cell, enum unit unit, struct value_text *room)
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
    return table_window_text(&(struct table_window){.length = own->length != usual->length ? own->length : 0,
                                                    .rate = own->rate != usual->rate ? own->rate : 0,
                                                    .scope = strcmp(own->scope, usual->scope) != 0 ? own->scope : ""});
}

struct text column_remark(const struct table_row *row)
{
    if (!table_row_has_window(row))
        return text_format("%s", row->note);
    return text_format("%.380s%s(%s)", row->note, *row->note ? " " : "", own_window_text(row).text);
}

static void draw_cell(const struct console *console, const struct line *line, size_t index, struct pen pen)
{
    const struct table *table = line->section->table;
    if (index < table->column_count) {
        const struct table_cell *cell = &line->cells[index];
        const bool is_nothing = !table_cell_is_known(cell) || (table_cell_is_number(cell) && cell->value == 0);
        struct value_text room;
        view_field(console, table->columns[index].type == TABLE_TEXT && !table_cell_is_number(cell),
                   is_nothing ? STYLE_FAINT : view_line_style(line), column_cell_text(cell, console->views.unit, &room),
                   pen);
    } else if (line->table_row) {
        view_field(console, true, STYLE_FAINT, column_remark(line->table_row).text, pen);
    }
}

static void measure_line(struct layout *layout, const struct table *table, const struct line *line, enum unit unit)
{
    struct value_text room;
    layout_widen(&layout->name, line_name_width(line));
    for (size_t i = 0; i < table->column_count; i++)
        if (line->cells[i].state != TABLE_BLANK)
            layout_widen(&layout->columns[i], COLUMN_GAP + text_width(column_cell_text(&line->cells[i], unit, &room)));
    const int remark = line->table_row ? text_width(column_remark(line->table_row).text) : 0;
    layout_widen(&layout->columns[table->column_count], remark ? COLUMN_GAP + remark : 0);
}

/* A text that matters more than any other column, such as a verdict, may push most of them out. */
static int narrowest_text(const struct table *table, size_t column, int width)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (i != column && table->columns[i].importance >= table->columns[column].importance)
            return NARROWEST_TEXT;
    return clamp(width - NARROWEST_NAME, NARROWEST_TEXT, INT_MAX);
}

/* A column that is blank in every line is left out. */
static void finish_column(struct layout *layout, const struct table *table, size_t index, int window)
{
    const struct table_column *from = &table->columns[index];
    struct layout_column *column = &layout->columns[index];
    if (!column->whole)
        return;
    column->title = from->title;
    column->importance = from->importance;
    column->is_text = from->type == TABLE_TEXT;
    layout_widen(column, COLUMN_GAP + text_width(from->title) + (index == layout->sorted ? ARROW_WIDTH : 0));
    layout_widen(column, from->type == TABLE_TIME ? COLUMN_GAP + USUAL_TIME : 0);
    column->width = clamp(column->whole, 0, column->is_text ? narrowest_text(table, index, window) : INT_MAX);
}

void columns_lay_out_table(struct section *section, const struct view_stack *views, size_t first)
{
    const struct table *table = section->table;
    const bool by_name = strcmp(views->table_sort, SORT_BY_NAME) == 0 && table->order != TABLE_FIXED;
    const int window = views->width;
    struct layout *layout = &section->layout;
    *layout = (struct layout){.name = {table->row_title, .whole = text_width(table->row_title) + ARROW_WIDTH},
                              .count = table->column_count + 1,
                              .sorted = by_name ? NO_COLUMN : tree_sort_column(table, views->table_sort),
                              .by_name = by_name,
                              .draw_cell = draw_cell};
    struct layout_column *remarks = &layout->columns[table->column_count];
    remarks->title = "";
    for (size_t i = first; i < views->tree.count; i++)
        measure_line(layout, table, &views->tree.lines[i], views->unit);
    for (size_t i = 0; i < table->column_count; i++)
        finish_column(layout, table, i, window);
    layout->name.width = clamp(layout->name.whole, 0,
                               window >= 2 * NARROWEST_NAME ? clamp(window / 3, NARROWEST_NAME, window) : window / 2);
    layout_fit(layout, window);
    if (window - layout_width(layout) >= clamp(remarks->whole, 0, NARROWEST_NOTE))
        layout_grow(layout, remarks, remarks->whole, window);
}
