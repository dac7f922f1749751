#include "recording/write/table_encoder.h"

#include "base/xalloc.h"
#include "recording/table_format.h"
#include "recording/write/encoding.h"
#include "snapshot/table_units.h"
#include "wire/timing.h"

#include <math.h>
#include <stdlib.h>

struct table_writer {
    int64_t *numbers;
    struct recorded_parts parts;
    struct name_map *texts;
};

static int64_t text_of(const struct table_writer *writer, const char *text)
{
    return optional_text(writer->texts, *text ? text : NULL);
}

static void set_item(const struct table_writer *writer, struct recorded_part part, size_t item, const int64_t *fields,
                     size_t field_count)
{
    for (size_t field = 0; field < field_count; field++)
        writer->numbers[recorded_place(part, item, field)] = fields[field];
}

static void set_head(const struct table_writer *writer, const struct table *table)
{
    const int64_t fields[HEAD_FIELDS] = {
        [HEAD_COLUMNS] = (int64_t)table->column_count,
        [HEAD_ROWS] = (int64_t)table->row_count,
        [HEAD_POINTS] = (int64_t)table->series.count,
        [HEAD_NAME] = text_of(writer, table->name),
        [HEAD_SUBJECT] = text_of(writer, table->subject),
        [HEAD_TITLE] = text_of(writer, table->title),
        [HEAD_DESCRIPTION] = text_of(writer, table->description),
        [HEAD_ROW_TITLE] = text_of(writer, table->row_title),
        [HEAD_ORDER] = table->order,
        [HEAD_SERIES_TITLE] = text_of(writer, table->series.title),
        [HEAD_SERIES_TYPE] = table->series.type,
        [HEAD_SERIES_FIRST] = (int64_t)table->series.first,
        [HEAD_SERIES_THRESHOLD] = wire_bits_of(table->series.threshold),
        [HEAD_WINDOW + WINDOW_LENGTH] = table->window.length,
        [HEAD_WINDOW + WINDOW_RATE] = wire_bits_of(table->window.rate),
        [HEAD_WINDOW + WINDOW_SCOPE] = text_of(writer, table->window.scope),
    };
    memcpy(writer->numbers, fields, sizeof fields);
}

static void set_column(const struct table_writer *writer, const struct table_column *column, size_t index)
{
    const int64_t fields[COLUMN_FIELDS] = {[RECORDED_NAME] = text_of(writer, column->name),
                                           [RECORDED_TITLE] = text_of(writer, column->title),
                                           [RECORDED_TYPE] = column->type,
                                           [RECORDED_IMPORTANCE] = column->importance,
                                           [RECORDED_SUMS] = column->sums};
    set_item(writer, writer->parts.columns, index, fields, COLUMN_FIELDS);
}

static void set_value(const struct table_writer *writer, struct recorded_part part, size_t item, struct table_cell cell)
{
    int64_t fields[VALUE_FIELDS] = {[VALUE_FORM] = cell.state};
    if (table_cell_is_number(&cell)) {
        const double value = table_value_for_file(cell.type, cell.value);
        const bool whole = value == floor(value) && fabs(value) < 0x1p63;
        fields[VALUE_FORM] += whole ? FORM_WHOLE : FORM_REAL;
        fields[VALUE_CONTENT] = whole ? (int64_t)value : wire_bits_of(value);
    } else if (table_cell_is_known(&cell)) {
        fields[VALUE_FORM] += FORM_TEXT;
        fields[VALUE_CONTENT] = text_of(writer, cell.text);
    }
    set_item(writer, part, item, fields, VALUE_FIELDS);
}

static void set_row(const struct table_writer *writer, const struct table_row *row)
{
    const struct table *table = row->table;
    const struct table_window *own = &row->window, *usual = &table->window;
    const int64_t fields[TABLE_ROW_FIELDS] = {
        [TABLE_ROW_NAME] = text_of(writer, row->name),
        [TABLE_ROW_LABEL] = strcmp(row->label, row->name) != 0 ? text_of(writer, row->label) : 0,
        [TABLE_ROW_PARENT] = row->parent ? row->index - row->parent->index : 0,
        [TABLE_ROW_NOTE] = text_of(writer, row->note),
        [TABLE_ROW_LINK] = text_of(writer, row->link),
        [TABLE_ROW_TYPE] = row->type,
        [TABLE_ROW_SEVERITY] = row->severity,
        [TABLE_ROW_FOLDED] = row->folded,
        [TABLE_ROW_WINDOW + WINDOW_LENGTH] = own->length != usual->length ? own->length : 0,
        [TABLE_ROW_WINDOW + WINDOW_RATE] = own->rate != usual->rate ? wire_bits_of(own->rate) : 0,
        [TABLE_ROW_WINDOW + WINDOW_SCOPE] = strcmp(own->scope, usual->scope) != 0 ? text_of(writer, own->scope) : 0,
    };
    set_item(writer, writer->parts.rows, row->index, fields, TABLE_ROW_FIELDS);
    for (size_t i = 0; i < table->column_count; i++)
        set_value(writer, writer->parts.cells, recorded_cell(&writer->parts, row->index, i), row->cells[i]);
}

static void flatten(const struct table_writer *writer, const struct table *table)
{
    const struct table_series *series = &table->series;
    set_head(writer, table);
    for (size_t i = 0; i < table->column_count; i++)
        set_column(writer, &table->columns[i], i);
    for (size_t i = 0; i < table->row_count; i++)
        set_row(writer, table->rows[i]);
    for (size_t i = 0; i < series->count; i++)
        set_value(writer, writer->parts.points, recorded_point(&writer->parts, series->first, i),
                  table_point(series, i));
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

void table_encoder_put(struct table_encoder *encoder, struct buffer *out, struct name_map *texts,
                       const struct table *table, size_t position)
{
    const struct recorded_parts parts = recorded_parts_of(table->column_count, table->row_count, table->series.count);
    XRESERVE(encoder->last, encoder->capacity, position + 1);
    XRESERVE(encoder->next.items, encoder->next.capacity, parts.end);
    struct number_list list = encoder->next;
    list.count = parts.end;
    flatten(&(struct table_writer){list.items, parts, texts}, table);
    put_string(out, table->caption);
    put_size(out, list.count);
    put_runs(out, &list, &encoder->last[position]);
    encoder->next = encoder->last[position];
    encoder->last[position] = list;
}

void table_encoder_free(struct table_encoder *encoder)
{
    for (size_t i = 0; i < encoder->capacity; i++)
        free(encoder->last[i].items);
    free(encoder->last);
    free(encoder->next.items);
}
