#include "scan/tables/scan_tables.h"

#include "base/xalloc.h"
#include "scan/tables/builder.h"
#include "snapshot/format.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CLASSES = 500, MOST_PATHS = 4000 };

static const char *function_of(const struct builder *builder, size_t origin)
{
    return origin_function(builder->names, builder->scan->origins[origin].origin);
}

/* Holders */

static const char *holder_name(const struct builder *builder, const struct holder *holder)
{
    return holder->name ? holder->name : function_of(builder, holder->origin);
}

static void add_holders(const struct builder *builder)
{
    enum { KIND = SCAN_COMMON_COLUMNS, MODULE };
    static const struct table_column columns[] = {
        SCAN_COLUMNS("RETAINED"), [KIND] = {"kind", "KIND", TABLE_TEXT, .importance = 3},
        [MODULE] = {"module", "MODULE", TABLE_TEXT, .importance = 1}};
    static const char *const kinds[] = {
        [HOLDER_GLOBAL] = "global", [HOLDER_STACK] = "stack",   [HOLDER_TLS] = "tls",     [HOLDER_MAPPING] = "mapping",
        [HOLDER_KERNEL] = "kernel", [HOLDER_SHARED] = "shared", [HOLDER_CLASS] = "class", [HOLDER_BLOCKS] = "blocks"};
    const struct scan *scan = builder->scan;
    struct table *table = ADD_TABLE(builder, .name = SCAN_HOLDERS, .title = "Holders", .row_title = "HOLDER",
                                    .description = "what each alone keeps alive", TABLE_COLUMNS(columns));
    struct sum_tree tree = {0};
    size_t *nodes = xalloc(scan->holder_count + 1, sizeof *nodes);
    for (size_t i = 0; i < scan->holder_count; i++) {
        const struct holder *holder = &scan->holders[i];
        nodes[i] = sum_tree_add(&tree, holder->parent < 0 ? SUM_TREE_TOP : nodes[holder->parent],
                                holder_name(builder, holder), &(struct sum_term){holder->retained, .item = i});
    }
    sum_tree_fill(&tree, table, MOST_ROWS);
    for (const struct sum_node *node = tree.nodes; node < tree.nodes + tree.count; node++) {
        const struct holder *holder = &scan->holders[node->largest];
        if (node->row)
            table_set_text(node->row, KIND, kinds[holder->kind]);
        if (node->row && holder->module)
            table_set_text(node->row, MODULE, holder->module);
    }
    sum_tree_free(&tree);
    free(nodes);
}

/* A run of one name, as along a list, is one step. */
static const char *path_text(const struct builder *builder, struct table *table, const struct origin_sum *sum)
{
    const char *text = "", *last = "";
    for (size_t i = 0; i < sum->path_length; i++) {
        const char *name = holder_name(builder, &sum->path[i]);
        if (strcmp(name, last) != 0)
            text = table_format(table, "%s%s%s", text, *text ? " > " : "", name);
        last = name;
    }
    return text;
}

static void add_paths(const struct builder *builder)
{
    enum { PATH = SCAN_COMMON_COLUMNS };
    static const struct table_column columns[] = {
        SCAN_COLUMNS("BYTES"), [PATH] = {"path", "PATH (A HINT)", TABLE_TEXT, .importance = 3}};
    struct table *table = ADD_TABLE(builder, .name = SCAN_PATHS, .title = "Paths", .row_title = "FUNCTION",
                                    .description = "from a root to each function's blocks", TABLE_COLUMNS(columns));
    table_say(table, "A path is a hint: it leads to one of the blocks, and there may be others.");
    struct sum_tree tree = {0};
    for (size_t i = 0; i < builder->scan->origin_count; i++) {
        const struct sum_term term = {builder->scan->origins[i].sums[REACH_HELD], .item = i};
        if (term.sum.blocks > 0)
            sum_tree_add(&tree, SUM_TREE_TOP, function_of(builder, i), &term);
    }
    sum_tree_fill(&tree, table, MOST_PATHS);
    for (const struct sum_node *node = tree.nodes; node < tree.nodes + tree.count; node++)
        if (node->row)
            table_set_text(node->row, PATH, path_text(builder, table, &builder->scan->origins[node->largest]));
    sum_tree_free(&tree);
}

/* Classes, and what is unused */

static int compare_classes(const void *left, const void *right)
{
    const struct class_sum *a = left, *b = right;
    return a->retained != b->retained ? (a->retained > b->retained ? -1 : 1) : strcmp(a->name, b->name);
}

