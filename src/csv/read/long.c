/* Reads the long format: a line for each row of each snapshot. */
#include "base/name_map.h"
#include "base/xalloc.h"
#include "csv/gaps_format.h"
#include "csv/read/gaps.h"
#include "csv/read/times.h"

#include <string.h>

#define NO_COLUMN SIZE_MAX
#define NO_SERIES SIZE_MAX

/* The values stand in the order of enum csv_field. */
enum column { COLUMN_TIME, COLUMN_GROUP, COLUMN_NAME, COLUMN_BYTES, COLUMN_PEAK, COLUMN_BLOCKS, COLUMN_COUNT };
static const char *const column_names[] = {"time", "group", "name", "bytes", "peak", "blocks"};

/* A cell that mostly repeats the line above, and is then not parsed again. */
struct cached_cell {
    char text[48];
    size_t length; /* 0 for none */
};

struct long_reader {
    struct packed_file *packed;
    struct error *error;
    size_t columns[COLUMN_COUNT], width;
    struct csv_notation notation;
    struct csv_times times;
    struct cached_cell time_cell, group_cell;
    int64_t time, record_time; /* as the file gives them */
    enum group_id group;
    struct name_map series[GROUP_COUNT];
    size_t *seen_in; /* for each series, the count of records when it last had a line */
    size_t seen_capacity;
    size_t first_series, last_series; /* of the snapshot at hand */
    int64_t short_line;               /* which is a fault unless it is the last */
    size_t short_count;
};

static size_t find_column(const struct csv_row *header, enum column column, size_t from)
{
    for (size_t i = from; i < header->filled; i++)
        if (csv_cell_is(header->cells[i], column_names[column]))
            return i;
    return NO_COLUMN;
}

/* A program's tags could have these names too, but then Total would be beside them. */
bool csv_is_long_header(const struct csv_row *row)
{
    size_t found = 0;
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        found += csv_row_has(row, column_names[column]);
    return found >= 4 && !csv_row_has(row, builtin_row_name(BUILTIN_TOTAL));
}

static enum csv_step take_header(struct long_reader *reader, const struct csv_row *row)
{
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        const size_t at = reader->columns[column] = find_column(row, column, 0);
        if (at == NO_COLUMN ? column <= COLUMN_BYTES : find_column(row, column, at + 1) != NO_COLUMN)
            return csv_refuse(&reader->packed->file, row->line, reader->error,
                              "there is %s column '%s'; the long format has time,group,name,bytes,peak,blocks",
                              at == NO_COLUMN ? "no" : "a second", column_names[column]);
    }
    reader->width = row->filled;
    reader->times =
        csv_times_start(reader->packed, reader->columns[COLUMN_TIME], csv_cell_of(column_names[COLUMN_TIME]), 0);
    return CSV_GO_ON;
}

static struct csv_cell cell_of(const struct long_reader *reader, const struct csv_row *row, enum column column)
{
    return csv_row_cell(row, reader->columns[column]);
}

static bool repeats(struct cached_cell *cached, struct csv_cell cell)
{
    if (cell.length > 0 && cell.length == cached->length && memcmp(cell.text, cached->text, cell.length) == 0)
        return true;
    cached->length = cell.length <= sizeof cached->text ? cell.length : 0;
    memcpy(cached->text, cell.text, cached->length);
    return false;
}

static enum csv_step find_series(struct long_reader *reader, const struct csv_row *row, size_t *series)
{
    struct packed_file *packed = reader->packed;
    const struct csv_cell group = cell_of(reader, row, COLUMN_GROUP), cell = cell_of(reader, row, COLUMN_NAME);
    if (!repeats(&reader->group_cell, group) && !csv_find_group(group, &reader->group))
        return csv_refuse(&packed->file, row->line, reader->error,
                          "there is no group '%s'; write default, platform or a tag set's name",
                          csv_cell_excerpt(group).text);

    /* Snapshots mostly list their rows in one order. */
    *series = reader->last_series + 1;
    const struct csv_series *next = *series < packed->series_count ? &packed->series[*series] : NULL;
    if (next && next->group == reader->group && strlen(next->name) == cell.length &&
        memcmp(next->name, cell.text, cell.length) == 0)
        return CSV_GO_ON;

    char name[CSV_NAME_SIZE];
    if (cell.length == 0)
        return csv_refuse(&packed->file, row->line, reader->error, "the name is empty; fill it in or delete the line");
    if (!packed_file_name(packed, row->line, reader->group, cell, name, reader->error))
        return CSV_FAILED;
    if (name_map_get(&reader->series[reader->group], name, series))
        return CSV_GO_ON;
    *series = packed->series_count;
    XRESERVE(reader->seen_in, reader->seen_capacity, *series + 1);
    name_map_put(&reader->series[reader->group], name, *series);
    packed_file_add_series(packed, reader->group, name);
    return CSV_GO_ON;
}

/* Two frames can fall in one millisecond, so a repeat of the first row begins a new record. If the clock was set back a
 * little, time stands still. */
static enum csv_step find_record(struct long_reader *reader, const struct csv_row *row, size_t series)
{
    struct packed_file *packed = reader->packed;
    const size_t count = packed->record_count;
    if (count > 0 && reader->time == reader->record_time && series != reader->first_series) {
        if (reader->seen_in[series] != count)
            return CSV_GO_ON;
        return csv_refuse(&packed->file, row->line, reader->error,
                          "'%s' has a second line for this time; delete one of them",
                          csv_cell_excerpt(cell_of(reader, row, COLUMN_NAME)).text);
    }
    const int64_t latest = count > 0 ? packed->records[count - 1].time : reader->time;
    if (reader->time < latest && (reader->time <= packed->records[0].time || series != reader->first_series))
        return csv_refuse(&packed->file, row->line, reader->error, "the time goes back; sort the lines by time");
    reader->record_time = reader->time;
    reader->first_series = series;
    const struct csv_record record = {.number = count, .time = reader->time < latest ? latest : reader->time};
    packed_file_add_record(packed, record);
    return CSV_GO_ON;
}

