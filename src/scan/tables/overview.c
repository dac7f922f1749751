#include "scan/tables/overview.h"

#include "base/bounds.h"
#include "base/xalloc.h"
#include "scan/tables/scan_tables.h"
#include "snapshot/format.h"

#include <stdlib.h>
#include <string.h>

struct overview {
    struct table *table;
    const struct tables *from;
    const struct overview_options *options;
};

/* A window drops a row's note for the sake of a long name, but cuts the name to keep a column. */
static struct table_row *add_row(const struct overview *overview, struct table_row head)
{
    const char *note = head.note;
    head.note = NULL;
    struct table_row *row = table_add_row(overview->table, &head);
    if (note && *note)
        table_set_text(row, OVERVIEW_NOTE, note);
    return row;
}

/* `head` has the link and the note. */
static struct table_row *copy_row(const struct overview *overview, const struct table_row *from, struct table_row head)
{
    head.name = from->label;
    head.severity = from->severity;
    head.link = head.link ? head.link : head.parent->link;
    struct table_row *row = add_row(overview, head);
    for (size_t i = 0; i < SCAN_COMMON_COLUMNS && i < from->table->column_count; i++)
        if (table_cell_is_number(&from->cells[i]))
            (from->cells[i].state == TABLE_ESTIMATE ? table_estimate : table_set)(row, i, from->cells[i].value);
    return row;
}

static void add_rest(const struct overview *overview, const struct table_row *heading, const struct table_row *first)
{
    double bytes = 0, blocks = 0;
    size_t count = 0;
    for (const struct table_row *row = first; row; row = scan_next_child(first->table, first->parent, row), count++) {
        bytes += (double)bounded(scan_value(row, "bytes"));
        blocks += (double)bounded(scan_value(row, "blocks"));
    }
    if (count == 0)
        return;
    struct table_row *rest = TABLE_ADD_ROW(overview->table, .name = table_format(overview->table, "(%zu more)", count),
                                           .parent = heading, .link = heading->link, .severity = TABLE_FAINT);
    table_set(rest, SCAN_BYTES, bytes);
    table_set(rest, SCAN_BLOCKS, blocks);
}

/* NULL if none of its blocks has a stack. */
static const struct table_row *largest_stack(const struct table_row *function)
{
    const struct table_row *place = scan_next_child(function->table, function, NULL);
    while (place && !scan_next_child(function->table, place, NULL))
        place = scan_next_child(function->table, function, place);
    return place;
}

/* The first has the stack's share, unless that is all. */
static void add_callers(const struct overview *overview, const struct table_row *parent,
                        const struct table_row *function)
{
    const struct table_row *place = largest_stack(function), *frame = NULL;
    for (size_t i = 0; place && i < overview->options->callers && (frame = scan_next_child(place->table, place, frame));
         i++) {
        struct table_row *row =
            add_row(overview, (struct table_row){.name = table_format(overview->table, "from %s", frame->label),
                                                 .parent = parent,
                                                 .note = scan_text(frame, "line"),
                                                 .link = parent->link,
                                                 .severity = TABLE_FAINT});
        if (i == 0 && scan_value(place, "blocks") != scan_value(function, "blocks")) {
            table_set_int(row, SCAN_BYTES, scan_value(place, "bytes"));
            table_set_int(row, SCAN_BLOCKS, scan_value(place, "blocks"));
        }
    }
}

static void add_tier(const struct overview *overview, const char *name, size_t most)
{
    const struct table *leaks = scan_table(overview->from, SCAN_LEAKS);
    const struct table_row *tier = table_find_row(leaks, name);
    if (!tier || (strcmp(name, SCAN_POSSIBLY) == 0 && scan_value(tier, "blocks") <= 0))
        return;
    const struct table_row *heading = copy_row(overview, tier, (struct table_row){.link = "stat llmleaks"});
    const struct table_row *function = scan_next_child(leaks, tier, NULL);
    for (size_t i = 0; function && i < most; i++, function = scan_next_child(leaks, tier, function))
        add_callers(
            overview,
            copy_row(overview, function, (struct table_row){.parent = heading, .note = scan_text(function, "line")}),
            function);
    if (most > 0)
        add_rest(overview, heading, function);
}

