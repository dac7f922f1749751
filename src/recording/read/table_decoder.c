#include "recording/read/table_decoder.h"

#include "base/text.h"
#include "recording/table_format.h"

#include <math.h>

static struct recorded_parts parts_of(const int64_t *head)
{
    return recorded_parts_of((size_t)head[HEAD_COLUMNS], (size_t)head[HEAD_ROWS], (size_t)head[HEAD_POINTS]);
}

static bool is_whole(const struct decoded_sheet *sheet)
{
    const int64_t *head = sheet->numbers;
    return sheet->count >= HEAD_FIELDS && (uint64_t)head[HEAD_COLUMNS] <= SHEET_MAX_COLUMNS &&
           (uint64_t)head[HEAD_ROWS] <= sheet->count && (uint64_t)head[HEAD_POINTS] <= sheet->count &&
           parts_of(head).end == sheet->count;
}

/* Each number past the list's old end takes a byte, so a few bytes cannot stand for a vast sheet. */
static bool take_numbers(struct sheet_decoder *decoder, struct decoded_sheet *sheet, struct varint_reader *reader)
{
    const size_t count = get_below(reader, sheet->count + (size_t)(reader->end - reader->at) + 1);
    decoder->out_of_memory |= !MEM_RESERVE(sheet->numbers, sheet->capacity, count);
    if (decoder->out_of_memory)
        return false;
    while (sheet->count < count)
        sheet->numbers[sheet->count++] = 0;
    sheet->count = count;
    for (size_t at = 0; has_more(reader);) {
        at += get_below(reader, count - at + 1);
        for (size_t left = get_below(reader, count - at + 1); left > 0 && !reader->failed; left--, at++)
            sheet->numbers[at] = recording_sum(sheet->numbers[at], varint_get(reader));
    }
    return !reader->failed && is_whole(sheet);
}

bool sheet_decoder_take(struct sheet_decoder *decoder, struct varint_reader *reader)
{
    decoder->out_of_memory |= !MEM_RESERVE(decoder->sheets, decoder->capacity, decoder->count + 1);
    if (decoder->out_of_memory)
        return false;
    struct decoded_sheet *sheet = &decoder->sheets[decoder->count++];
    const struct varint_reader lead = get_bytes(reader);
    sheet->lead_size = (size_t)(lead.end - lead.at);
    decoder->out_of_memory |= !COPY_ITEMS(sheet->lead, sheet->lead_capacity, lead.at, sheet->lead_size);
    return take_numbers(decoder, sheet, reader);
}

/* Whatever the numbers are, they make a sheet: what a later release has added to an enum reads as something plain. */
struct unfolder {
    const int64_t *numbers;
    struct recorded_parts parts;
    const struct decoded_texts *texts;
};

static int64_t known_or(int64_t number, int64_t count, int64_t otherwise)
{
    return number >= 0 && number < count ? number : otherwise;
}

static enum sheet_type type_of(int64_t number, enum sheet_type limit)
{
    return (enum sheet_type)known_or(number, limit, SHEET_NUMBER);
}

static double real_of(int64_t bits)
{
    return (union recorded_real){.bits = bits}.value;
}

static double positive_real_of(int64_t bits)
{
    return isfinite(real_of(bits)) ? fmax(real_of(bits), 0) : 0;
}

static void get_item(const struct unfolder *from, struct recorded_part part, size_t item, int64_t *fields,
                     size_t field_count)
{
    for (size_t field = 0; field < field_count; field++)
        fields[field] = from->numbers[recorded_place(part, item, field)];
}

static struct sheet_basis basis_of(const struct unfolder *from, const int64_t *fields)
{
    return (struct sheet_basis){.window = known_or(fields[BASIS_WINDOW], INT64_MAX, 0),
                                .rate = positive_real_of(fields[BASIS_RATE]),
                                .scope = optional_text(from->texts, fields[BASIS_SCOPE])};
}