static void add_types(const struct builder *builder)
{
    enum { RETAINED = SCAN_COMMON_COLUMNS, LOST };
    static const struct table_column columns[] = {
        SCAN_COLUMNS("OWN"), [RETAINED] = {"retained", "RETAINED", TABLE_BYTES, .importance = 6},
        [LOST] = {"unreachable", "UNREACHABLE", TABLE_BYTES, .importance = 1, .sums = true}};
    const struct scan *scan = builder->scan;
    struct table *table = ADD_TABLE(builder, .name = SCAN_TYPES, .title = "Types", .row_title = "CLASS",
                                    .description = "C++ objects, and what they keep alive",
                                    .order = TABLE_LARGEST_FIRST, TABLE_COLUMNS(columns));
    if (scan->class_count == 0) {
        table_say(table, "No block is an object of a C++ class with virtual functions.");
        return;
    }
    struct class_sum *classes = xcopy(scan->classes, scan->class_count * sizeof *classes);
    struct block_sum others = {0};
    qsort(classes, scan->class_count, sizeof *classes, compare_classes);
    for (size_t i = 0; i < scan->class_count; i++) {
        if (i >= MOST_CLASSES) {
            sum_add(&others, classes[i].own);
            continue;
        }
        struct table_row *row = sum_row_add(table, &(struct table_row){.name = classes[i].name}, classes[i].own);
        table_set_int(row, RETAINED, classes[i].retained);
        if (classes[i].lost.blocks > 0)
            table_set_int(row, LOST, classes[i].lost.bytes);
    }
    if (others.blocks > 0)
        sum_row_add(table, &(struct table_row){.name = SCAN_OTHERS, .severity = TABLE_FAINT}, others);
    free(classes);
}

static void add_unused(const struct builder *builder)
{
    static const struct table_column columns[] = {SCAN_COLUMNS("BYTES")};
    const struct scan *scan = builder->scan;
    struct table *table =
        ADD_TABLE(builder, .name = SCAN_UNUSED, .title = "Unused", .order = TABLE_AS_ADDED,
                  .description = "resident in the allocator, and in no block", TABLE_COLUMNS(columns));
    const struct {
        const char *name, *note;
        int64_t bytes;
    } parts[] = {{"Releasable", "by malloc_trim", scan->unused.releasable},
                 {"Pinned", "free, between blocks", scan->unused.pinned},
                 {"Headers", "each block's overhead", scan->unused.headers}};
    struct sum_tree tree = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        sum_tree_add(&tree, SUM_TREE_TOP, parts[i].name, &(struct sum_term){.sum = {parts[i].bytes, UNAVAILABLE}});
    for (size_t i = 0; origin_names_exist(builder->names) && i < scan->origin_count; i++)
        if (scan->origins[i].pinned > 0)
            sum_tree_add(&tree, 1, function_of(builder, i),
                         &(struct sum_term){.sum = {scan->origins[i].pinned, UNAVAILABLE}});
    sum_tree_fill(&tree, table, SIZE_MAX);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct table_row *row = tree.nodes[i].row;
        row->folded = false;
        row->note = parts[i].note;
        if (!scan->unused.is_known)
            table_set_int(row, SCAN_BYTES, UNAVAILABLE);
    }
    if (!scan->unused.is_known)
        table_say(table, "These are known only for glibc's allocator.");
    sum_tree_free(&tree);
}

static void add_time(const struct builder *builder)
{
    static const struct table_column columns[] = {{"value", "VALUE", TABLE_BY_ROW, .importance = 1}};
    const struct scan *scan = builder->scan;
    struct table *table =
        ADD_TABLE(builder, .name = SCAN_TIME, .title = "Scan's cost", .order = TABLE_FIXED, TABLE_COLUMNS(columns));
    table_set_int(TABLE_ADD_ROW(table, .name = "Time", .type = TABLE_MOMENT), 0, scan->moment);
    table_set_int(TABLE_ADD_ROW(table, .name = "Pause", .type = TABLE_TIME, .note = scan->why_no_copy), 0, scan->pause);
    table_set_int(TABLE_ADD_ROW(table, .name = "Duration", .type = TABLE_TIME), 0, scan->duration);
}

void scan_tables_add(struct tables *tables, const struct scan *scan, struct origin_names *names)
{
    const struct builder builder = {tables, scan, names,
                                    text_format("scanned at %.8s", format_time_of_day((double)scan->moment).text)};
    leak_tables_add(&builder);
    add_holders(&builder);
    if (origin_names_exist(names))
        add_paths(&builder);
    add_types(&builder);
    add_unused(&builder);
    add_time(&builder);
}
