#include "recording/write/table_encoder.h"

#include "base/mem.h"
#include "recording/table_format.h"
#include "recording/write/encoding.h"
#include "snapshot/table_units.h"

#include <math.h>

struct flattener {
    int64_t *numbers;
    struct recorded_parts parts;
    struct buffer *out;
    struct name_map *texts;
};

static int64_t text_of(const struct flattener *flat, const char *text)
{
    return optional_text(flat->out, flat->texts, *text ? text : NULL);
}

static int64_t bits_of(double value)
{
    return (union recorded_real){.value = value}.bits;
}

static void set_item(const struct flattener *flat, struct recorded_part part, size_t item, const int64_t *fields,
                     size_t field_count)
{
    for (size_t field = 0; field < field_count; field++)
        flat->numbers[recorded_place(part, item, field)] = fields[field];
}

static void set_head(const struct flattener *flat, const struct sheet *sheet)
{
    const int64_t fields[HEAD_FIELDS] = {
        [HEAD_COLUMNS] = (int64_t)sheet->column_count,
        [HEAD_ROWS] = (int64_t)sheet->row_count,
        [HEAD_POINTS] = (int64_t)sheet->series.count,
        [HEAD_NAME] = text_of(flat, sheet->name),
        [HEAD_SUBJECT] = text_of(flat, sheet->subject),
        [HEAD_TITLE] = text_of(flat, sheet->title),
        [HEAD_DESCRIPTION] = text_of(flat, sheet->description),
        [HEAD_ROW_TITLE] = text_of(flat, sheet->row_title),
        [HEAD_ORDER] = sheet->order,
        [HEAD_SERIES_TITLE] = text_of(flat, sheet->series.title),
        [HEAD_SERIES_TYPE] = sheet->series.type,
        [HEAD_SERIES_FIRST] = (int64_t)sheet->series.first,
        [HEAD_SERIES_THRESHOLD] = bits_of(sheet->series.threshold),
        [HEAD_BASIS + BASIS_WINDOW] = sheet->basis.window,
        [HEAD_BASIS + BASIS_RATE] = bits_of(sheet->basis.rate),
        [HEAD_BASIS + BASIS_SCOPE] = text_of(flat, sheet->basis.scope),
    };
    memcpy(flat->numbers, fields, sizeof fields);
}

static void set_column(const struct flattener *flat, const struct sheet_column *column, size_t index)
{
    const int64_t fields[COLUMN_FIELDS] = {[RECORDED_NAME] = text_of(flat, column->name),
                                           [RECORDED_TITLE] = text_of(flat, column->title),
                                           [RECORDED_TYPE] = column->type,
                                           [RECORDED_IMPORTANCE] = column->importance,
                                           [RECORDED_SUMS] = column->sums};
    set_item(flat, flat->parts.columns, index, fields, COLUMN_FIELDS);
}

static void set_value(const struct flattener *flat, struct recorded_part part, size_t item, struct sheet_cell cell)
{
    int64_t fields[VALUE_FIELDS] = {[VALUE_FORM] = cell.state};
    if (sheet_cell_is_number(&cell)) {
        const double value = sheet_value_for_file(cell.type, cell.value);
        const bool whole = value == floor(value) && fabs(value) < 0x1p63;
        fields[VALUE_FORM] += whole ? FORM_WHOLE : FORM_REAL;
        fields[VALUE_CONTENT] = whole ? (int64_t)value : bits_of(value);
    } else if (sheet_cell_is_known(&cell)) {
        fields[VALUE_FORM] += FORM_TEXT;
        fields[VALUE_CONTENT] = text_of(flat, cell.text);
    }
    set_item(flat, part, item, fields, VALUE_FIELDS);
}

static void set_row(const struct flattener *flat, const struct sheet_row *row)
{
    const struct sheet *sheet = row->sheet;
    const struct sheet_basis *own = &row->basis, *usual = &sheet->basis;
    const int64_t fields[SHEET_ROW_FIELDS] = {
        [SHEET_ROW_NAME] = text_of(flat, row->name),
        [SHEET_ROW_LABEL] = strcmp(row->label, row->name) != 0 ? text_of(flat, row->label) : 0,
        [SHEET_ROW_PARENT] = row->parent ? row->index - row->parent->index : 0,
        [SHEET_ROW_NOTE] = text_of(flat, row->note),
        [SHEET_ROW_LINK] = text_of(flat, row->link),
        [SHEET_ROW_TYPE] = row->type,
        [SHEET_ROW_TONE] = row->tone,
        [SHEET_ROW_FOLDED] = row->folded,
        [SHEET_ROW_BASIS + BASIS_WINDOW] = own->window != usual->window ? own->window : 0,
        [SHEET_ROW_BASIS + BASIS_RATE] = own->rate != usual->rate ? bits_of(own->rate) : 0,
        [SHEET_ROW_BASIS + BASIS_SCOPE] = strcmp(own->scope, usual->scope) != 0 ? text_of(flat, own->scope) : 0,
    };
    set_item(flat, flat->parts.rows, row->index, fields, SHEET_ROW_FIELDS);
    for (size_t i = 0; i < sheet->column_count; i++)
        set_value(flat, flat->parts.cells, i * sheet->row_count + row->index, row->cells[i]);
}

static void flatten(const struct flattener *flat, const struct sheet *sheet)
{
    const struct sheet_series *series = &sheet->series;
    set_head(flat, sheet);
    for (size_t i = 0; i < sheet->column_count; i++)
        set_column(flat, &sheet->columns[i], i);
    for (size_t i = 0; i < sheet->row_count; i++)
        set_row(flat, sheet->rows[i]);
    for (size_t i = 0; i < series->count; i++)
        set_value(flat, flat->parts.points, (series->first % series->count + i) % series->count,
                  sheet_point(series, i));
}

static bool is_same(const struct number_list *list, const struct number_list *last, size_t at)
{
    return at < last->count && list->items[at] == last->items[at];
}

static void put_runs(struct buffer *out, const struct number_list *list, const struct number_list *last)
{
    for (size_t at = 0; at < list->count;) {
        size_t first = at;
        while (first < list->count && is_same(list, last, first))
            first++;
        size_t end = first;
        while (end < list->count && !is_same(list, last, end))
            end++;
        if (end == first)
            return;
        put_size(out, first - at);
        put_size(out, end - first);
        for (at = first; at < end; at++)
            put_number(out, recording_difference(list->items[at], at < last->count ? last->items[at] : 0));
    }
}

void sheet_encoder_put(struct sheet_encoder *encoder, struct buffer *out, struct name_map *texts,
                       const struct sheet *sheet, size_t position)
{
    const struct recorded_parts parts = recorded_parts_of(sheet->column_count, sheet->row_count, sheet->series.count);
    if (!MEM_RESERVE(encoder->last, encoder->capacity, position + 1) ||
        !MEM_RESERVE(encoder->next.items, encoder->next.capacity, parts.end)) {
        out->failed = true;
        return;
    }
    struct number_list list = encoder->next;
    list.count = parts.end;
    flatten(&(struct flattener){list.items, parts, out, texts}, sheet);
    put_string(out, sheet->lead);
    put_size(out, list.count);
    put_runs(out, &list, &encoder->last[position]);
    encoder->next = encoder->last[position];
    encoder->last[position] = list;
}

void sheet_encoder_free(struct sheet_encoder *encoder)
{
    for (size_t i = 0; i < encoder->capacity; i++)
        mem_free(encoder->last[i].items);
    mem_free(encoder->last);
    mem_free(encoder->next.items);
}