static double number_of(const int64_t value[VALUE_FIELDS])
{
    const int64_t state = value[VALUE_FORM] & FORM_STATE_MASK, form = value[VALUE_FORM] - state;
    if ((state != SHEET_EXACT && state != SHEET_ESTIMATE) || (form != FORM_WHOLE && form != FORM_REAL))
        return NAN;
    return form == FORM_WHOLE ? (double)value[VALUE_CONTENT] : real_of(value[VALUE_CONTENT]);
}

static void set_cell(const struct unfolder *from, struct sheet_row *row, size_t column)
{
    int64_t value[VALUE_FIELDS];
    get_item(from, from->parts.cells, column * from->parts.rows.count + row->index, value, VALUE_FIELDS);
    const char *text = optional_text(from->texts, value[VALUE_CONTENT]);
    if (value[VALUE_FORM] == SHEET_EXACT + FORM_TEXT)
        sheet_set_text(row, column, text ? text : "");
    else if ((value[VALUE_FORM] & FORM_STATE_MASK) == SHEET_ESTIMATE)
        sheet_estimate(row, column, number_of(value));
    else if (value[VALUE_FORM] != SHEET_BLANK)
        sheet_set(row, column, number_of(value));
}

static bool add_row(const struct unfolder *from, struct sheet *sheet)
{
    int64_t fields[SHEET_ROW_FIELDS];
    get_item(from, from->parts.rows, sheet->row_count, fields, SHEET_ROW_FIELDS);
    const size_t back = (size_t)known_or(fields[SHEET_ROW_PARENT], (int64_t)sheet->row_count + 1, 0);
    struct sheet_row *row =
        SHEET_ADD_ROW(sheet, .name = optional_text(from->texts, fields[SHEET_ROW_NAME]),
                      .label = optional_text(from->texts, fields[SHEET_ROW_LABEL]),
                      .parent = back > 0 ? sheet->rows[sheet->row_count - back] : NULL,
                      .note = optional_text(from->texts, fields[SHEET_ROW_NOTE]),
                      .link = optional_text(from->texts, fields[SHEET_ROW_LINK]),
                      .type = type_of(fields[SHEET_ROW_TYPE], SHEET_BY_ROW),
                      .tone = (enum sheet_tone)known_or(fields[SHEET_ROW_TONE], SHEET_TONE_COUNT, SHEET_PLAIN),
                      .folded = fields[SHEET_ROW_FOLDED] != 0, .basis = basis_of(from, fields + SHEET_ROW_BASIS));
    for (size_t i = 0; row && i < sheet->column_count; i++)
        set_cell(from, row, i);
    return row != NULL;
}

static bool add_series(const struct unfolder *from, struct sheet *sheet)
{
    const int64_t *head = from->numbers;
    const size_t count = from->parts.points.count;
    const uint64_t first = (uint64_t)head[HEAD_SERIES_FIRST];
    double *values = mem_new((count + 1) * sizeof *values);
    if (!values)
        return false;
    for (size_t i = 0; i < count; i++) {
        int64_t value[VALUE_FIELDS];
        get_item(from, from->parts.points, (first % count + i) % count, value, VALUE_FIELDS);
        values[i] = isfinite(number_of(value)) ? number_of(value) : NAN;
    }
    sheet_set_series(sheet, &(struct sheet_series){.title = optional_text(from->texts, head[HEAD_SERIES_TITLE]),
                                                   .type = type_of(head[HEAD_SERIES_TYPE], SHEET_MOMENT),
                                                   .values = values,
                                                   .count = count,
                                                   .first = first,
                                                   .threshold = positive_real_of(head[HEAD_SERIES_THRESHOLD])});
    mem_free(values);
    return true;
}

