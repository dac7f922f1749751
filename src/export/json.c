#include "export/json.h"

#include "base/file.h"
#include "base/iso_time.h"
#include "export/json_build.h"
#include "export/json_demands.h"
#include "snapshot/gap.h"
#include "snapshot/process_table.h"
#include "snapshot/table_units.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { JSON_FORMAT = 1 };

static json_t *time_value(int64_t time)
{
    char text[ISO_TIME_SIZE];
    return time == UNAVAILABLE ? json_null() : json_string(iso_time(text, time));
}

static void put_if_available(json_t *object, const char *key, int64_t value)
{
    if (value != UNAVAILABLE)
        json_put(object, key, json_integer(value));
}

static void put_gap(json_t *row, const struct gap *gap)
{
    if (!gap->cause)
        return;
    json_put(row, "incomplete", json_string(gap->cause->name));
    if (gap->ceiling != NO_CEILING)
        put_if_available(row, "at_most", gap->ceiling);
}

static void put_group(json_t *parent, const struct snapshot *snapshot, enum group_id id)
{
    const struct group *group = &snapshot->groups[id];
    json_t *rows = json_put(parent, group_name(group_heap_set(id)), json_object());
    for (size_t i = 0; i < group->count; i++) {
        const struct row *row = &group->rows[i];
        json_t *object = json_put(rows, row->name, json_object());
        if (id < GROUP_FIRST_SET)
            json_put(object, "kind", json_string(row_kind_name(row->kind)));
        json_put(object, "bytes", json_integer_or_null(row->bytes));
        put_if_available(object, "peak", row->peak);
        put_if_available(object, "blocks", row->blocks);
        put_if_available(object, "reserved", row->reserved);
        put_if_available(object, "allocated", row->allocated);
        put_if_available(object, "allocations", row->allocations);
        put_if_available(object, "resident", row->resident);
        if (row->peak_bound > row->peak)
            json_put(object, "peak_bound", json_integer(row->peak_bound));
        if (row->summary)
            json_put(object, "summary", json_text(row->summary));
        if (row->caller)
            json_put(object, "caller", json_text(row->caller));
        if (row->estimate)
            json_put(object, "estimate", json_true());
        put_if_available(object, "error", row->error);
        put_gap(object, &row->gap);
    }
}

static void put_process(json_t *root, const struct snapshot *snapshot)
{
    json_put(root, "pid", json_integer(snapshot->pid));
    json_put(root, "program", json_text(snapshot->program));
    json_put(root, "state", json_string(process_state_name(snapshot->state)));
    if (snapshot->oom_killed)
        json_put(root, "oom_killed", json_true());
    if (snapshot->stopped)
        json_put(root, "stopped", json_true());
    if (snapshot->is_peak)
        json_put(root, "is_peak", json_true());
    json_put(root, "time", time_value(snapshot->time));
    json_put(root, "started", time_value(snapshot->started));
    json_put(root, "measured", time_value(snapshot->measured));
    json_put(root, "allocator", json_text(snapshot->allocator));
    json_put(root, "frames", json_integer_or_null(snapshot->frames));
    if (snapshot->has_resident && snapshot->resident_error > 0)
        json_put(root, "resident_error", json_integer(snapshot->resident_error));
    if (snapshot->peaks_sampled)
        json_put(root, "peaks_sampled", json_true());
    json_put(root, "stacks_tag", *snapshot->stacks_tag ? json_text(snapshot->stacks_tag) : json_null());
}

static void put_groups(json_t *root, const struct snapshot *snapshot)
{
    for (enum group_id id = 0; id < GROUP_FIRST_SET; id++)
        put_group(root, snapshot, id);
    json_t *sets = json_put(root, "sets", json_object());
    json_t *platform_sets = json_put(root, "platform_sets", json_object());
    for (enum group_id id = GROUP_FIRST_SET; id < GROUP_COUNT; id++)
        if (snapshot->groups[id].on)
            put_group(id < GROUP_FIRST_PLATFORM_SET ? sets : platform_sets, snapshot, id);
}

static json_t *number_value(double number)
{
    return number == floor(number) && fabs(number) < 0x1p63 ? json_integer((json_int_t)number) : json_real(number);
}

static json_t *cell_value(struct table_cell cell)
{
    if (!table_cell_is_known(&cell))
        return json_null();
    if (table_cell_is_date(&cell))
        return time_value((int64_t)cell.value);
    return cell.type == TABLE_TEXT ? json_text(cell.text) : number_value(table_value_in_unit(cell.type, cell.value));
}

static void put_text(json_t *object, const char *key, const char *text)
{
    if (*text)
        json_put(object, key, json_string(text));
}

static void put_window(json_t *object, const struct table_window *window)
{
    json_put(object, "window_s", window->length > 0 ? number_value((double)window->length / SECOND) : json_null());
    json_put(object, "sample_rate", window->rate > 0 ? number_value(window->rate) : json_null());
    json_put(object, "scope", json_text(window->scope));
}

