#include "csv/read/packed_file.h"

#include "base/text_sanitize.h"
#include "base/xalloc.h"
#include "csv/stats_format.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILE_SIZE (INT64_C(4) << 30)

enum {
    MOST_TITLE_ROWS = 32,
    LONGEST_PATH = 255 + sizeof "External/ (tag)",
};

/* A row of words, which is the header if figures follow and no row has a built-in name. */
struct candidate {
    int64_t line;
    bool names_engine_tag, ends_with_separator;
    bool is_profilers; /* the header of the engine's CSV profiler, whose figures are mostly times */
};

/* The header is the last row with a built-in name that stands above the figures; failing that, the row just above. */
struct search {
    struct packed_file *packed;
    size_t rows;
    struct candidate previous, above_values;
    bool has_built_in;
    bool has_two_decimals; /* the row below `above_values` ends as the engine's do */
};

static bool has_builtin(const struct csv_row *row, enum builtin_row id)
{
    return csv_row_has(row, builtin_row_name(id));
}

static bool is_mostly_values(const struct csv_row *row)
{
    size_t numbers = 0, words = 0;
    for (size_t i = 0; i < row->filled; i++) {
        const struct csv_cell cell = row->cells[i];
        if (cell.length > 0 && *cell.text && strchr("0123456789+-.", *cell.text))
            numbers++;
        else if (cell.length > 0)
            words++;
    }
    return numbers > 0 && numbers >= words;
}

static struct candidate candidate_of(const struct csv_row *row)
{
    struct candidate candidate = {.line = row->line,
                                  .ends_with_separator = row->filled < row->count,
                                  .is_profilers = csv_row_has(row, "EVENTS") && csv_row_has(row, "FrameTime")};
    for (size_t i = 0; i < row->filled && !candidate.names_engine_tag; i++)
        candidate.names_engine_tag = csv_known_name(row->cells[i]) != NULL;
    return candidate;
}

static enum csv_step consider(void *context, const struct csv_row *row)
{
    struct search *search = context;
    struct packed_file *packed = search->packed;
    const bool is_set = packed->group >= GROUP_FIRST_SET; /* whose names may be anything */
    if (row->filled == 0)
        return CSV_GO_ON;
    if (!is_set && csv_is_long_header(row)) {
        packed->is_long = true;
        packed->header_line = row->line;
        return CSV_ENOUGH;
    }
    const bool has_values = is_mostly_values(row);
    if (has_values && search->has_built_in)
        return CSV_ENOUGH;
    if (has_builtin(row, BUILTIN_TOTAL) || has_builtin(row, BUILTIN_TRACKED_TOTAL) ||
        has_builtin(row, BUILTIN_UNTRACKED) || has_builtin(row, BUILTIN_UNTAGGED) ||
        has_builtin(row, BUILTIN_FMALLOC)) {
        search->has_built_in = true;
        packed->header_line = row->line;
        if (!is_set && has_builtin(row, BUILTIN_FMALLOC_UNUSED))
            packed->group = GROUP_DEFAULT;
        else if (!is_set && (has_builtin(row, BUILTIN_FMALLOC) || has_builtin(row, BUILTIN_OVERHEAD)))
            packed->group = GROUP_PLATFORM;
    } else if (has_values && !search->above_values.line) {
        search->above_values = search->previous;
        search->has_two_decimals = csv_cell_has_two_decimals(row->cells[row->filled - 1]);
    }
    if (is_set || !has_values)
        search->previous = candidate_of(row);
    return ++search->rows < MOST_TITLE_ROWS ? CSV_GO_ON : CSV_ENOUGH;
}

bool csv_is_stats_file(int fd)
{
    char start[sizeof STATS_CSV_HEADER] = "";
    return pread(fd, start, sizeof start - 1, 0) > 0 && strcmp(start, STATS_CSV_HEADER) == 0;
}

static bool refuse_other_file(const struct packed_file *packed, const char *cause, struct error *error)
{
    return error_set(error, "%s is not an LLM capture: %s", packed->file.name, cause);
}

/* Any table has words above figures, so one with no built-in name must show otherwise that its columns are tags. */
static bool take_header_of_tags(struct packed_file *packed, const struct search *search, bool named,
                                struct error *error)
{
    const struct candidate *header = &search->above_values;
    if (!header->line && packed->group >= GROUP_FIRST_SET)
        header = &search->previous;
    if (!header->line)
        return refuse_other_file(
            packed,
            "it is not a segment or a recording, and as CSV it has no header above rows of figures; "
            "give a capture from 'llmtop run', 'llmtop csv' or the engine",
            error);
    if (header->is_profilers && packed->group < GROUP_FIRST_SET)
        return refuse_other_file(
            packed, "it is from the engine's CSV profiler; give the LLM_Pid*.csv that the engine writes under -LLMCSV",
            error);
    if (!named && !header->names_engine_tag && !(header->ends_with_separator && search->has_two_decimals))
        return refuse_other_file(packed,
                                 "no column is Total, Untagged or one of the engine's tags; if its columns are tags "
                                 "in MiB all the same, begin its name with LLM_",
                                 error);
    packed->header_line = header->line;
    return true;
}

