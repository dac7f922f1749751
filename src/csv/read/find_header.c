/* Finds the header of a CSV capture below any title, and refuses a table that is no capture. */
#include "csv/read/packed_file.h"
#include "csv/stats_format.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILE_SIZE (INT64_C(4) << 30)

enum { MOST_TITLE_ROWS = 32 };

/* A row of words, which is the header if values follow and no row has a built-in name. */
struct candidate {
    int64_t line;
    bool names_engine_tag, ends_with_separator;
    bool is_profilers; /* the header of the engine's CSV profiler, whose values are mostly times */
};

/* The header is the last row with a built-in name that stands above the values; failing that, the row just above. */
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

/* Any table has words above numbers, so a file with no built-in name needs another sign that its columns are tags. */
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

bool csv_find_header(struct packed_file *packed, bool named, struct error *error)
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
