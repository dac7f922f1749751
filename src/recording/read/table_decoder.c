#include "recording/read/table_decoder.h"

#include "base/text.h"
#include "recording/table_format.h"
#include "wire/timing.h"

#include <math.h>
#include <stdlib.h>

static struct recorded_parts parts_of(const int64_t *head)
{
    return recorded_parts_of((size_t)head[HEAD_COLUMNS], (size_t)head[HEAD_ROWS], (size_t)head[HEAD_POINTS]);
}

static bool is_whole(const struct decoded_table *table)
{
    const int64_t *head = table->numbers;
    return table->count >= HEAD_FIELDS && (uint64_t)head[HEAD_COLUMNS] <= TABLE_MAX_COLUMNS &&
           (uint64_t)head[HEAD_ROWS] <= table->count && (uint64_t)head[HEAD_POINTS] <= table->count &&
           parts_of(head).end == table->count;
}

/* Each number past the list's old end takes a byte, so a few bytes cannot stand for a vast table. */
static bool take_numbers(struct decoded_table *table, struct varint_reader *reader)
{
    const size_t count = get_below(reader, table->count + (size_t)(reader->end - reader->at) + 1);
    XRESERVE(table->numbers, table->capacity, count);
    while (table->count < count)
        table->numbers[table->count++] = 0;
    table->count = count;
    for (size_t at = 0; has_more(reader);) {
        at += get_below(reader, count - at + 1);
        for (size_t left = get_below(reader, count - at + 1); left > 0 && !reader->failed; left--, at++)
            table->numbers[at] = recording_sum(table->numbers[at], varint_get(reader));
    }
    return !reader->failed && is_whole(table);
}

bool table_decoder_take(struct table_decoder *decoder, struct varint_reader *reader)
{
    XRESERVE(decoder->tables, decoder->capacity, decoder->count + 1);
    struct decoded_table *table = &decoder->tables[decoder->count++];
    const struct varint_reader caption = get_bytes(reader);
    table->caption_size = (size_t)(caption.end - caption.at);
    COPY_ITEMS(table->caption, table->caption_capacity, caption.at, table->caption_size);
    return take_numbers(table, reader);
}

/* Whatever the numbers are, they make a table: what a later release has added to an enum reads as something plain. */
struct table_reader {
    const int64_t *numbers;
    struct recorded_parts parts;
    const struct decoded_texts *texts;
    struct quota *quota;
};

static int64_t known_or(int64_t number, int64_t count, int64_t otherwise)
{
    return number >= 0 && number < count ? number : otherwise;
}

static enum table_type type_of(int64_t number, enum table_type limit)
{
    return (enum table_type)known_or(number, limit, TABLE_NUMBER);
}

static const char *text_of(const struct table_reader *from, int64_t number)
{
    return quota_text(from->quota, optional_text(from->texts, number));
}

static double positive_real_of(int64_t bits)
{
    return isfinite(wire_float_of(bits)) ? fmax(wire_float_of(bits), 0) : 0;
}

static void get_item(const struct table_reader *from, struct recorded_part part, size_t item, int64_t *fields,
                     size_t field_count)
{
    for (size_t field = 0; field < field_count; field++)
        fields[field] = from->numbers[recorded_place(part, item, field)];
}

static struct table_window window_of(const struct table_reader *from, const int64_t *fields)
{
    return (struct table_window){.length = known_or(fields[WINDOW_LENGTH], INT64_MAX, 0),
                                 .rate = positive_real_of(fields[WINDOW_RATE]),
                                 .scope = text_of(from, fields[WINDOW_SCOPE])};
}

static double number_of(const int64_t value[VALUE_FIELDS])
{
    const int64_t state = value[VALUE_FORM] & FORM_STATE_MASK, form = value[VALUE_FORM] - state;
    if ((state != TABLE_EXACT && state != TABLE_ESTIMATE) || (form != FORM_WHOLE && form != FORM_REAL))
        return NAN;
    return form == FORM_WHOLE ? (double)value[VALUE_CONTENT] : wire_float_of(value[VALUE_CONTENT]);
}

static void set_cell(const struct table_reader *from, struct table_row *row, size_t column)
{
    int64_t value[VALUE_FIELDS];
    get_item(from, from->parts.cells, recorded_cell(&from->parts, row->index, column), value, VALUE_FIELDS);
    const char *text = text_of(from, value[VALUE_CONTENT]);
    if (value[VALUE_FORM] == TABLE_EXACT + FORM_TEXT)
        table_set_text(row, column, text ? text : "");
    else if ((value[VALUE_FORM] & FORM_STATE_MASK) == TABLE_ESTIMATE)
        table_estimate(row, column, number_of(value));
    else if (value[VALUE_FORM] != TABLE_BLANK)
        table_set(row, column, number_of(value));
}

static void add_row(const struct table_reader *from, struct table *table)
{
    int64_t fields[TABLE_ROW_FIELDS];
    get_item(from, from->parts.rows, table->row_count, fields, TABLE_ROW_FIELDS);
    const size_t back = (size_t)known_or(fields[TABLE_ROW_PARENT], (int64_t)table->row_count + 1, 0);
    struct table_row *row = TABLE_ADD_ROW(
        table, .name = text_of(from, fields[TABLE_ROW_NAME]), .label = text_of(from, fields[TABLE_ROW_LABEL]),
        .parent = back > 0 ? table->rows[table->row_count - back] : NULL, .note = text_of(from, fields[TABLE_ROW_NOTE]),
        .link = text_of(from, fields[TABLE_ROW_LINK]), .type = type_of(fields[TABLE_ROW_TYPE], TABLE_BY_ROW),
        .severity = (enum table_severity)known_or(fields[TABLE_ROW_SEVERITY], TABLE_SEVERITY_COUNT, TABLE_PLAIN),
        .folded = fields[TABLE_ROW_FOLDED] != 0, .window = window_of(from, fields + TABLE_ROW_WINDOW));
    for (size_t i = 0; i < table->column_count; i++)
        set_cell(from, row, i);
    quota_spend(from->quota, 1, strlen(row->path));
}