static bool is_kind(const struct table_row *holder, const char *kind)
{
    return strcmp(scan_text(holder, "kind"), kind) == 0;
}

/* With the function or class of the most that it holds, where that has a name. Any root but a global has its kind in
 * its name. */
static const char *describe_holder(const struct overview *overview, const struct table_row *holder)
{
    if (holder->parent)
        return "shared";
    const struct table_row *largest = scan_next_child(holder->table, holder, NULL);
    const bool is_global = is_kind(holder, "global");
    if (!largest || *largest->label == '(')
        return is_global ? "global" : "";
    const char *verb = is_kind(largest, "blocks") ? "from" : is_kind(largest, "class") ? "holds" : "near";
    return table_format(overview->table, "%s%s %s", is_global ? "global, " : "", verb, largest->label);
}

/* A holder as the subject of a sentence. A root may stand under the shared blocks, for those that lie nearest to it. */
static const char *subject_of(const struct overview *overview, const struct table_row *holder)
{
    if (is_kind(holder, "shared"))
        return "What several roots share";
    if (holder->parent && !is_kind(holder, "class") && !is_kind(holder, "blocks"))
        return table_format(overview->table, "What is shared near %s", holder->label);
    if (is_kind(holder, "mapping"))
        return table_format(overview->table, "Memory in %s", holder->label);
    return holder->label;
}

static void add_holders(const struct overview *overview)
{
    const struct table_row *total = table_find_row(scan_table(overview->from, SCAN_STEM), SCAN_REACHABLE);
    const struct table *holders = scan_table(overview->from, SCAN_HOLDERS);
    if (!total)
        return;
    const struct table_row *heading =
        copy_row(overview, total, (struct table_row){.link = "stat llmholders", .note = "by sole holder"});
    const struct table_row *holder = scan_next_child(holders, NULL, NULL);
    for (size_t i = 0; holder && i < overview->options->rows; i++, holder = scan_next_child(holders, NULL, holder))
        copy_row(overview, holder, (struct table_row){.parent = heading, .note = describe_holder(overview, holder)});
    add_rest(overview, heading, holder);
}

static void add_types(const struct overview *overview)
{
    const struct table *types = scan_table(overview->from, SCAN_TYPES);
    if (!types || types->row_count == 0)
        return;
    const struct table_row *heading = add_row(
        overview, (struct table_row){.name = "Classes", .link = "stat llmtypes", .note = "with what they hold"});
    for (size_t i = 0; i < types->row_count && i < overview->options->rows; i++) {
        const struct table_row *class = types->rows[i];
        if (scan_value(class, "retained") == UNAVAILABLE)
            continue;
        struct table_row *row =
            TABLE_ADD_ROW(overview->table, .name = class->label, .parent = heading, .link = heading->link);
        table_set_int(row, SCAN_BYTES, scan_value(class, "retained"));
        table_set_int(row, SCAN_BLOCKS, scan_value(class, "blocks"));
    }
}

static void add_unused(const struct overview *overview)
{
    const struct table *unused = scan_table(overview->from, SCAN_UNUSED);
    const struct table_row *part = scan_next_child(unused, NULL, NULL);
    if (scan_value(part, "bytes") == UNAVAILABLE)
        return;
    struct table_row *heading = TABLE_ADD_ROW(overview->table, .name = "Unused", .link = "stat llmunused");
    double bytes = 0;
    for (; part; part = scan_next_child(unused, NULL, part)) {
        const struct table_row *largest = scan_next_child(unused, part, NULL);
        const char *note = largest ? table_format(overview->table, "most by %s", largest->label) : part->note;
        copy_row(overview, part, (struct table_row){.parent = heading, .note = note});
        bytes += (double)bounded(scan_value(part, "bytes"));
    }
    table_set(heading, SCAN_BYTES, bytes);
}

/* What has grown */

struct grown_list {
    const struct table_row **rows;
    size_t count, capacity;
};

static int compare_changes(const void *left, const void *right)
{
    const struct table_row *const *a = left, *const *b = right;
    const int64_t first = scan_value(*a, "change"), second = scan_value(*b, "change");
    return first != second ? (first > second ? -1 : 1) : strcmp((*a)->path, (*b)->path);
}

