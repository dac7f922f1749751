/* Reads the engine's format: a column for each row of one group, and a line for each snapshot. Rows may grow longer as
 * tags appear. One that is shorter than the row above has lost cells, and nothing says which. */
#include "base/xalloc.h"
#include "csv/read/roles.h"
#include "csv/read/times.h"

#include <math.h>
#include <string.h>

struct ue_reader {
    struct packed_file *packed;
    struct error *error;
    struct csv_header header;
    struct csv_times times;
    int64_t time_fault_line;
    const char *time_fault; /* why the time column cannot be used, or NULL */
    struct csv_notation notation;
    int64_t *values; /* of the row at hand */
    size_t number, blanks;

    /* Of the latest row that was kept. */
    size_t width;
    bool ends_with_separator, has_two_decimals;

    /* The first row is judged by the second, and a short one by whether it is the last. */
    int64_t first_line, short_line;
    size_t first_width, short_width;
    bool first_is_bad, first_begins_oddly;
    struct error first_fault;
};

/* In cells. A separator at the end of the line begins no cell, unless the header has a name for it. */
static size_t width_of(const struct ue_reader *reader, const struct csv_row *row)
{
    if (row->count >= reader->header.count &&
        (row->count > reader->header.count || row->filled == row->count || !reader->header.ends_with_separator))
        return row->filled > reader->header.count ? row->filled : reader->header.count;
    return row->count - (row->filled < row->count);
}

static enum csv_step take_value(struct ue_reader *reader, const struct csv_row *row, size_t index)
{
    struct csv_column *column = &reader->header.columns[index];
    const struct csv_file *file = &reader->packed->file;
    const struct csv_cell cell = row->cells[index];
    int64_t *value = &reader->values[index];
    *value = UNAVAILABLE;
    if (column->role != CSV_VALUES)
        return csv_roles_check_cell(column, cell, file, row->line, reader->error);
    const enum csv_parse_result result = csv_cell_number(cell, &reader->notation, value);
    if (result == CSV_NUMBER) {
        column->has_value |= *value != UNAVAILABLE;
        if (column->words_line && column->has_value)
            return csv_refuse_number(file, column->words_line, column->name, csv_cell_of(column->words), CSV_NO_NUMBER,
                                     reader->error);
        return CSV_GO_ON;
    }
    if (column->has_value || index == 0 || (unsigned char)*cell.text < 'A')
        return csv_refuse_number(file, row->line, column->name, cell, result, reader->error);
    if (!column->words_line) {
        const struct csv_excerpt words = csv_cell_excerpt(cell);
        column->words = string_arena_keep(&reader->header.text, words.text, strlen(words.text));
        column->words_line = row->line;
    }
    return CSV_GO_ON;
}

static enum csv_step take_values(struct ue_reader *reader, const struct csv_row *row, size_t width)
{
    if (width > reader->header.count)
        return csv_refuse(&reader->packed->file, row->line, reader->error,
                          "there are %zu cells under a header of %zu; name each column%s", width, reader->header.count,
                          row->separator == ',' ? ", and with decimal commas separate cells by semicolons" : "");
    const struct csv_column *columns = reader->header.columns;
    const struct csv_cell *cells = row->cells;
    int64_t *values = reader->values;
    for (size_t i = 0; i < width; i++) {
        /* The fast path: once a column has had a value, another tells nothing new about it. */
        if (columns[i].has_value && csv_cell_plain_number(cells[i], &reader->notation, &values[i]))
            continue;
        if (take_value(reader, row, i) == CSV_FAILED)
            return CSV_FAILED;
    }
    return CSV_GO_ON;
}

static const char *time_fault_of(const struct packed_file *packed, struct csv_time time)
{
    if (time.kind == CSV_NO_TIMES || (packed->record_count > 0 && time.kind != packed->times))
        return "is not times of one known form";
    const int64_t step = packed->record_count > 0 ? time.time - packed->records[packed->record_count - 1].time : 1;
    if (step == 0 && time.lacks_seconds)
        return "has lost its seconds";
    if (time.kind == CSV_DATES && step > 364 * CSV_DAY) /* as 26/12/25 does at midnight, if its year comes first */
        return "leaps a year between two rows";
    return step < 0 ? "goes back in time" : NULL;
}