static void put_table_row(json_t *rows, const struct table_row *row)
{
    const struct table *table = row->table;
    json_t *object = json_put(rows, row->path, json_object()), *estimates = NULL;
    put_text(object, "label", strcmp(row->label, row->name) != 0 ? row->label : "");
    put_text(object, "parent", row->parent ? row->parent->path : "");
    json_t *values = json_put(object, "values", json_object());
    for (size_t i = 0; i < table->column_count; i++) {
        if (row->cells[i].state != TABLE_BLANK)
            json_put(values, table->columns[i].name, cell_value(row->cells[i]));
        if (table->columns[i].type == TABLE_BY_ROW)
            put_text(object, "unit", table_unit_name(row->type));
        if (row->cells[i].state == TABLE_ESTIMATE) {
            estimates = estimates ? estimates : json_put(object, "estimates", json_array());
            json_push(estimates, json_string(table->columns[i].name));
        }
    }
    put_window(object, &row->window);
    put_text(object, "note", row->note);
}

static void put_series(json_t *table, const struct table_series *series)
{
    json_t *object = json_put(table, "series", json_object());
    put_text(object, "title", series->title);
    put_text(object, "unit", table_unit_name(series->type));
    json_put(object, "first", json_integer((json_int_t)series->first));
    if (series->threshold > 0)
        json_put(object, "threshold", number_value(table_value_in_unit(series->type, series->threshold)));
    json_t *values = json_put(object, "values", json_array());
    for (size_t i = 0; i < series->count; i++)
        json_push(values, cell_value(table_point(series, i)));
}

static void put_table(json_t *tables, const struct table *table)
{
    json_t *key = json_sprintf("%s%s%s", table->name, *table->subject ? "/" : "", table->subject);
    json_t *object = json_put(tables, json_string_value(key), json_object());
    json_decref(key);
    put_text(object, "name", table->name);
    put_text(object, "subject", table->subject);
    put_text(object, "title", table->title);
    put_text(object, "description", table->description);
    put_text(object, "lead", table->caption);
    put_window(object, &table->window);
    json_t *units = json_put(object, "units", json_object());
    for (size_t i = 0; i < table->column_count; i++)
        put_text(units, table->columns[i].name, table_unit_name(table->columns[i].type));
    json_t *rows = json_put(object, "rows", json_object());
    for (size_t i = 0; i < table->row_count; i++)
        put_table_row(rows, table->rows[i]);
    if (table->series.count > 0)
        put_series(object, &table->series);
}

static void put_tables(json_t *root, const struct tables *tables)
{
    json_t *object = tables->count > 0 ? json_put(root, "sheets", json_object()) : NULL;
    for (size_t i = 0; i < tables->count; i++)
        put_table(object, tables->items[i]);
}

static json_t *describe_member(const struct table_row *row)
{
    static const char *const sizes[] = {"rss", "pss", "private", "heap"};
    json_t *member = json_pack("{si si so so sb}", "pid", process_row_pid(row, "pid"), "ppid",
                               process_row_pid(row, "ppid"), "user", json_text(process_row_text(row, "user")), "title",
                               json_text(row->label), "tracked", strcmp(process_row_text(row, "tracked"), "yes") == 0);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        json_put(member, sizes[i], json_integer_or_null(process_row_number(row, sizes[i])));
    return member;
}

static void put_members(json_t *root, const struct table *table)
{
    json_t *list = table ? json_put(root, "processes", json_array()) : NULL;
    for (size_t i = 0; table && i < table->row_count; i++)
        json_push(list, describe_member(table->rows[i]));
}

static void put_marks(json_t *root, const struct mark *marks, size_t count)
{
    json_t *list = json_put(root, "marks", json_array());
    for (size_t i = 0; i < count; i++)
        json_push(list, json_pack("{so so}", "time", time_value(marks[i].time), "name", json_text(marks[i].name)));
}

static void put_gaps(json_t *root, uint32_t gaps)
{
    json_t *causes = gaps != 0 ? json_put(root, "gaps", json_object()) : NULL;
    for (enum gap_id id = 0; id < GAP_COUNT; id++)
        if (gaps & gap_bit(id))
            json_put(causes, gap_cause(id)->name, json_string(gap_cause(id)->text));
}

static void put_troubles(json_t *root, const struct snapshot *snapshot)
{
    json_t *losses = json_put(root, "losses", json_object());
    for (size_t i = 0; i < snapshot->loss_count; i++)
        json_put(losses, snapshot->losses[i].name, json_integer(snapshot->losses[i].count));
    json_put(root, "warnings", json_texts(snapshot->warnings, snapshot->warning_count));
    put_gaps(root, snapshot->gaps);
}

/* Returns 0 or an errno value. Demands are too many to hold as JSON, so they are streamed before the last brace. */
static int write_root(FILE *out, const json_t *root, const struct demand_view *demands)
{
    char *text = json_dumps(root, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    const size_t length = strlen(text) - strlen("\n}");
    int code = fwrite(text, 1, length, out) == length ? 0 : errno;
    free(text);
    if (code == 0 && demands && demands->list->count > 0)
        code = json_write_demands(out, demands);
    return code == 0 && (fputs("\n}\n", out) == EOF || fflush(out) != 0) ? errno : code;
}

bool json_report(FILE *out, const struct snapshot *snapshot, const struct mark *marks, size_t mark_count,
                 const struct demand_view *demands, struct error *error)
{
    json_t *root = json_object();
    json_put(root, "format", json_integer(JSON_FORMAT));
    put_process(root, snapshot);
    put_groups(root, snapshot);
    put_members(root, snapshot_processes(snapshot));
    put_tables(root, &snapshot->tables);
    put_marks(root, marks, mark_count);
    put_troubles(root, snapshot);

    const int code = write_root(out, root, demands);
    json_decref(root);
    /* A closed pipe is no error: its reader has all that it wanted. */
    return code == 0 || code == EPIPE || file_error(error, "the JSON", code);
}
