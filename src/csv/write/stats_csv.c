#include "csv/write/stats_csv.h"

#include "base/file.h"
#include "base/iso_time.h"
#include "csv/stats_format.h"
#include "csv/write/long_csv.h"
#include "snapshot/table_units.h"

#include <errno.h>
#include <unistd.h>

static void add_name(struct stats_csv *csv, struct buffer *out, const char *name)
{
    buffer_add_text(out, ",");
    long_csv_add_name(out, &csv->cell, name);
}

static void add_number(struct buffer *out, bool known, double value)
{
    buffer_add_text(out, ",");
    if (known)
        buffer_format(out, "%.15g", value);
}

static void add_value(struct stats_csv *csv, const struct table_cell *cell)
{
    if (table_cell_is_date(cell))
        add_name(csv, &csv->lines, iso_time((char[ISO_TIME_SIZE]){0}, (int64_t)cell->value));
    else if (cell->type == TABLE_TEXT)
        add_name(csv, &csv->lines, table_cell_is_known(cell) ? cell->text : "");
    else
        add_number(&csv->lines, table_cell_is_known(cell), table_value_in_unit(cell->type, cell->value));
}

static void add_row(struct stats_csv *csv, const char *time, const struct table_row *row)
{
    static const char *const availabilities[TABLE_STATE_COUNT] = {
        [TABLE_UNAVAILABLE] = "unavailable", [TABLE_EXACT] = "measured", [TABLE_ESTIMATE] = "estimate"};
    const struct table *table = row->table;
    struct buffer *out = &csv->lines;
    buffer_clear(&csv->start);
    buffer_add_text(&csv->start, time);
    add_name(csv, &csv->start, table->name);
    add_name(csv, &csv->start, table->subject);
    add_name(csv, &csv->start, row->path);
    for (size_t i = 0; i < table->column_count; i++) {
        const struct table_cell *cell = &row->cells[i];
        if (cell->state == TABLE_BLANK)
            continue;
        buffer_add(out, csv->start.bytes, csv->start.size);
        add_name(csv, out, table->columns[i].name);
        add_value(csv, cell);
        add_name(csv, out, table_unit_name(cell->type));
        add_name(csv, out, availabilities[cell->state]);
        add_number(out, row->window.length > 0, (double)row->window.length / SECOND);
        add_number(out, row->window.rate > 0, round(row->window.rate * 1000) / 1000);
        add_name(csv, out, row->window.scope);
        add_name(csv, out, row->note);
        buffer_add_text(out, "\n");
    }
}

bool stats_csv_write(struct stats_csv *csv, const struct snapshot *snapshot, struct error *error)
{
    if (!csv->has_begun)
        csv->stamp = csv_stamp_of(snapshot);
    csv->has_begun = true;
    char time[ISO_TIME_SIZE];
    iso_time(time, snapshot->time);
    buffer_clear(&csv->lines);
    for (size_t i = 0; i < snapshot->tables.count; i++)
        for (size_t row = 0; row < snapshot->tables.items[i]->row_count; row++)
            add_row(csv, time, snapshot->tables.items[i]->rows[row]);
    if (csv->lines.size == 0)
        return true;

    int code = *csv->path ? 0
                          : long_csv_create(csv->path, &csv->fd, csv->folder, STATS_CSV_KIND, csv->stamp,
                                            STATS_CSV_HEADER "\n");
    if (code == 0)
        code = file_append(csv->fd, &csv->lines);
    return code == 0 || file_error(error, csv->path, code);
}

bool stats_csv_close(struct stats_csv *csv, struct error *error)
{
    buffer_free(&csv->lines);
    buffer_free(&csv->start);
    buffer_free(&csv->cell);
    return !*csv->path || csv->fd < 0 || close(csv->fd) == 0 || file_error(error, csv->path, errno);
}