static bool take_time(struct ue_reader *reader, const struct csv_row *row, struct csv_record *record)
{
    struct csv_time time;
    if (!reader->header.time_column || reader->time_fault)
        return true;
    reader->time_fault_line = row->line;
    if (!csv_times_read(&reader->times, row, reader->notation.point, &time, reader->error)) {
        reader->time_fault = "has two meanings";
        return reader->packed->file.has_interval;
    }
    reader->time_fault = time_fault_of(reader->packed, time);
    reader->packed->times = time.kind;
    record->time = time.time;
    return true;
}

static void finish_times(struct ue_reader *reader)
{
    struct packed_file *packed = reader->packed;
    const size_t count = packed->record_count;
    if (packed->times != CSV_NO_TIMES && !reader->time_fault && count > 1 &&
        packed->records[count - 1].time == packed->records[0].time) {
        reader->time_fault = "never advances";
        reader->time_fault_line = packed->header_line;
    }
    if (!reader->time_fault)
        return;
    packed->times = CSV_NO_TIMES;
    packed_file_warn(packed, reader->time_fault_line, "Column '%s' %s, so --interval spaces the rows",
                     csv_cell_excerpt(reader->times.name).text, reader->time_fault);
}

static void find_roles(struct ue_reader *reader, const struct csv_row *row)
{
    csv_roles_find(&reader->header, reader->packed, row);
    const struct csv_column *column = reader->header.time_column;
    if (column)
        reader->times =
            csv_times_start(reader->packed, (size_t)(column - reader->header.columns), column->name, column->time_unit);
}

static enum csv_step keep_row(struct ue_reader *reader, const struct csv_row *row, size_t width)
{
    struct packed_file *packed = reader->packed;
    struct csv_record record = {.number = reader->number++, .blanks = reader->blanks};
    if (!take_time(reader, row, &record))
        return CSV_FAILED;
    packed_file_add_record(packed, record);
    packed_file_add_bytes(packed, reader->values, width);
    reader->width = width;
    reader->ends_with_separator = row->filled < row->count;
    reader->has_two_decimals = csv_cell_has_two_decimals(row->cells[row->filled - 1]) &&
                               (reader->has_two_decimals || packed->record_count == 1);
    return CSV_GO_ON;
}

static double distance(const struct ue_reader *reader, size_t shift)
{
    double sum = 0;
    for (size_t i = 1; i < reader->first_width; i++)
        sum += fabs((double)reader->packed->series[i].last[CSV_BYTES] - (double)reader->values[i + shift]);
    return sum;
}

/* An early row lacks its last cells. A row that the header ran into lacks its first cells, so it begins in the middle
 * of a number, or matches the end of the next row far better than its start. */
static bool first_was_overwritten(const struct ue_reader *reader, size_t width)
{
    enum { FEWEST_TO_COMPARE = 4, FAR_BETTER = 8 };
    if (reader->first_is_bad)
        return reader->first_width != width;
    if (reader->first_width >= width)
        return false;
    return reader->first_begins_oddly ||
           (reader->first_width >= FEWEST_TO_COMPARE &&
            FAR_BETTER * distance(reader, width - reader->first_width) < distance(reader, 0));
}

static void forget_rows(struct ue_reader *reader)
{
    struct packed_file *packed = reader->packed;
    for (size_t i = 0; i < reader->header.count; i++) {
        packed->series[i].last[CSV_BYTES] = 0;
        reader->header.columns[i].words_line = 0;
        reader->header.columns[i].has_value = false;
    }
    packed->record_count = packed->varints_size = packed->entry_count = packed->warning_count = 0;
    packed->times = CSV_NO_TIMES;
    reader->time_fault = NULL;
}

