#include "export/json.h"

#include "base/file.h"
#include "base/iso_time.h"
#include "base/text_sanitize.h"
#include "export/json_demands.h"
#include "snapshot/gap.h"
#include "snapshot/table_units.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { JSON_FORMAT = 1 };

/* jansson takes NULL for any object or value and then fails, so one flag can gather every failure. */
struct builder {
    bool failed;
};

/* Returns `value`, which now belongs to the object. */
static json_t *put(struct builder *builder, json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return value;
    builder->failed = true;
    return NULL;
}

static void append(struct builder *builder, json_t *array, json_t *value)
{
    builder->failed |= json_array_append_new(array, value) != 0;
}

static json_t *time_value(int64_t time)
{
    char text[ISO_TIME_SIZE];
    return time == UNAVAILABLE ? json_null() : json_string(iso_time(text, time));
}

/* A long warning may have been cut in the middle of a character, which jansson would refuse. */
static json_t *text_value(const char *text)
{
    char mended[2048];
    text_sanitize(mended, sizeof mended, text, strlen(text));
    return json_string(mended);
}

static json_t *figure_value(int64_t figure)
{
    return figure == UNAVAILABLE ? json_null() : json_integer(figure);
}

static void put_figure(struct builder *builder, json_t *object, const char *key, int64_t figure)
{
    if (figure != UNAVAILABLE)
        put(builder, object, key, json_integer(figure));
}

static void put_gap(struct builder *builder, json_t *row, const struct gap *gap)
{
    if (!gap->cause)
        return;
    put(builder, row, "incomplete", json_string(gap->cause->name));
    if (gap->ceiling != NO_CEILING)
        put_figure(builder, row, "at_most", gap->ceiling);
}

static void put_group(struct builder *builder, json_t *parent, const struct snapshot *snapshot, enum group_id id)
{
    const struct group *group = &snapshot->groups[id];
    json_t *rows = put(builder, parent, group_name(group_heap_set(id)), json_object());
    for (size_t i = 0; i < group->count; i++) {
        const struct row *row = &group->rows[i];
        json_t *object = put(builder, rows, row->name, json_object());
        if (id < GROUP_FIRST_SET)
            put(builder, object, "kind", json_string(row_kind_name(row->kind)));
        put(builder, object, "bytes", figure_value(row->bytes));
        put_figure(builder, object, "peak", row->peak);
        put_figure(builder, object, "blocks", row->blocks);
        put_figure(builder, object, "reserved", row->reserved);
        put_figure(builder, object, "allocated", row->allocated);
        if (row->summary)
            put(builder, object, "summary", text_value(row->summary));
        if (row->estimate)
            put(builder, object, "estimate", json_true());
        put_figure(builder, object, "error", row->error);
        put_gap(builder, object, &row->gap);
    }
}

static void put_process(struct builder *builder, json_t *root, const struct snapshot *snapshot)
{
    put(builder, root, "pid", json_integer(snapshot->pid));
    put(builder, root, "program", text_value(snapshot->program));
    put(builder, root, "state", json_string(process_state_name(snapshot->state)));
    if (snapshot->stopped)
        put(builder, root, "stopped", json_true());
    put(builder, root, "time", time_value(snapshot->time));
    put(builder, root, "started", time_value(snapshot->started));
    put(builder, root, "measured", time_value(snapshot->measured));
    put(builder, root, "allocator", text_value(snapshot->allocator));
    put(builder, root, "frames", figure_value(snapshot->frames));
    if (snapshot->peaks_sampled)
        put(builder, root, "peaks_sampled", json_true());
    put(builder, root, "stacks_tag", *snapshot->stacks_tag ? text_value(snapshot->stacks_tag) : json_null());
}

static void put_groups(struct builder *builder, json_t *root, const struct snapshot *snapshot)
{
    for (enum group_id id = 0; id < GROUP_FIRST_SET; id++)
        put_group(builder, root, snapshot, id);
    json_t *sets = put(builder, root, "sets", json_object());
    json_t *platform_sets = put(builder, root, "platform_sets", json_object());
    for (enum group_id id = GROUP_FIRST_SET; id < GROUP_COUNT; id++)
        if (snapshot->groups[id].on)
            put_group(builder, id < GROUP_FIRST_PLATFORM_SET ? sets : platform_sets, snapshot, id);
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
    return cell.type == TABLE_TEXT ? text_value(cell.text) : number_value(table_value_in_unit(cell.type, cell.value));
}

static void put_text(struct builder *builder, json_t *object, const char *key, const char *text)
{
    if (*text)
        put(builder, object, key, json_string(text));
}

static void put_window(struct builder *builder, json_t *object, const struct table_window *window)
{
    put(builder, object, "window_s", window->window > 0 ? number_value((double)window->window / SECOND) : json_null());
    put(builder, object, "sample_rate", window->rate > 0 ? number_value(window->rate) : json_null());
    put(builder, object, "scope", text_value(window->scope));
}

