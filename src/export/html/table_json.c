#include "export/html/table_json.h"

#include "base/order.h"
#include "base/xalloc.h"
#include "session/tree/tree.h"
#include "snapshot/table_text.h"
#include "snapshot/table_units.h"

#include <stdlib.h>
#include <string.h>

/* Null if it is blank; else its text, and what it sorts by. The page formats a date itself, from that number. */
static json_t *describe_cell(const struct html_capture *capture, const struct table_cell *cell)
{
    struct value_text room;
    if (cell->state == TABLE_BLANK)
        return json_null();
    if (table_cell_is_date(cell))
        return json_pack("[nf]", (cell->value - (double)html_begin_time(capture)) / SECOND);
    json_t *text = json_text(table_cell_text(cell, &room));
    if (table_cell_is_number(cell))
        return json_pack("[of]", text, cell->value);
    return json_pack(table_cell_is_known(cell) ? "[o]" : "[on]", text);
}

static json_t *describe_row(const struct html_capture *capture, const struct table_row *row, int64_t parent)
{
    static const char *const severities[TABLE_SEVERITY_COUNT] = {
        [TABLE_STRONG] = "strong", [TABLE_FAINT] = "faint", [TABLE_WARNING] = "doubtful", [TABLE_BAD] = "bad"};
    json_t *cells = json_array();
    for (size_t i = 0; i < row->table->column_count; i++)
        json_push(cells, describe_cell(capture, &row->cells[i]));
    return json_pack("{so so ss* sb so so so so}", "label", json_text(row->label), "parent",
                     json_integer_or_null(parent), "severity", severities[row->severity], "folded", row->folded, "note",
                     json_text(row->note), "link", json_text(row->link), "window",
                     json_text(table_row_has_window(row) ? table_window_text(&row->window).text : ""), "cells", cells);
}

struct rank {
    double value;
    uint32_t row;
};

static int first_to_keep(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    return a->value != b->value ? COMPARE(b->value, a->value) : COMPARE(a->row, b->row);
}

/* For each row, 0 if it is among the first `most` by that column, and else UNAVAILABLE. */
static int64_t *choose_rows(const struct table *table, size_t column, size_t most)
{
    struct rank *ranks = xalloc(table->row_count, sizeof *ranks);
    for (uint32_t i = 0; i < table->row_count; i++) {
        const struct table_cell *cell = column == NO_COLUMN ? NULL : &table->rows[i]->cells[column];
        ranks[i] = (struct rank){cell && table_cell_is_number(cell) ? cell->value : -HUGE_VAL, i};
    }
    qsort(ranks, table->row_count, sizeof *ranks, first_to_keep);
    int64_t *places = xalloc(table->row_count, sizeof *places);
    for (size_t i = most; i < table->row_count; i++)
        places[ranks[i].row] = UNAVAILABLE;
    free(ranks);
    return places;
}

/* A row is left out if its parent is. */
static json_t *describe_rows(const struct html_capture *capture, const struct table *table, size_t column, size_t most)
{
    int64_t *places = choose_rows(table, column, most);
    json_t *rows = json_array();
    for (size_t i = 0; i < table->row_count; i++) {
        const struct table_row *row = table->rows[i];
        const int64_t parent = row->parent ? places[row->parent->index] : UNAVAILABLE;
        if (row->parent && parent == UNAVAILABLE)
            places[i] = UNAVAILABLE;
        if (places[i] == UNAVAILABLE)
            continue;
        places[i] = (int64_t)json_array_size(rows);
        json_push(rows, describe_row(capture, row, parent));
    }
    free(places);
    return rows;
}

static json_t *describe_columns(const struct table *table, size_t sorted)
{
    json_t *columns = json_array();
    for (size_t i = 0; i < table->column_count; i++) {
        const struct table_column *column = &table->columns[i];
        json_push(columns, json_pack("{so si sb sb}", "title", json_text(column->title), "importance",
                                     column->importance, "isText", column->type == TABLE_TEXT, "sorted", i == sorted));
    }
    return columns;
}

static json_t *describe_caption(const char *caption)
{
    json_t *paragraphs = json_array();
    while (*caption) {
        const size_t length = strcspn(caption, "\n");
        json_push(paragraphs, json_text_part(caption, length));
        caption += length + (caption[length] != '\0');
    }
    return paragraphs;
}

json_t *table_json(const struct html_capture *capture, const struct table *table, size_t most)
{
    const size_t sorted = tree_sort_column(table, "");
    json_t *rows = describe_rows(capture, table, sorted, most);
    const size_t left_out = table->row_count - json_array_size(rows);
    return json_pack("{so so so so so so so sb so so sI}", "name", json_text(table->name), "subject",
                     json_text(table->subject), "title", json_text(table->title), "description",
                     json_text(table->description), "window", json_text(table_heading_window(table).text), "caption",
                     describe_caption(table->caption), "rowTitle", json_text(table->row_title), "fixed",
                     table->order == TABLE_FIXED, "columns", describe_columns(table, sorted), "rows", rows, "leftOut",
                     (json_int_t)left_out);
}

/* A point is null, or its value in the graph's unit, that as text, and its number. */
json_t *table_json_graph(const struct graph *graph, const struct table_series *series)
{
    static const struct {
        const char *name;
        double size;
    } units[TABLE_TYPE_COUNT] = {[TABLE_TIME] = {"ms", MILLISECOND},
                                 [TABLE_BYTES] = {"MiB", 1 << 20},
                                 [TABLE_RATIO] = {"%", 0.01},
                                 [TABLE_RATE] = {"/s", 1},
                                 [TABLE_BYTE_RATE] = {"MiB/s", 1 << 20}};
    const char *unit = units[series->type].name;
    const double size = unit ? units[series->type].size : 1;
    json_t *points = json_array();
    for (const struct graph_point *point = graph->points; point < graph->points + graph->count; point++)
        json_push(points, isfinite(point->value / size)
                              ? json_pack("[fsf]", point->value / size,
                                          table_value_text(series->type, point->value).text, (double)point->number)
                              : json_null());
    json_t *threshold =
        series->threshold > 0 && isfinite(series->threshold / size)
            ? json_pack("[fs]", series->threshold / size, table_value_text(series->type, series->threshold).text)
            : json_null();
    return json_pack("{so ss sf sf sf so so}", "title", json_text(series->title), "unit", unit ? unit : "", "first",
                     (double)graph->first, "last", (double)graph->last, "stride", ldexp(1, (int)graph->halvings),
                     "threshold", threshold, "points", points);
}