static enum csv_step take_first_row(struct ue_reader *reader, const struct csv_row *row, size_t width)
{
    find_roles(reader, row);
    reader->first_line = row->line;
    reader->first_width = width;
    reader->first_begins_oddly = reader->header.columns[0].role == CSV_VALUES && reader->header.ends_with_separator &&
                                 !csv_cell_has_two_decimals(row->cells[0]) && row->cells[0].length > 0 &&
                                 csv_cell_has_two_decimals(row->cells[row->filled - 1]);
    if (take_values(reader, row, width) == CSV_GO_ON)
        return keep_row(reader, row, width);
    reader->first_is_bad = true;
    reader->first_fault = *reader->error;
    reader->number++;
    return CSV_GO_ON;
}

static enum csv_step take_second_row(struct ue_reader *reader, const struct csv_row *row, size_t width)
{
    const int64_t first_line = reader->first_line;
    if (!reader->first_is_bad && take_values(reader, row, width) == CSV_FAILED)
        return CSV_FAILED;
    if (first_was_overwritten(reader, width)) {
        forget_rows(reader);
        packed_file_warn(reader->packed, first_line, "The first row was overwritten by the header and is skipped");
        reader->first_is_bad = false;
        find_roles(reader, row);
        if (take_values(reader, row, width) == CSV_FAILED)
            return CSV_FAILED;
    }
    return reader->first_is_bad ? CSV_ENOUGH : keep_row(reader, row, width);
}

/* With no line ending, a row is whole only if it ends as those above it do. */
static bool is_cut(const struct ue_reader *reader, const struct csv_row *row, size_t width)
{
    if (!row->unfinished || row->filled < row->count)
        return width < (row->unfinished && reader->number == 0 ? reader->header.count : reader->width);
    if (reader->packed->record_count == 0)
        return width < reader->header.count;
    return width < reader->width || reader->ends_with_separator ||
           (reader->has_two_decimals && !csv_cell_has_two_decimals(row->cells[row->filled - 1]));
}

static enum csv_step take_header(struct ue_reader *reader, const struct csv_row *row)
{
    reader->notation.point = row->separator == ',' ? '.' : 0;
    reader->packed->ends_in_separator = row->count == row->filled + 1;
    reader->values = xalloc(row->filled, sizeof *reader->values);
    csv_header_take(&reader->header, reader->packed, row);
    return CSV_GO_ON;
}

static enum csv_step take_row(void *context, const struct csv_row *row)
{
    struct ue_reader *reader = context;
    if (row->line <= reader->packed->header_line)
        return row->line == reader->packed->header_line && row->filled > 0 ? take_header(reader, row) : CSV_GO_ON;
    reader->blanks += row->filled == 0;
    if (row->filled == 0 || !reader->values)
        return CSV_GO_ON;
    if (reader->number == 0 && csv_row_is_units(row))
        return csv_roles_take_units(&reader->header, &reader->packed->file, row, reader->error);
    if (reader->short_line)
        return csv_refuse(&reader->packed->file, reader->short_line, reader->error,
                          "there are %zu cells after a row of %zu; complete the row or delete it", reader->short_width,
                          reader->width);
    const size_t width = width_of(reader, row);
    if (is_cut(reader, row, width)) {
        reader->short_line = row->line;
        reader->short_width = width;
        return CSV_GO_ON;
    }
    if (reader->number < 2)
        return reader->number == 0 ? take_first_row(reader, row, width) : take_second_row(reader, row, width);
    return take_values(reader, row, width) == CSV_GO_ON ? keep_row(reader, row, width) : CSV_FAILED;
}

bool csv_read_ue(struct packed_file *packed, struct error *error)
{
    struct ue_reader reader = {.packed = packed, .error = error, .notation.unit = 1 << 20};
    packed->lacks_peaks = true;
    bool done = csv_read_rows(&packed->file, take_row, &reader, error);
    if (reader.first_is_bad) {
        *error = reader.first_fault;
        done = false;
    }
    if (done && packed->record_count > 0)
        finish_times(&reader);
    packed->cut_off = reader.short_line != 0;
    if (done && packed->cut_off)
        packed_file_warn(packed, reader.short_line, "The last row was cut off and is skipped");
    if (packed->record_count > 0)
        packed->last_blanks = reader.blanks - packed->records[packed->record_count - 1].blanks;
    done = done && csv_header_finish(&reader.header, packed, reader.width, error);
    csv_header_free(&reader.header);
    mem_free(reader.values);
    return done;
}