static void add_series(const struct table_reader *from, struct table *table)
{
    const int64_t *head = from->numbers;
    const size_t count = from->parts.points.count;
    const uint64_t first = (uint64_t)head[HEAD_SERIES_FIRST];
    double *values = xalloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        int64_t value[VALUE_FIELDS];
        get_item(from, from->parts.points, recorded_point(&from->parts, first, i), value, VALUE_FIELDS);
        values[i] = isfinite(number_of(value)) ? number_of(value) : NAN;
    }
    table_set_series(table, &(struct table_series){.title = text_of(from, head[HEAD_SERIES_TITLE]),
                                                   .type = type_of(head[HEAD_SERIES_TYPE], TABLE_MOMENT),
                                                   .values = values,
                                                   .count = count,
                                                   .first = first,
                                                   .threshold = positive_real_of(head[HEAD_SERIES_THRESHOLD])});
    free(values);
}

/* Newlines part its paragraphs, and the rest must be safe text. */
static void add_caption(const struct decoded_table *from, struct table *table)
{
    const size_t size = TEXT_ESCAPED_SIZE(from->caption_size);
    char *text = xalloc(size, 1);
    for (size_t at = 0, used = 0; at < from->caption_size; at++) {
        const char *newline = memchr(from->caption + at, '\n', from->caption_size - at);
        const size_t length = newline ? (size_t)(newline - from->caption) - at : from->caption_size - at;
        used += text_sanitize(text + used, size - used, from->caption + at, length);
        if (newline)
            text[used++] = '\n';
        at += length;
    }
    table_say(table, "%s", text);
    free(text);
}

static struct table *add_head(const struct table_reader *from, struct tables *tables)
{
    const int64_t *head = from->numbers;
    struct table_column columns[TABLE_MAX_COLUMNS];
    for (size_t i = 0; i < from->parts.columns.count; i++) {
        int64_t fields[COLUMN_FIELDS];
        get_item(from, from->parts.columns, i, fields, COLUMN_FIELDS);
        columns[i] = (struct table_column){text_of(from, fields[RECORDED_NAME]), text_of(from, fields[RECORDED_TITLE]),
                                           type_of(fields[RECORDED_TYPE], TABLE_TYPE_COUNT),
                                           (int)fields[RECORDED_IMPORTANCE], fields[RECORDED_SUMS] != 0};
    }
    return TABLE_ADD(tables, .name = text_of(from, head[HEAD_NAME]), .subject = text_of(from, head[HEAD_SUBJECT]),
                     .title = text_of(from, head[HEAD_TITLE]), .description = text_of(from, head[HEAD_DESCRIPTION]),
                     .row_title = text_of(from, head[HEAD_ROW_TITLE]), .columns = columns,
                     .column_count = from->parts.columns.count,
                     .order = (enum table_order)known_or(head[HEAD_ORDER], TABLE_ORDER_COUNT, TABLE_AS_ADDED),
                     .window = window_of(from, head + HEAD_WINDOW));
}

void table_decoder_add(const struct table_decoder *decoder, const struct decoded_texts *texts, struct quota *quota,
                       struct tables *tables)
{
    enum { EMPTY_TABLE_SIZE = 4 << 10 };
    for (size_t i = 0; i < decoder->count && quota_spend(quota, 1, EMPTY_TABLE_SIZE); i++) {
        const struct decoded_table *decoded = &decoder->tables[i];
        const struct table_reader from = {decoded->numbers, parts_of(decoded->numbers), texts, quota};
        struct table *table = add_head(&from, tables);
        add_caption(decoded, table);
        add_series(&from, table);
        while (table->row_count < from.parts.rows.count && quota_holds(quota))
            add_row(&from, table);
    }
}

void table_decoder_copy(struct table_decoder *to, const struct table_decoder *from)
{
    XRESERVE(to->tables, to->capacity, from->capacity);
    to->count = from->count;
    for (size_t i = 0; i < from->capacity; i++) {
        const struct decoded_table *table = &from->tables[i];
        struct decoded_table *copy = &to->tables[i];
        *copy = (struct decoded_table){.count = table->count, .caption_size = table->caption_size};
        COPY_ITEMS(copy->numbers, copy->capacity, table->numbers, table->count);
        COPY_ITEMS(copy->caption, copy->caption_capacity, table->caption, table->caption_size);
    }
}

size_t table_decoder_size(const struct table_decoder *decoder)
{
    size_t size = decoder->capacity * sizeof *decoder->tables;
    for (size_t i = 0; i < decoder->capacity; i++)
        size += decoder->tables[i].count * sizeof(int64_t) + decoder->tables[i].caption_size;
    return size;
}

void table_decoder_free(struct table_decoder *decoder)
{
    for (size_t i = 0; i < decoder->capacity; i++) {
        free(decoder->tables[i].numbers);
        free(decoder->tables[i].caption);
    }
    free(decoder->tables);
}