/* Newlines part its paragraphs, and the rest must be safe text. */
static bool add_lead(const struct decoded_sheet *from, struct sheet *sheet)
{
    const size_t size = TEXT_ESCAPED_SIZE(from->lead_size);
    char *text = mem_new(size);
    if (!text)
        return false;
    for (size_t at = 0, used = 0; at < from->lead_size; at++) {
        const char *newline = memchr(from->lead + at, '\n', from->lead_size - at);
        const size_t length = newline ? (size_t)(newline - from->lead) - at : from->lead_size - at;
        used += text_mend(text + used, size - used, from->lead + at, length);
        if (newline)
            text[used++] = '\n';
        at += length;
    }
    sheet_say(sheet, "%s", text);
    mem_free(text);
    return true;
}

static struct sheet *add_head(const struct unfolder *from, struct sheets *sheets)
{
    const struct decoded_texts *texts = from->texts;
    const int64_t *head = from->numbers;
    struct sheet_column columns[SHEET_MAX_COLUMNS];
    for (size_t i = 0; i < from->parts.columns.count; i++) {
        int64_t fields[COLUMN_FIELDS];
        get_item(from, from->parts.columns, i, fields, COLUMN_FIELDS);
        columns[i] = (struct sheet_column){optional_text(texts, fields[RECORDED_NAME]),
                                           optional_text(texts, fields[RECORDED_TITLE]),
                                           type_of(fields[RECORDED_TYPE], SHEET_TYPE_COUNT),
                                           (int)fields[RECORDED_IMPORTANCE], fields[RECORDED_SUMS] != 0};
    }
    return SHEET_ADD(
        sheets, .name = optional_text(texts, head[HEAD_NAME]), .subject = optional_text(texts, head[HEAD_SUBJECT]),
        .title = optional_text(texts, head[HEAD_TITLE]), .description = optional_text(texts, head[HEAD_DESCRIPTION]),
        .row_title = optional_text(texts, head[HEAD_ROW_TITLE]), .columns = columns,
        .column_count = from->parts.columns.count,
        .order = (enum sheet_order)known_or(head[HEAD_ORDER], SHEET_ORDER_COUNT, SHEET_AS_ADDED),
        .basis = basis_of(from, head + HEAD_BASIS));
}

void sheet_decoder_add(const struct sheet_decoder *decoder, const struct decoded_texts *texts, struct sheets *sheets)
{
    for (size_t i = 0; i < decoder->count; i++) {
        const struct decoded_sheet *decoded = &decoder->sheets[i];
        const struct unfolder from = {decoded->numbers, parts_of(decoded->numbers), texts};
        struct sheet *sheet = add_head(&from, sheets);
        bool added = sheet && add_lead(decoded, sheet) && add_series(&from, sheet);
        while (added && sheet->row_count < from.parts.rows.count)
            added = add_row(&from, sheet);
        sheets->out_of_memory |= !added;
    }
}

bool sheet_decoder_copy(struct sheet_decoder *to, const struct sheet_decoder *from)
{
    bool copied = MEM_RESERVE(to->sheets, to->capacity, from->capacity);
    to->count = from->count;
    for (size_t i = 0; copied && i < from->capacity; i++) {
        const struct decoded_sheet *sheet = &from->sheets[i];
        struct decoded_sheet *copy = &to->sheets[i];
        *copy = (struct decoded_sheet){.count = sheet->count, .lead_size = sheet->lead_size};
        copied = COPY_ITEMS(copy->numbers, copy->capacity, sheet->numbers, sheet->count) &&
                 COPY_ITEMS(copy->lead, copy->lead_capacity, sheet->lead, sheet->lead_size);
    }
    return copied;
}

size_t sheet_decoder_size(const struct sheet_decoder *decoder)
{
    size_t size = decoder->capacity * sizeof *decoder->sheets;
    for (size_t i = 0; i < decoder->capacity; i++)
        size += decoder->sheets[i].count * sizeof(int64_t) + decoder->sheets[i].lead_size;
    return size;
}

void sheet_decoder_free(struct sheet_decoder *decoder)
{
    for (size_t i = 0; i < decoder->capacity; i++) {
        mem_free(decoder->sheets[i].numbers);
        mem_free(decoder->sheets[i].lead);
    }
    mem_free(decoder->sheets);
}