static void put_table_row(struct builder *builder, json_t *rows, const struct table_row *row)
{
    const struct table *table = row->table;
    json_t *object = put(builder, rows, row->path, json_object()), *estimates = NULL;
    put_text(builder, object, "label", strcmp(row->label, row->name) != 0 ? row->label : "");
    put_text(builder, object, "parent", row->parent ? row->parent->path : "");
    json_t *values = put(builder, object, "values", json_object());
    for (size_t i = 0; i < table->column_count; i++) {
        if (row->cells[i].state != TABLE_BLANK)
            put(builder, values, table->columns[i].name, cell_value(row->cells[i]));
        if (table->columns[i].type == TABLE_BY_ROW)
            put_text(builder, object, "unit", table_unit_name(row->type));
        if (row->cells[i].state == TABLE_ESTIMATE) {
            estimates = estimates ? estimates : put(builder, object, "estimates", json_array());
            append(builder, estimates, json_string(table->columns[i].name));
        }
    }
    put_window(builder, object, &row->window);
    put_text(builder, object, "note", row->note);
}

static void put_series(struct builder *builder, json_t *table, const struct table_series *series)
{
    json_t *object = put(builder, table, "series", json_object());
    put_text(builder, object, "title", series->title);
    put_text(builder, object, "unit", table_unit_name(series->type));
    put(builder, object, "first", json_integer((json_int_t)series->first));
    if (series->threshold > 0)
        put(builder, object, "threshold", number_value(table_value_in_unit(series->type, series->threshold)));
    json_t *values = put(builder, object, "values", json_array());
    for (size_t i = 0; i < series->count; i++)
        append(builder, values, cell_value(table_point(series, i)));
}

static void put_table(struct builder *builder, json_t *tables, const struct table *table)
{
    json_t *key = json_sprintf("%s%s%s", table->name, *table->subject ? "/" : "", table->subject);
    json_t *object = put(builder, tables, json_string_value(key), json_object());
    json_decref(key);
    put_text(builder, object, "name", table->name);
    put_text(builder, object, "subject", table->subject);
    put_text(builder, object, "title", table->title);
    put_text(builder, object, "description", table->description);
    put_text(builder, object, "lead", table->caption);
    put_window(builder, object, &table->window);
    json_t *units = put(builder, object, "units", json_object());
    for (size_t i = 0; i < table->column_count; i++)
        put_text(builder, units, table->columns[i].name, table_unit_name(table->columns[i].type));
    json_t *rows = put(builder, object, "rows", json_object());
    for (size_t i = 0; i < table->row_count; i++)
        put_table_row(builder, rows, table->rows[i]);
    if (table->series.count > 0)
        put_series(builder, object, &table->series);
}

static void put_tables(struct builder *builder, json_t *root, const struct tables *tables)
{
    json_t *object = tables->count > 0 ? put(builder, root, "sheets", json_object()) : NULL;
    for (size_t i = 0; i < tables->count; i++)
        put_table(builder, object, tables->items[i]);
}

static void put_marks(struct builder *builder, json_t *root, const struct mark *marks, size_t count)
{
    json_t *list = put(builder, root, "marks", json_array());
    for (size_t i = 0; i < count; i++) {
        json_t *mark = json_object();
        put(builder, mark, "time", time_value(marks[i].time));
        put(builder, mark, "name", text_value(marks[i].name));
        append(builder, list, mark);
    }
}

static void put_gaps(struct builder *builder, json_t *root, uint32_t gaps)
{
    json_t *causes = gaps != 0 ? put(builder, root, "gaps", json_object()) : NULL;
    for (enum gap_id id = 0; id < GAP_COUNT; id++)
        if (gaps & gap_bit(id))
            put(builder, causes, gap_cause(id)->name, json_string(gap_cause(id)->text));
}

static void put_troubles(struct builder *builder, json_t *root, const struct snapshot *snapshot)
{
    json_t *losses = put(builder, root, "losses", json_object());
    for (size_t i = 0; i < snapshot->loss_count; i++)
        put(builder, losses, snapshot->losses[i].name, json_integer(snapshot->losses[i].count));
    json_t *warnings = put(builder, root, "warnings", json_array());
    for (size_t i = 0; i < snapshot->warning_count; i++)
        append(builder, warnings, text_value(snapshot->warnings[i]));
    put_gaps(builder, root, snapshot->gaps);
}

/* Returns 0 or an errno value. Demands are too many for the tree, so they go in before its closing brace. */
static int write_root(FILE *out, const json_t *root, const struct demand_view *demands)
{
    char *text = json_dumps(root, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    if (!text)
        return ENOMEM;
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
    struct builder builder = {0};
    json_t *root = json_object();
    put(&builder, root, "format", json_integer(JSON_FORMAT));
    put_process(&builder, root, snapshot);
    put_groups(&builder, root, snapshot);
    put_tables(&builder, root, &snapshot->tables);
    put_marks(&builder, root, marks, mark_count);
    put_troubles(&builder, root, snapshot);

    const int code = builder.failed ? ENOMEM : write_root(out, root, demands);
    json_decref(root);
    /* A reader that has gone has had all that it wanted. */
    return code == 0 || code == EPIPE || file_error(error, "the JSON", code);
}
