#include "csv/read/packed_file.h"

#include "base/text_sanitize.h"
#include "base/xalloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_PATH = 255 + sizeof "External/ (tag)" };

struct packed_file *packed_file_open(int fd, const char *path, struct error *error)
{
    struct csv_file file = {.fd = fd};
    text_sanitize(file.name, sizeof file.name, path, strlen(path));
    struct packed_file *packed = xalloc(1, sizeof *packed);
    const struct csv_file_name name = csv_file_name_of(path);
    *packed = (struct packed_file){.file = file, .group = name.group, .pid = name.pid, .stamp = name.time};
    const bool named =
        (name.kind && name.kind - name.base == strlen("LLM")) || name.pid != 0 || name.group != GROUP_DEFAULT;
    if (csv_find_header(packed, named, error))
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
