#include "csv/read/roles.h"

#include "base/clock.h"
#include "base/mem.h"

#include <ctype.h>
#include <string.h>

static const char *const time_stems[] = {"Time", "Timestamp", "DateTime", "Date", "Elapsed", "Elapsed Time", "t", NULL};

/* The bytes of the space, bracket or other mark that ends the text, or 0. A slash is part of a tag's path. */
static size_t last_mark_length(struct csv_cell text)
{
    static const char *const wide[] = {"（", "）", "［", "］", "【", "】", "\xc2\xa0", "\xe3\x80\x80"};
    for (size_t i = 0; i < COUNT_OF(wide); i++) {
        const size_t length = strlen(wide[i]);
        if (text.length >= length && memcmp(text.text + text.length - length, wide[i], length) == 0)
            return length;
    }
    if (text.length == 0)
        return 0;
    const unsigned char last = (unsigned char)text.text[text.length - 1];
    return last < 0x80 && !isalnum(last) && last != '/';
}

static void drop_last_marks(struct csv_cell *text)
{
    for (size_t length; (length = last_mark_length(*text)) > 0;)
        text->length -= length;
}

/* The spaces and brackets around it go too. */
static struct csv_cell take_last_word(struct csv_cell *name)
{
    drop_last_marks(name);
    const size_t end = name->length;
    while (name->length > 0 && last_mark_length(*name) == 0)
        name->length--;
    const struct csv_cell word = {name->text + name->length, end - name->length};
    drop_last_marks(name);
    return word;
}

int64_t csv_time_unit_of(struct csv_cell name)
{
    static const char *const alone[] = {"Nanoseconds", "Microseconds", "Milliseconds", "Seconds",
                                        "Secs",        "Minutes",      "Hours",        NULL};
    if (csv_cell_among(name, alone))
        return csv_cell_time_unit(name);
    const struct csv_cell suffix = take_last_word(&name);
    return csv_cell_among(name, time_stems) ? csv_cell_time_unit(suffix) : 0;
}

static bool is_time_name(struct csv_cell name)
{
    return csv_cell_among(name, time_stems) || csv_time_unit_of(name) > 0;
}

enum csv_step csv_header_take_units(struct csv_header *header, const struct csv_file *file, const struct csv_row *row,
                                    struct error *error)
{
    for (size_t i = 0; i < header->count && i < row->filled; i++) {
        struct csv_column *column = &header->columns[i];
        const int64_t unit = csv_cell_time_unit(row->cells[i]);
        if (unit == 0 || !is_time_name(column->name))
            continue;
        if (column->time_unit != 0 && column->time_unit != unit)
            return csv_refuse(file, row->line, error, "column '%s' has a second unit, '%s'; keep one of them",
                              csv_cell_excerpt(column->name).text, csv_cell_excerpt(row->cells[i]).text);
        column->time_unit = unit;
    }
    return CSV_GO_ON;
}

/* No figure looks so. */
static bool has_clock(struct csv_cell sample)
{
    return sample.length > 0 && isdigit((unsigned char)*sample.text) && memchr(sample.text, ':', sample.length);
}

static bool is_whole_clock(struct csv_cell sample)
{
    struct csv_date date;
    for (enum csv_date_order order = 0; order < CSV_DATE_ORDER_COUNT; order++)
        if (csv_cell_date(sample, order, &date))
            return true;
    return csv_cell_clock(sample, &date.time);
}

static enum csv_opening opening_of(struct csv_cell sample)
{
    if (has_clock(sample))
        return is_whole_clock(sample) ? CSV_OPENS_WITH_CLOCK : CSV_OPENS_LIKE_CLOCK;
    return sample.length > 0 && isdigit((unsigned char)*sample.text) ? CSV_OPENS_WITH_DIGIT : CSV_OPENS_OTHERWISE;
}

/* As the engine writes one, or leaves it out. */
static bool is_figure(struct csv_cell sample)
{
    return sample.length == 0 || (csv_cell_has_two_decimals(sample) && !has_clock(sample));
}

static bool is_number(struct csv_cell sample)
{
    int64_t value;
    return csv_cell_number(sample, &(struct csv_notation){.unit = SECOND}, &value) != CSV_NO_NUMBER;
}