/* `named` tells that the file's name is that of a capture. */
static bool find_header(struct packed_file *packed, bool named, struct error *error)
{
    struct stat status;
    if (fstat(packed->file.fd, &status) != 0)
        return error_set(error, "cannot read %s: %s", packed->file.name, strerror(errno));
    packed->file.size = status.st_size;
    if (status.st_size > MAX_FILE_SIZE)
        return error_set(error, "%s is larger than 4 GiB; keep its start with 'head -c 4G'", packed->file.name);
    if (csv_is_stats_file(packed->file.fd))
        return error_set(error,
                         "%s holds frame and asset stats, which are for spreadsheets and scripts; give the memory "
                         "file beside it, or replay stats from a recording ('llmtop run --save')",
                         packed->file.name);
    struct search search = {.packed = packed};
    const bool read = csv_read_rows(&packed->file, consider, &search, error);
    if (packed->header_line)
        return read;
    /* What breaks the rules of CSV is worth telling only of a capture. */
    return (read || !named) && take_header_of_tags(packed, &search, named, error) && read;
}

struct packed_file *packed_file_open(int fd, const char *path, struct error *error)
{
    struct csv_file file = {.fd = fd};
    text_sanitize(file.name, sizeof file.name, path, strlen(path));
    struct packed_file *packed = xalloc(1, sizeof *packed);
    const struct csv_file_name name = csv_file_name_of(path);
    *packed = (struct packed_file){.file = file, .group = name.group, .pid = name.pid, .stamp = name.time};
    const bool named =
        (name.kind && name.kind - name.base == strlen("LLM")) || name.pid != 0 || name.group != GROUP_DEFAULT;
    if (find_header(packed, named, error))
        return packed;
    packed_file_close(packed);
    return NULL;
}

void packed_file_close(struct packed_file *packed)
{
    if (!packed)
        return;
    close(packed->file.fd);
    for (size_t i = 0; i < packed->series_count; i++)
        free(packed->series[i].name);
    mem_free(packed->series);
    mem_free(packed->records);
    mem_free(packed->varints);
    mem_free(packed);
}

bool packed_file_read(struct packed_file *packed, struct error *error)
{
    return packed->is_long ? csv_read_long(packed, error) : csv_read_ue(packed, error);
}

void packed_file_add_series(struct packed_file *packed, enum group_id group, const char *name)
{
    XRESERVE(packed->series, packed->series_capacity, packed->series_count + 1);
    packed->series[packed->series_count++] =
        (struct csv_series){.name = name ? xcopy_text(name) : NULL, .group = group};
}

void packed_file_add_record(struct packed_file *packed, struct csv_record record)
{
    XRESERVE(packed->records, packed->record_capacity, packed->record_count + 1);
    record.offset = packed->varints_size;
    packed->records[packed->record_count++] = record;
}

/* Counts that many more entries in the last record, and returns room for their varints. */
static uint8_t *begin_entries(struct packed_file *packed, size_t entries, size_t varint_count)
{
    const size_t needed = packed->varints_size + (varint_count + 1) * VARINT_MAX_SIZE;
    if (needed > packed->varints_capacity) {
        packed->varints_capacity = 2 * needed;
        packed->varints = xresize(packed->varints, 2 * needed); /* not zeroed, so spare room is not resident */
    }
    packed->records[packed->record_count - 1].count += entries;
    packed->entry_count += entries;
    return packed->varints + packed->varints_size;
}

static uint8_t *put_change(uint8_t *at, int64_t *last, int64_t value)
{
    const int64_t change = recording_difference(value, *last);
    *last = value;
    return varint_put(at, change);
}

void packed_file_add_entry(struct packed_file *packed, size_t series, const int64_t fields[CSV_FIELD_COUNT])
{
    uint8_t *at = begin_entries(packed, 1, 1 + CSV_FIELD_COUNT);
    at = varint_put(at, (int64_t)series);
    for (size_t field = 0; field < CSV_FIELD_COUNT; field++)
        at = put_change(at, &packed->series[series].last[field], fields[field]);
    packed->varints_size = (size_t)(at - packed->varints);
}

void packed_file_add_bytes(struct packed_file *packed, const int64_t *bytes, size_t count)
{
    uint8_t *at = begin_entries(packed, count, count);
    struct csv_series *series = packed->series;
    for (size_t i = 0; i < count; i++)
        at = put_change(at, &series[i].last[CSV_BYTES], bytes[i]);
    packed->varints_size = (size_t)(at - packed->varints);
}

void packed_file_warn(struct packed_file *packed, int64_t line, const char *format, ...)
{
    struct text text;
    va_list values;
    va_start(values, format);
    vsnprintf(text.text, sizeof text.text, format, values);
    va_end(values);
    /* The cause comes first, as a console has one line for it. */
    if (packed->warning_count < CSV_MAX_WARNINGS)
        packed->warnings[packed->warning_count] =
            text_format("%s (%s:%lld)", text.text, csv_file_name_of(packed->file.name).base, (long long)line);
    packed->warning_count++;
}

bool packed_file_name(const struct packed_file *packed, int64_t line, enum group_id group, struct csv_cell cell,
                      char name[CSV_NAME_SIZE], struct error *error)
{
    char raw[CSV_NAME_SIZE];
    if (csv_cell_name(cell, name) &&
        (group >= GROUP_FIRST_SET || text_unescape(memcpy(raw, name, strlen(name) + 1)) <= LONGEST_PATH))
        return true;
    csv_refuse(&packed->file, line, error, "the name '%s...' is longer than 255 bytes; shorten it",
               csv_cell_excerpt(cell).text);
    return false;
}
