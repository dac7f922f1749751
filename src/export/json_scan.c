#include "export/json_scan.h"

#include "base/clock.h"
#include "base/xalloc.h"
#include "scan/tables/scan_tables.h"

#include <stdlib.h>
#include <string.h>

enum { SCAN_FORMAT = 1 };

/* Each cell that has a value, under its column's name. */
static json_t *values_of(const struct table_row *row)
{
    json_t *object = json_object();
    for (size_t i = 0; row && i < row->table->column_count; i++) {
        const char *name = row->table->columns[i].name;
        if (*scan_text(row, name))
            json_put(object, name, json_text(scan_text(row, name)));
        else if (scan_value(row, name) != UNAVAILABLE)
            json_put(object, name, json_integer(scan_value(row, name)));
    }
    return object;
}

/* The rows under `parent`, or at the top, by name. Theirs go under the key `deeper`, if it is given. */
static json_t *children_of(const struct table *table, const struct table_row *parent, const char *deeper)
{
    json_t *object = json_object();
    for (const struct table_row *row = NULL; (row = scan_next_child(table, parent, row));) {
        json_t *child = json_put(object, row->name, values_of(row));
        if (deeper && scan_next_child(table, row, NULL))
            json_put(child, deeper, children_of(table, row, deeper));
    }
    return object;
}

static json_t *stacks_of(const struct table_row *function)
{
    const struct table *table = function->table;
    json_t *stacks = json_array();
    for (const struct table_row *place = NULL; (place = scan_next_child(table, function, place));) {
        json_t *callers = json_put(json_push(stacks, values_of(place)), "callers", json_array());
        for (const struct table_row *frame = NULL; (frame = scan_next_child(table, place, frame));)
            json_put(json_push(callers, values_of(frame)), "function", json_text(frame->label));
    }
    return stacks;
}

static json_t *tier_of(const struct tables *tables, const char *name)
{
    const struct table *leaks = scan_table(tables, SCAN_LEAKS), *tags = scan_table(tables, SCAN_LEAKS_TAGS);
    const struct table_row *tier = table_find_row(leaks, name);
    json_t *object = values_of(tier);
    if (!tier || !scan_table(tables, SCAN_PATHS))
        return object;
    json_t *functions = json_put(object, "functions", json_object());
    for (const struct table_row *row = NULL; (row = scan_next_child(leaks, tier, row));)
        json_put(json_put(functions, row->name, values_of(row)), "stacks", stacks_of(row));
    if (table_find_row(tags, name))
        json_put(object, "tags", children_of(tags, table_find_row(tags, name), NULL));
    return object;
}

static json_t *reachable_of(const struct tables *tables)
{
    json_t *object = values_of(table_find_row(scan_table(tables, SCAN_STEM), SCAN_REACHABLE));
    if (scan_table(tables, SCAN_PATHS))
        json_put(object, "functions", children_of(scan_table(tables, SCAN_PATHS), NULL, NULL));
    return object;
}

static json_t *unused_of(const struct table *table)
{
    static const struct {
        const char *key, *row;
    } parts[] = {{"releasable", "Releasable"}, {"pinned", "Pinned"}, {"headers", "Headers"}};
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        json_put(object, parts[i].key, json_integer_or_null(scan_value(table_find_row(table, parts[i].row), "bytes")));
    const struct table_row *pinned = table_find_row(table, "Pinned");
    json_put(object, "pinned_by", pinned ? children_of(table, pinned, NULL) : json_object());
    return object;
}

static json_t *in_unit(int64_t time, int64_t unit)
{
    return time == UNAVAILABLE ? json_null() : json_real((double)time / (double)unit);
}

json_t *json_scan(const struct tables *tables, int32_t pid)
{
    json_t *root = json_object();
    json_put(root, "format", json_integer(SCAN_FORMAT));
    json_put(root, "pid", json_integer(pid));
    json_put(root, "pause_ms", in_unit(scan_time(tables, "Pause"), MILLISECOND));
    json_put(root, "duration_ms", in_unit(scan_time(tables, "Duration"), MILLISECOND));
    const struct table_row *pause = table_find_row(scan_table(tables, SCAN_TIME), "Pause");
    if (pause && *pause->note)
        json_put(root, "why_no_copy", json_text(pause->note));
    if (table_find_row(scan_table(tables, SCAN_STEM), SCAN_OMITTED))
        json_put(root, "omits_earlier", json_true());
    json_put(root, "unreachable", tier_of(tables, SCAN_UNREACHABLE));
    json_put(root, "possibly_unreachable", tier_of(tables, SCAN_POSSIBLY));
    json_put(root, "reachable", reachable_of(tables));
    json_put(root, "holders", children_of(scan_table(tables, SCAN_HOLDERS), NULL, "holds"));
    json_put(root, "types", children_of(scan_table(tables, SCAN_TYPES), NULL, NULL));
    json_put(root, "unused", unused_of(scan_table(tables, SCAN_UNUSED)));
    return root;
}