static enum csv_role role_at_end(struct csv_cell name, struct csv_cell sample)
{
    static const char *const counters[] = {"", "#", "Row", "Index", "Frame", "Sample", "Unnamed:0", NULL};
    if (is_time_name(name) || (has_clock(sample) && !csv_known_name(name)))
        return CSV_TIME;
    return csv_cell_among(name, counters) ? CSV_COUNTER : CSV_FIGURES;
}

/* Here a slip in a tag's cell must not pass for a time, so it takes a whole one, or a name and something like a date.
 */
static enum csv_role role_among_tags(struct csv_cell name, struct csv_cell sample)
{
    if (csv_known_name(name))
        return CSV_FIGURES;
    const bool like_date = is_time_name(name) && isdigit((unsigned char)*sample.text) && !is_number(sample);
    return is_whole_clock(sample) || like_date ? CSV_TIME : CSV_FIGURES;
}

/* The name counts most, though a Date is often the same in every row. Of equals the last is taken. */
static int merit_as_time(const struct csv_column *column)
{
    const bool well_named = is_time_name(column->name) && !csv_cell_is(column->name, "Date");
    return 4 * well_named + 2 * (column->opening == CSV_OPENS_WITH_CLOCK) + (column->role == CSV_TIME);
}

static bool is_as_good(const struct csv_header *header, size_t index, size_t other)
{
    return other == CSV_NO_COLUMN || merit_as_time(&header->columns[index]) >= merit_as_time(&header->columns[other]);
}

/* A spreadsheet trims 1.50 to 1.5 and 2.00 to 2, and then a tag's figures look like any other numbers. */
static bool keeps_zeros(const struct csv_row *row)
{
    for (const struct csv_cell *cell = row->cells; cell < row->cells + row->filled; cell++)
        if (is_figure(*cell) && cell->length > 0 && cell->text[cell->length - 1] == '0')
            return true;
    return false;
}

/* A program may have a tag called Time, which can come first only in a tag set. So after the first tag, a column is a
 * tag unless its unit or the way that it is written sets it apart from the figures. */
void csv_header_find_roles(struct csv_header *header, const struct packed_file *table, const struct csv_row *row)
{
    const bool trimmed = !keeps_zeros(row);
    bool in_front = true;
    header->time_column = header->rival_column = CSV_NO_COLUMN;
    for (size_t i = 0; i < header->count; i++) {
        struct csv_column *column = &header->columns[i];
        const struct csv_cell sample = i < row->count ? row->cells[i] : csv_cell_of("");
        const bool plain_number = trimmed && !in_front && column->time_unit == 0 && is_number(sample);
        const bool figure = is_figure(sample) || (plain_number && is_time_name(column->name));
        const bool at_end = in_front ? table->group < GROUP_FIRST_SET || !figure : i + 1 == header->count && !figure;
        column->role = at_end   ? role_at_end(column->name, sample)
                       : figure ? CSV_FIGURES
                                : role_among_tags(column->name, sample);
        in_front &= column->role != CSV_FIGURES;
        column->may_be_time = column->role == CSV_FIGURES && !is_figure(sample) && is_time_name(column->name);
        column->opening = opening_of(sample);
        if (column->role == CSV_TIME && is_as_good(header, i, header->time_column))
            header->time_column = i;
        if (column->may_be_time && !figure && is_as_good(header, i, header->rival_column))
            header->rival_column = i;
    }
    if (header->rival_column != CSV_NO_COLUMN && !is_as_good(header, header->rival_column, header->time_column))
        header->rival_column = CSV_NO_COLUMN;
}

/* Also as pandas writes it. */
static bool is_missing(struct csv_cell cell)
{
    return csv_cell_is_missing(cell) || csv_cell_is(cell, "NaT") || csv_cell_is(cell, "NaN");
}

bool csv_is_word_below_moments(const struct csv_column *column, struct csv_cell cell)
{
    if (column->opening == CSV_OPENS_OTHERWISE || cell.length == 0 || (unsigned char)*cell.text < 'A')
        return false;
    const bool marks_moments =
        column->role == CSV_COUNTER || column->opening == CSV_OPENS_WITH_CLOCK || is_time_name(column->name);
    return marks_moments && !is_missing(cell);
}

bool csv_is_number_below_clock(const struct csv_column *column, struct csv_cell cell)
{
    return column->role == CSV_TIME && column->opening >= CSV_OPENS_LIKE_CLOCK && !has_clock(cell) && is_number(cell) &&
           !is_missing(cell);
}