static enum csv_step take_time(struct long_reader *reader, const struct csv_row *row)
{
    const struct csv_cell cell = cell_of(reader, row, COLUMN_TIME);
    struct csv_time time;
    if (repeats(&reader->time_cell, cell))
        return CSV_GO_ON;
    if (!csv_times_read_date(&reader->times, row, &time, reader->error))
        return CSV_FAILED;
    if (time.kind != CSV_DATES || time.lacks_seconds)
        return csv_refuse(&reader->packed->file, row->line, reader->error,
                          "'%s' is not a time; write it as 2026-12-25T08:00:05.250Z", csv_cell_excerpt(cell).text);
    reader->time = time.time;
    return CSV_GO_ON;
}

static enum csv_step take_ruled(struct long_reader *reader, const struct csv_row *row)
{
    char name[CSV_NAME_SIZE];
    size_t series;
    if (!packed_file_name(reader->packed, row->line, GROUP_DEFAULT, cell_of(reader, row, COLUMN_NAME), name,
                          reader->error))
        return CSV_FAILED;
    if (name_map_get(&reader->series[GROUP_DEFAULT], name, &series))
        reader->packed->series[series].derived = true;
    return CSV_GO_ON;
}

static enum csv_step take_line(struct long_reader *reader, const struct csv_row *row)
{
    struct packed_file *packed = reader->packed;
    if (row->filled > reader->width)
        return csv_refuse(&packed->file, row->line, reader->error,
                          "there are %zu cells under a header of %zu; quote any cell that holds a '%c'", row->filled,
                          reader->width, row->separator);
    if (csv_cell_is(cell_of(reader, row, COLUMN_GROUP), GAPS_CSV_WORD)) {
        csv_note_gap(packed, cell_of(reader, row, COLUMN_NAME), cell_of(reader, row, COLUMN_PEAK));
        return CSV_GO_ON;
    }
    if (csv_cell_is(cell_of(reader, row, COLUMN_GROUP), GAPS_CSV_RULED))
        return take_ruled(reader, row);
    if (take_time(reader, row) == CSV_FAILED)
        return CSV_FAILED;
    int64_t fields[CSV_FIELD_COUNT];
    for (enum column column = COLUMN_BYTES; column < COLUMN_COUNT; column++) {
        const struct csv_cell cell = cell_of(reader, row, column);
        const enum csv_parse_result result = csv_cell_number(cell, &reader->notation, &fields[column - COLUMN_BYTES]);
        if (result != CSV_NUMBER)
            return csv_refuse_number(&packed->file, row->line, csv_cell_of(column_names[column]), cell, result,
                                     reader->error);
    }
    size_t series = NO_SERIES;
    if (find_series(reader, row, &series) == CSV_FAILED || find_record(reader, row, series) == CSV_FAILED)
        return CSV_FAILED;
    reader->last_series = series;
    reader->seen_in[series] = packed->record_count;
    if (!packed->lacks_peaks && fields[CSV_PEAK] == UNAVAILABLE && fields[CSV_BYTES] != UNAVAILABLE)
        packed->lacks_peaks = reader->group == GROUP_DEFAULT &&
                              csv_row_kind(GROUP_DEFAULT, packed->series[series].name,
                                           (struct csv_dialect){.from_android = packed->from_android}) == ROW_TAG;
    packed_file_add_entry(packed, series, fields);
    return CSV_GO_ON;
}

static enum csv_step take_row(void *context, const struct csv_row *row)
{
    struct long_reader *reader = context;
    if (row->line < reader->packed->header_line || row->filled == 0)
        return CSV_GO_ON;
    if (row->line == reader->packed->header_line)
        return take_header(reader, row);
    if (reader->packed->record_count == 0 && csv_row_is_units(row))
        return CSV_GO_ON;
    if (reader->short_line)
        return csv_refuse(&reader->packed->file, reader->short_line, reader->error,
                          "there are %zu cells under a header of %zu; complete the line or delete it",
                          reader->short_count, reader->width);
    if (row->count >= reader->width && take_line(reader, row) == CSV_GO_ON)
        return CSV_GO_ON;
    if (row->count >= reader->width && !row->unfinished)
        return CSV_FAILED;
    reader->short_line = row->line;
    reader->short_count = row->count;
    return CSV_GO_ON;
}

/* The tags that a snapshot has lost would pass for freed. */
static void drop_cut_record(struct packed_file *packed, int64_t line)
{
    const size_t count = packed->record_count;
    const bool partial = count > 1 && packed->records[count - 1].count < packed->records[count - 2].count;
    packed->record_count -= partial;
    packed->cut_off = true;
    packed_file_warn(packed, line, "The last %s was cut off and is skipped", partial ? "moment" : "row");
}

bool csv_read_long(struct packed_file *packed, struct error *error)
{
    struct long_reader reader = {.packed = packed, .error = error, .notation.unit = 1, .last_series = NO_SERIES};
    packed->times = CSV_DATES;
    const bool done = csv_read_rows(&packed->file, take_row, &reader, error);
    if (done && reader.short_line)
        drop_cut_record(packed, reader.short_line);
    for (size_t group = 0; group < GROUP_COUNT; group++)
        name_map_free(&reader.series[group]);
    mem_free(reader.seen_in);
    return done;
}
