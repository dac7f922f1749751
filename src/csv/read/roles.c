#include "csv/read/roles.h"

#include "csv/read/date.h"

#include <ctype.h>

static const char *const time_names[] = {"Time", "Timestamp", "DateTime", "Date", "Elapsed", "Elapsed Time", "t", NULL};

/* What 1 stands for in a column named like "Seconds", "Elapsed (min)" or "time_ms"; 0 if the name does not say. */
static int64_t unit_in_name(struct csv_cell name)
{
    static const char *const alone[] = {"Nanoseconds", "Microseconds", "Milliseconds", "Seconds",
                                        "Secs",        "Minutes",      "Hours",        NULL};
    if (csv_cell_among(name, alone))
        return csv_cell_time_unit(name);
    const size_t end = name.length - (name.length > 0 && strchr(")]", name.text[name.length - 1]));
    size_t start = end;
    while (start > 0 && !strchr(" _-.,([", name.text[start - 1]))
        start--;
    const bool is_time = start > 0 && csv_cell_among((struct csv_cell){name.text, start - 1}, time_names);
    return is_time ? csv_cell_time_unit((struct csv_cell){name.text + start, end - start}) : 0;
}

static bool is_time_name(struct csv_cell name)
{
    return csv_cell_among(name, time_names) || unit_in_name(name) > 0;
}

/* Also Time with a unit that is not known here, as in "Time (days)". The name must have a terminator. */
static bool suggests_time(struct csv_cell name)
{
    return is_time_name(name) ||
           (strncasecmp(name.text, "Time", 4) == 0 && name.text[4] != '/' && !isalnum((unsigned char)name.text[4]));
}

enum csv_step csv_roles_take_units(struct csv_header *header, const struct csv_file *file, const struct csv_row *row,
                                   struct error *error)
{
    header->has_units = true;
    for (size_t i = 0; i < header->count && i < row->filled; i++) {
        struct csv_column *column = &header->columns[i];
        const int64_t unit = csv_cell_time_unit(row->cells[i]), named_unit = unit_in_name(column->name);
        if (unit == 0 || !is_time_name(column->name))
            continue;
        if (named_unit != 0 && named_unit != unit)
            return csv_refuse(file, row->line, error, "column '%s' has a second unit, '%s'; keep one of them",
                              csv_cell_excerpt(column->name).text, csv_cell_excerpt(row->cells[i]).text);
        column->time_unit = unit;
    }
    return CSV_GO_ON;
}

static bool has_colon(struct csv_cell cell)
{
    return cell.length > 0 && csv_is_digit(*cell.text) && memchr(cell.text, ':', cell.length);
}

static bool is_number(struct csv_cell cell)
{
    return csv_cell_number(cell, &(struct csv_notation){.unit = SECOND}, &(int64_t){0}) != CSV_NO_NUMBER;
}

static enum csv_cell_form classify(struct csv_cell cell)
{
    if (has_colon(cell))
        return csv_date_read(cell, DATE_ANY_ORDER).orders || csv_date_read_clock(cell, &(int64_t){0}) ? CSV_CELL_CLOCK
                                                                                                      : CSV_CELL_COLON;
    return cell.length > 0 && csv_is_digit(*cell.text) ? CSV_CELL_NUMERIC : CSV_CELL_OTHER;
}

/* As llmtop and the engine write a tag's cell. */
static bool is_written_as_tag(struct csv_cell cell)
{
    return csv_cell_is_missing(cell) || (csv_cell_has_two_decimals(cell) && !has_colon(cell));
}

/* A spreadsheet trims 1.50 to 1.5 and 2.00 to 2, and then a tag's cells look like any other numbers. */
static bool keeps_zeros(const struct csv_row *row)
{
    for (const struct csv_cell *cell = row->cells; cell < row->cells + row->filled; cell++)
        if (csv_cell_has_two_decimals(*cell) && !has_colon(*cell) && cell->text[cell->length - 1] == '0')
            return true;
    return false;
}

