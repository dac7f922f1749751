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

const char *cell_text(const struct sheet_cell *cell, enum unit unit, struct sheet_text *room)
{
    if (!sheet_cell_is_number(cell) || fabs(cell->value) >= (double)INT64_MAX)
        return sheet_cell_text(cell, room);
    const char *sign = cell->state == SHEET_ESTIMATE ? "~" : "";
    if (cell->type == SHEET_BYTES && (unit == UNIT_KIB || unit == UNIT_BYTES))
        snprintf(room->text, sizeof room->text, "%s%s %s", sign, format_size(llround(cell->value), unit).text,
                 unit == UNIT_KIB ? "KiB" : "B");
    else if (cell->type == SHEET_COUNT && (cell->value == floor(cell->value) || fabs(cell->value) >= LARGE_MEAN))
        snprintf(room->text, sizeof room->text, "%s%s", sign, format_count(llround(cell->value)).text);
    else
        return sheet_cell_text(cell, room);
    return room->text;
}

/* The heading says the rest. */
static struct basis_text own_basis_text(const struct sheet_row *row)
{
    const struct sheet_basis *own = &row->basis, *usual = &row->sheet->basis;
    return sheet_basis_text(&(struct sheet_basis){.window = own->window != usual->window ? own->window : 0,
                                                  .rate = own->rate != usual->rate ? own->rate : 0,
                                                  .scope = strcmp(own->scope, usual->scope) != 0 ? own->scope : ""});
}

struct error row_remark(const struct sheet_row *row)
{
    struct error remark;
    if (sheet_row_has_basis(row))
        error_set(&remark, "%.380s%s(%s)", row->note, *row->note ? " " : "", own_basis_text(row).text);
    else
        error_set(&remark, "%s", row->note);
    return remark;
}

int sheet_layout_width(const struct sheet_layout *layout)
{
    int width = layout->name + layout->note;
    for (size_t i = 0; i < SHEET_MAX_COLUMNS; i++)
        width += layout->cells[i];
    return width;
}

static void widen(int *width, int needed)
{
    *width = clamp(needed, *width, INT_MAX);
}

/* A column that is blank in every line is left out. */
static struct sheet_layout natural_layout(const struct sheet *sheet, const struct line *lines, size_t count,
                                          size_t sorted, enum unit unit)
{
    struct sheet_layout layout = {.name = measure_text(sheet->row_title) + ARROW_WIDTH, .sorted = sorted};
    for (const struct line *line = lines; line < lines + count; line++) {
        struct figure_text label;
        struct sheet_text room;
        widen(&layout.name, line_indent(line) + INDENT_WIDTH + measure_text(line_label(line, &label)));
        for (size_t i = 0; i < sheet->column_count; i++)
            if (line->cells[i].state != SHEET_BLANK)
                widen(&layout.cells[i], COLUMN_GAP + measure_text(cell_text(&line->cells[i], unit, &room)));
        const int remark = line->sheet_row ? measure_text(row_remark(line->sheet_row).text) : 0;
        widen(&layout.note, remark ? COLUMN_GAP + remark : 0);
    }
    for (size_t i = 0; i < sheet->column_count; i++) {
        if (!layout.cells[i])
            continue;
        widen(&layout.cells[i], COLUMN_GAP + measure_text(sheet->columns[i].title) + (i == sorted ? ARROW_WIDTH : 0));
        widen(&layout.cells[i], sheet->columns[i].type == SHEET_TIME ? COLUMN_GAP + USUAL_TIME : 0);
    }
    return layout;
}

/* The sorted column goes last. */
static bool drop_column(const struct sheet *sheet, struct sheet_layout *layout)
{
    size_t least = NO_COLUMN;
    for (size_t i = 0; i < sheet->column_count; i++)
        if (layout->cells[i] &&
            (least == NO_COLUMN || least == layout->sorted ||
             (i != layout->sorted && sheet->columns[i].importance <= sheet->columns[least].importance)))
            least = i;
    if (least != NO_COLUMN)
        layout->cells[least] = 0;
    return least != NO_COLUMN;
}

/* Lets one part grow towards its whole width, as far as the window allows. */
static void grow(struct sheet_layout *layout, int *part, int whole, int width)
{
    *part = clamp(*part + width - sheet_layout_width(layout), 0, whole);
}

/* A text that matters more than any other column, such as a verdict, may push most of them out. */
static int narrowest_text(const struct sheet *sheet, size_t column, int width)
{
    for (size_t i = 0; i < sheet->column_count; i++)
        if (i != column && sheet->columns[i].importance >= sheet->columns[column].importance)
            return NARROWEST_TEXT;
    return clamp(width - NARROWEST_NAME, NARROWEST_TEXT, INT_MAX);
}

struct sheet_layout sheet_layout_fit(const struct sheet *sheet, const struct line *lines, size_t count, size_t sorted,
                                     enum unit unit, int width)
{
    const struct sheet_layout whole = natural_layout(sheet, lines, count, sorted, unit);
    if (width == 0)
        return whole;
    struct sheet_layout layout = whole;
    layout.note = 0;
    layout.name =
        clamp(whole.name, 0, width >= 2 * NARROWEST_NAME ? clamp(width / 3, NARROWEST_NAME, width) : width / 2);
    for (size_t i = 0; i < sheet->column_count; i++)
        if (sheet->columns[i].type == SHEET_TEXT)
            layout.cells[i] = clamp(whole.cells[i], 0, narrowest_text(sheet, i, width));
    for (bool dropped = true; dropped && sheet_layout_width(&layout) > width;)
        dropped = drop_column(sheet, &layout);

    grow(&layout, &layout.name, whole.name, width);
    for (size_t i = 0; i < sheet->column_count; i++)
        if (layout.cells[i])
            grow(&layout, &layout.cells[i], whole.cells[i], width);
    if (width - sheet_layout_width(&layout) >= clamp(whole.note, 0, NARROWEST_NOTE))
        grow(&layout, &layout.note, whole.note, width);
    return layout;
}
