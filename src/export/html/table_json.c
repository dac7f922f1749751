#include "export/html/table_json.h"

#include "base/mem.h"
#include "session/tree/tree.h"
#include "snapshot/table_text.h"
#include "snapshot/table_units.h"

#include <stdlib.h>
#include <string.h>

/* Null if it is blank; else its text, and what it sorts by. The page writes a moment itself, from that figure. */
static json_t *describe_cell(const struct html_capture *capture, const struct sheet_cell *cell)
{
    struct sheet_text room;
    if (cell->state == SHEET_BLANK)
        return json_null();
    if (sheet_cell_is_date(cell))
        return json_pack("[nf]", (cell->value - (double)html_begin_time(capture)) / SECOND);
    json_t *text = html_text(sheet_cell_text(cell, &room));
    if (sheet_cell_is_number(cell))
        return json_pack("[of]", text, cell->value);
    return json_pack(sheet_cell_is_known(cell) ? "[o]" : "[on]", text);
}

static json_t *describe_row(const struct html_capture *capture, const struct sheet_row *row, int64_t parent)
{
    static const char *const tones[SHEET_TONE_COUNT] = {
        [SHEET_STRONG] = "strong", [SHEET_FAINT] = "faint", [SHEET_WARNING] = "doubtful", [SHEET_BAD] = "bad"};
    json_t *cells = json_array();
    for (size_t i = 0; i < row->sheet->column_count; i++)
        cells = html_append(cells, describe_cell(capture, &row->cells[i]));
    return json_pack("{so so ss* sb so so so so}", "label", html_text(row->label), "parent", html_figure(parent),
                     "tone", tones[row->tone], "folded", row->folded, "note", html_text(row->note), "link",
                     html_text(row->link), "basis",
                     html_text(sheet_row_has_basis(row) ? sheet_basis_text(&row->basis).text : ""), "cells", cells);
}

struct rank {
    double figure;
    uint32_t row;
};

static int first_to_keep(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    if (a->figure != b->figure)
        return a->figure > b->figure ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

/* For each row, 0 if it is among the first `most` by that column, and else UNAVAILABLE. */
static int64_t *choose_rows(const struct sheet *sheet, size_t column, size_t most)
{
    struct rank *ranks = mem_new((sheet->row_count + 1) * sizeof *ranks);
    int64_t *places = ranks ? mem_new((sheet->row_count + 1) * sizeof *places) : NULL;
    if (places) {
        for (uint32_t i = 0; i < sheet->row_count; i++) {
            const struct sheet_cell *cell = column == NO_COLUMN ? NULL : &sheet->rows[i]->cells[column];
            ranks[i] = (struct rank){cell && sheet_cell_is_number(cell) ? cell->value : -HUGE_VAL, i};
        }
        qsort(ranks, sheet->row_count, sizeof *ranks, first_to_keep);
        for (size_t i = most; i < sheet->row_count; i++)
            places[ranks[i].row] = UNAVAILABLE;
    }
    mem_free(ranks);
    return places;
}

/* A row goes with its parent. */
static json_t *describe_rows(const struct html_capture *capture, const struct sheet *sheet, size_t column, size_t most)
{
    int64_t *places = choose_rows(sheet, column, most);
    json_t *rows = places ? json_array() : NULL;
    for (size_t i = 0; rows && i < sheet->row_count; i++) {
        const struct sheet_row *row = sheet->rows[i];
        const int64_t parent = row->parent ? places[row->parent->index] : UNAVAILABLE;
        if (row->parent && parent == UNAVAILABLE)
            places[i] = UNAVAILABLE;
        if (places[i] == UNAVAILABLE)
            continue;
        places[i] = (int64_t)json_array_size(rows);
        rows = html_append(rows, describe_row(capture, row, parent));
    }
    mem_free(places);
    return rows;
}

static json_t *describe_columns(const struct sheet *sheet, size_t sorted)
{
    json_t *columns = json_array();
    for (size_t i = 0; i < sheet->column_count; i++) {
        const struct sheet_column *column = &sheet->columns[i];
        columns = html_append(columns, json_pack("{so si sb sb}", "title", html_text(column->title), "importance",
                                                 column->importance, "isText", column->type == SHEET_TEXT, "sorted",
                                                 i == sorted));
    }
    return columns;
}

static json_t *describe_lead(const char *lead)
{
    json_t *paragraphs = json_array();
    while (*lead) {
        const size_t length = strcspn(lead, "\n");
        paragraphs = html_append(paragraphs, html_text_part(lead, length));
        lead += length + (lead[length] != '\0');
    }
    return paragraphs;
}

json_t *html_sheet(const struct html_capture *capture, const struct sheet *sheet, size_t most)
{
    const size_t sorted = sheet_sort_column(sheet, "");
    json_t *rows = describe_rows(capture, sheet, sorted, most);
    const size_t left_out = sheet->row_count - json_array_size(rows);
    return json_pack("{so so so so so so so sb so so sI}", "name", html_text(sheet->name), "subject",
                     html_text(sheet->subject), "title", html_text(sheet->title), "description",
                     html_text(sheet->description), "basis", html_text(sheet_heading_basis(sheet).text), "lead",
                     describe_lead(sheet->lead), "rowTitle", html_text(sheet->row_title), "fixed",
                     sheet->order == SHEET_FIXED, "columns", describe_columns(sheet, sorted), "rows", rows, "leftOut",
                     (json_int_t)left_out);
}

/* A point is null, or its value in the graph's unit, that as text, and its number. */
json_t *html_graph(const struct graph *graph, const struct sheet_series *series)
{
    static const struct {
        const char *name;
        double size;
    } units[SHEET_TYPE_COUNT] = {[SHEET_TIME] = {"ms", MILLISECOND},
                                 [SHEET_BYTES] = {"MiB", 1 << 20},
                                 [SHEET_RATIO] = {"%", 0.01},
                                 [SHEET_RATE] = {"/s", 1},
                                 [SHEET_BYTE_RATE] = {"MiB/s", 1 << 20}};
    const char *unit = units[series->type].name;
    const double size = unit ? units[series->type].size : 1;
    json_t *points = json_array();
    for (const struct graph_point *point = graph->points; point < graph->points + graph->count; point++)
        points = html_append(points,
                             isfinite(point->value / size)
                                 ? json_pack("[fsf]", point->value / size,
                                             sheet_value_text(series->type, point->value).text, (double)point->number)
                                 : json_null());
    json_t *threshold =
        series->threshold > 0 && isfinite(series->threshold / size)
            ? json_pack("[fs]", series->threshold / size, sheet_value_text(series->type, series->threshold).text)
            : json_null();
    return json_pack("{so ss sf sf sf so so}", "title", html_text(series->title), "unit", unit ? unit : "", "first",
                     (double)graph->first, "last", (double)graph->last, "stride", ldexp(1, (int)graph->halvings),
                     "threshold", threshold, "points", points);
}