/* What several roots share has no holder to name, so its parts stand for it. */
static bool stands_for_a_holder(const struct table_row *row)
{
    const bool is_shared = is_kind(row->parent ? row->parent : row, "shared");
    if (!is_shared)
        return !row->parent;
    const struct table_row *largest = row->parent ? row : scan_next_child(row->table, row, NULL);
    return row->parent ? *row->label != '(' : !largest || *largest->label == '(';
}

static void gather_grown(struct grown_list *list, const struct table *table)
{
    for (size_t i = 0; table && i < table->row_count; i++) {
        if (scan_value(table->rows[i], "change") > 0 && stands_for_a_holder(table->rows[i])) {
            XRESERVE(list->rows, list->capacity, list->count + 1);
            list->rows[list->count++] = table->rows[i];
        }
    }
}

static void add_grown(const struct overview *overview)
{
    const int64_t since = scan_time(overview->from, "Since"), now = scan_time(overview->from, "Time");
    const struct table *types = scan_table(overview->from, SCAN_TYPES);
    if (since == UNAVAILABLE || now == UNAVAILABLE)
        return;
    struct grown_list list = {0};
    gather_grown(&list, scan_table(overview->from, SCAN_HOLDERS));
    gather_grown(&list, types);
    const struct value_text time = format_duration(now - since);
    if (list.count == 0) {
        table_say(overview->table, "No holder or class has grown in the %s since the scan before.", time.text);
        return;
    }
    qsort(list.rows, list.count, sizeof(const struct table_row *), compare_changes);
    table_say(overview->table, "%s has grown most, by %s in %s.", subject_of(overview, list.rows[0]),
              format_bytes((double)scan_value(list.rows[0], "change"), "").text, time.text);
    const struct table_row *heading = TABLE_ADD_ROW(overview->table, .name = "Grown", .link = "stat llmholders");
    for (size_t i = 0; i < list.count && i < overview->options->rows; i++) {
        const bool is_class = list.rows[i]->table == types;
        copy_row(overview, list.rows[i],
                 (struct table_row){.parent = heading,
                                    .link = is_class ? "stat llmtypes" : NULL,
                                    .note = is_class ? "its objects" : describe_holder(overview, list.rows[i])});
    }
    mem_free(list.rows);
}

static void say_largest_holder(const struct overview *overview)
{
    const struct table *holders = scan_table(overview->from, SCAN_HOLDERS);
    const struct table_row *largest = scan_next_child(holders, NULL, NULL);
    const int64_t all = scan_value(table_find_row(scan_table(overview->from, SCAN_STEM), SCAN_REACHABLE), "bytes");
    if (!largest || all <= 0)
        return;
    const double bytes = (double)bounded(scan_value(largest, "bytes"));
    const bool is_shared = is_kind(largest, "shared");
    table_say(overview->table, "%s %s the most: %s, or %s of what is reachable.",
              is_shared ? "Several roots" : subject_of(overview, largest), is_shared ? "share" : "holds",
              format_bytes(bytes, "").text, format_percent(bytes / (double)all).text);
}

struct table *scan_overview_add(struct tables *to, const struct tables *from, const struct overview_options *options)
{
    static const struct table_column columns[] = {
        SCAN_COLUMNS("BYTES"), [OVERVIEW_NOTE] = {"note", "", TABLE_TEXT, .importance = 3}};
    const struct table *totals = scan_table(from, SCAN_STEM);
    if (!totals)
        return NULL;
    const struct overview overview = {TABLE_ADD(to, .name = "overview", .title = "Scan", .order = TABLE_FIXED,
                                                .window = totals->window, TABLE_COLUMNS(columns)),
                                      from, options};
    table_say(overview.table, "%s", totals->caption);
    add_tier(&overview, SCAN_UNREACHABLE, options->rows);
    add_tier(&overview, SCAN_POSSIBLY, options->leaks_only ? 0 : options->rows / 4);
    if (options->leaks_only)
        return overview.table;
    if (scan_time(from, "Since") == UNAVAILABLE)
        say_largest_holder(&overview);
    add_grown(&overview);
    add_holders(&overview);
    add_types(&overview);
    add_unused(&overview);
    return overview.table;
}
