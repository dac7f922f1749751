#include "csv/read/header.h"

#include "base/name_map.h"
#include "base/xalloc.h"

#include <ctype.h>
#include <string.h>

void csv_header_take(struct csv_header *header, struct packed_file *packed, const struct csv_row *row)
{
    header->ends_with_separator = row->filled < row->count;
    header->columns = xalloc(row->filled, sizeof *header->columns);
    for (; header->count < row->filled; header->count++) {
        const struct csv_cell cell = row->cells[header->count];
        struct csv_column *column = &header->columns[header->count];
        column->name = (struct csv_cell){string_arena_keep(&header->text, cell.text, cell.length), cell.length};
        packed_file_add_series(packed, packed->group, NULL);
    }
}

/* A column with no name, or with the one that pandas or Power Query makes up for it. */
static bool is_unnamed(struct csv_cell name)
{
    static const char *const stems[] = {"Unnamed:", "Column", NULL};
    struct csv_cell stem = name;
    while (stem.length > 0 && isdigit((unsigned char)stem.text[stem.length - 1]))
        stem.length--;
    return name.length == 0 || (stem.length < name.length && csv_cell_among(stem, stems));
}

/* When the engine's header outgrows its room, it runs on into the first row, whose end then looks like more names. */
static void drop_remains_of_first_row(struct csv_header *header, struct packed_file *packed, size_t widest)
{
    size_t count = header->count;
    while (count > widest &&
           strspn(header->columns[count - 1].name.text, "0123456789.,-") == header->columns[count - 1].name.length)
        count--;
    if (count == header->count || packed->record_count == 0)
        return;
    header->count = count;
    for (size_t i = 0; i < packed->record_count; i++)
        packed->records[i].number++;
    packed_file_warn(packed, packed->header_line, "The first row was overwritten by the header and is skipped");
}

/* A tag may be called "total", so spellings are put right only where a built-in row's own is missing. */
static bool is_respelt(const struct csv_header *header, enum group_id group)
{
    const enum builtin_row usual[] = {BUILTIN_TOTAL, BUILTIN_TRACKED_TOTAL, BUILTIN_UNTRACKED, BUILTIN_UNTAGGED,
                                      group == GROUP_DEFAULT ? BUILTIN_FMALLOC_UNUSED : BUILTIN_FMALLOC};
    for (const enum builtin_row *id = usual; id < usual + COUNT_OF(usual); id++) {
        const char *name = builtin_row_name(*id);
        bool loosely = false, exactly = false;
        for (size_t i = 0; i < header->count; i++) {
            loosely |= csv_cell_is(header->columns[i].name, name);
            exactly |= strcmp(header->columns[i].name.text, name) == 0;
        }
        if (loosely && !exactly)
            return true;
    }
    return false;
}

static enum csv_step name_series(const struct csv_header *header, size_t index, bool respelt,
                                 struct packed_file *packed, struct name_map *taken, struct error *error)
{
    const struct csv_column *column = &header->columns[index];
    const struct csv_file *file = &packed->file;
    if (column->role == CSV_TAG_OR_TIME)
        return csv_refuse(
            file, packed->header_line, error,
            "column '%s' may be a tag or the rows' times; name times like 'Time (s)' or 'time_ms', and a tag otherwise",
            csv_cell_excerpt(column->name).text);
    if (column->words_line && (packed->record_count < 2 || csv_known_name(column->name)))
        return csv_refuse_number(file, column->words_line, column->name, csv_cell_of(column->words), CSV_NO_NUMBER,
                                 error);
    if (column->words_line)
        packed_file_warn(packed, column->words_line, "Column '%s' holds words and is left out",
                         csv_cell_excerpt(column->name).text);
    if (column->role == CSV_TIME && column != header->time_column && column->first_cell >= CSV_CELL_COLON)
        packed_file_warn(packed, packed->header_line, "Column '%s' looks like times, and is left out in favour of '%s'",
                         csv_cell_excerpt(column->name).text, csv_cell_excerpt(header->time_column->name).text);
    if (column->role != CSV_VALUES || column->words_line || (!column->has_value && is_unnamed(column->name)))
        return CSV_GO_ON;
    if (column->may_be_time)
        packed_file_warn(packed, packed->header_line, "Column '%s' counts as a tag; if it holds times, put it first",
                         csv_cell_excerpt(column->name).text);
    if (column->name.length == 0)
        return csv_refuse(file, packed->header_line, error, "column %zu has figures and no name; give it one",
                          index + 1);

    char name[CSV_NAME_SIZE];
    const char *known = respelt ? csv_known_name(column->name) : NULL;
    if (!packed_file_name(packed, packed->header_line, packed->group, known ? csv_cell_of(known) : column->name, name,
                          error))
        return CSV_FAILED;
    size_t earlier;
    if (name_map_get(taken, name, &earlier))
        return csv_refuse(file, packed->header_line, error, "columns %zu and %zu are both '%s'; rename or delete one",
                          earlier + 1, index + 1, csv_cell_excerpt(column->name).text);
    if (taken->count == CSV_MAX_COLUMNS)
        return csv_refuse_width(file, packed->header_line, error);
    packed->series[index].name = xcopy_text(name);
    name_map_put(taken, name, index);
    return CSV_GO_ON;
}

bool csv_header_finish(struct csv_header *header, struct packed_file *packed, size_t widest, struct error *error)
{
    drop_remains_of_first_row(header, packed, widest);
    const bool respelt = packed->group < GROUP_FIRST_SET && is_respelt(header, packed->group);
    struct name_map taken = {0};
    bool named = true;
    for (size_t i = 0; named && i < header->count; i++)
        named = name_series(header, i, respelt, packed, &taken, error) == CSV_GO_ON;
    name_map_free(&taken);
    return named;
}

void csv_header_free(struct csv_header *header)
{
    mem_free(header->columns);
    string_arena_free(header->text);
}