/* Unix time and a spreadsheet's count of days begin far above the MiB that a tag called Time could start with. */
static bool is_too_large_for_tag(struct csv_cell cell)
{
    enum { DAYS_TO_2000 = 36526 };
    unsigned whole = 0;
    for (size_t i = 0; i < cell.length && csv_is_digit(cell.text[i]) && whole < DAYS_TO_2000; i++)
        whole = whole * 10 + csv_digit(cell.text[i]);
    return whole >= DAYS_TO_2000;
}

/* A unit marks times however they are written. Only in a file as llmtop and the engine write it, with a separator at
 * the end of the header and no row of units, can "Time (s)" still be a program's tag. */
static bool is_marked_as_time(const struct csv_header *header, const struct csv_column *column)
{
    return column->time_unit != 0 && (header->has_units || !header->ends_with_separator);
}

/* A program may have a tag called Time or Frame, but that tag can come first only in a tag set. */
static enum csv_role role_of(const struct csv_column *column, struct csv_cell cell, bool in_front, bool is_last,
                             const struct csv_row *row)
{
    static const char *const counters[] = {"", "#", "Row", "Index", "Frame", "Sample", "Unnamed:0", NULL};
    if (!in_front && is_written_as_tag(cell))
        return CSV_VALUES;
    if (has_colon(cell) && !csv_known_name(column->name))
        return CSV_TIME;
    if (is_time_name(column->name) && (in_front || column->time_unit || !is_number(cell) || is_too_large_for_tag(cell)))
        return CSV_TIME;
    if (suggests_time(column->name) &&
        (in_front || keeps_zeros(row) || (is_time_name(column->name) && !csv_cell_is(column->name, "Time"))))
        return CSV_TAG_OR_TIME;
    return (in_front || is_last) && csv_cell_among(column->name, counters) ? CSV_COUNTER : CSV_VALUES;
}

/* The name counts first, but a Date is often the same in every row. */
static int precedence(const struct csv_column *column)
{
    return 2 * (is_time_name(column->name) && !csv_cell_is(column->name, "Date")) +
           (column->first_cell == CSV_CELL_CLOCK);
}

void csv_roles_find(struct csv_header *header, const struct packed_file *packed, const struct csv_row *row)
{
    bool in_front = true;
    header->time_column = NULL;
    for (size_t i = 0; i < header->count; i++) {
        struct csv_column *column = &header->columns[i];
        const struct csv_cell name = column->name, cell = csv_row_cell(row, i);
        in_front &= packed->group < GROUP_FIRST_SET || !is_written_as_tag(cell);
        column->time_unit = column->time_unit ? column->time_unit : unit_in_name(name);
        column->role =
            is_marked_as_time(header, column) ? CSV_TIME : role_of(column, cell, in_front, i + 1 == header->count, row);
        in_front &= column->role != CSV_VALUES;
        column->first_cell = classify(cell);
        column->may_be_time = column->time_unit != 0 || (!is_written_as_tag(cell) && suggests_time(name));
        if (column->role == CSV_TIME && (!header->time_column || precedence(column) >= precedence(header->time_column)))
            header->time_column = column;
    }
}

enum csv_step csv_roles_check_cell(const struct csv_column *column, struct csv_cell cell, const struct csv_file *file,
                                   int64_t line, struct error *error)
{
    const bool is_word = cell.length > 0 && (unsigned char)*cell.text >= 'A';
    const char *fault = NULL;
    if (column->first_cell >= CSV_CELL_COLON && !has_colon(cell) && is_number(cell))
        fault = " below a time; give it only figures or only times";
    if (is_word && (column->first_cell == CSV_CELL_NUMERIC || column->first_cell == CSV_CELL_CLOCK))
        fault = "; correct the cell, or delete the row if it is not a moment";
    if (!fault || csv_cell_is_missing(cell) || csv_cell_is(cell, "NaT") || csv_cell_is(cell, "NaN")) /* from pandas */
        return CSV_GO_ON;
    return csv_refuse(file, line, error, "column '%s' holds '%s'%s", csv_cell_excerpt(column->name).text,
                      csv_cell_excerpt(cell).text, fault);
}
