#include "scan/tables/scan_tables.h"

#include "base/plural.h"
#include "base/xalloc.h"
#include "scan/tables/origin_names.h"
#include "scan/tables/sum_tree.h"
#include "snapshot/format.h"

#include <stdlib.h>
#include <string.h>

/* Every snapshot carries the tables, so they keep to the largest rows. */
enum { MOST_ROWS = 1500, MOST_CLASSES = 500, MOST_PATHS = 4000, MOST_STACKS = 100, MOST_FRAMES = 24 };

#define NEEDS_TRACKER "Functions and lines need the tracker: attach it, and scan again later."

struct builder {
    struct tables *tables;
    const struct scan *scan;
    struct origin_names *names;
    struct text when;
};

static const struct table_column plain_columns[] = {SCAN_COLUMNS("BYTES")};

static struct table *add_table(const struct builder *builder, struct table head)
{
    head.window.scope = builder->when.text;
    return tables_add(builder->tables, &head);
}
#define ADD_TABLE(builder, ...) add_table(builder, (struct table){__VA_ARGS__})

static const char *function_of(const struct builder *builder, size_t origin)
{
    return origin_function(builder->names, builder->scan->origins[origin].origin);
}

static void add_sum(struct block_sum *sum, struct block_sum term)
{
    sum->bytes += term.bytes;
    sum->blocks += term.blocks;
}

/* The tiers */

static const struct tier {
    const char *name, *label;
    enum reach first, last;
    enum table_severity severity;
} lost = {SCAN_UNREACHABLE, "Unreachable", REACH_LOST_INDIRECTLY, REACH_LOST, TABLE_BAD},
  doubtful = {SCAN_POSSIBLY, "Possibly unreachable", REACH_POSSIBLY_LOST, REACH_POSSIBLY_LOST, TABLE_PLAIN},
  held = {SCAN_REACHABLE, "Reachable", REACH_HELD, REACH_HELD, TABLE_PLAIN};

/* Its `second` is what only lost blocks point to. */
static struct sum_term term_of(const struct scan *scan, size_t origin, const struct tier *tier)
{
    const struct block_sum *sums = scan->origins[origin].sums;
    struct sum_term term = {.item = origin, .second = tier == &lost ? sums[REACH_LOST_INDIRECTLY].bytes : 0};
    for (enum reach reach = tier->first; reach <= tier->last; reach++)
        add_sum(&term.sum, sums[reach]);
    return term;
}

static struct block_sum total_of(const struct scan *scan, const struct tier *tier)
{
    struct block_sum total = {0};
    for (size_t i = 0; i < scan->origin_count; i++)
        add_sum(&total, term_of(scan, i, tier).sum);
    return total;
}

/* A stale pointer can hide a lost block, so no scan proves that there is no leak. */
static void say_verdict(struct table *table, struct block_sum sum)
{
    if (sum.blocks > 0)
        table_say(table, "%s in %s block%s is unreachable: the program has lost it.",
                  format_bytes((double)sum.bytes, "").text, format_count(sum.blocks).text, plural(sum.blocks));
    else
        table_say(table, "No block was found unreachable, though a stale pointer can hide one.");
}

static void add_totals(const struct builder *builder)
{
    static const struct tier *const tiers[] = {&lost, &doubtful, &held};
    struct table *table =
        ADD_TABLE(builder, .name = SCAN_STEM, .title = "Scan", .order = TABLE_FIXED,
                  .description = "the heap, by whether a pointer leads to it", TABLE_COLUMNS(plain_columns));
    for (size_t i = 0; i < COUNT_OF(tiers); i++)
        sum_row_add(table, &(struct table_row){.name = tiers[i]->name, .label = tiers[i]->label},
                    total_of(builder->scan, tiers[i]));
    say_verdict(table, total_of(builder->scan, &lost));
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

/* Leaks */

enum { LEAK_INDIRECT = SCAN_COMMON_COLUMNS, LEAK_LINE };

static const struct table_column leak_columns[] = {
    SCAN_COLUMNS("BYTES"),
    [LEAK_INDIRECT] = {"indirect", "INDIRECT", TABLE_BYTES, .importance = 1, .sums = true},
    [LEAK_LINE] = {"line", "LINE", TABLE_TEXT, .importance = 3},
};

/* A place is a line with its stack, if it has one. Its name stays the same from scan to scan. */
static struct text place_name(const struct builder *builder, struct block_origin origin)
{
    struct origin_frame frame;
    const uint32_t stack = origin_stack(builder->names, origin);
    if (origin_frames(builder->names, origin, &frame, 1) == 0)
        return (struct text){""};
    struct text name = text_format("%s", *frame.line ? frame.line : "(no line)");
    if (stack != 0)
        text_append(&name, " stack %u", stack);
    return name;
}

/* Adds the origin's function and place under a tier, or with `by_tag` its tag. */
static void add_leak(const struct builder *builder, struct sum_tree *tree, size_t tier, const struct sum_term *term,
                     bool by_tag)
{
    const struct block_origin origin = builder->scan->origins[term->item].origin;
    const size_t node = sum_tree_add(tree, tier, (by_tag ? origin_tag : origin_function)(builder->names, origin), term);
    const struct text place = by_tag ? (struct text){""} : place_name(builder, origin);
    if (*place.text)
        sum_tree_add(tree, node, place.text, term);
}

static void sum_tier(const struct builder *builder, struct sum_tree *tree, const struct tier *tier, bool by_tag)
{
    for (size_t i = 0; i < builder->scan->origin_count; i++) {
        const struct sum_term term = term_of(builder->scan, i, tier);
        const size_t top = sum_tree_add(tree, SUM_TREE_TOP, tier->name, &term);
        if (term.sum.blocks > 0 && origin_names_exist(builder->names))
            add_leak(builder, tree, top, &term, by_tag);
    }
}

/* Each tier gets rows of its own, so that many doubtful blocks push out no lost one. */
static void fill_tier(const struct builder *builder, struct table *table, struct sum_tree *tree,
                      const struct tier *tier, bool by_tag)
{
    sum_tree_add(tree, SUM_TREE_TOP, tier->name, &(struct sum_term){0});
    sum_tier(builder, tree, tier, by_tag);
    sum_tree_fill(tree, table, MOST_ROWS);
    struct table_row *top = tree->nodes[0].row;
    top->label = tier->label;
    top->folded = false;
    top->severity = tree->nodes[0].sum.blocks > 0 ? tier->severity : TABLE_PLAIN;
}

static void add_lines_and_stacks(const struct builder *builder, const struct sum_tree *tree, struct table *table,
                                 size_t first_row)
{
    for (const struct sum_node *node = tree->nodes + 1; node < tree->nodes + tree->count; node++) {
        if (!node->row)
            continue;
        const struct block_origin origin = builder->scan->origins[node->largest].origin;
        const bool lists_stack = node->parent != 0 && origin_stack(builder->names, origin) != 0 &&
                                 node->row->index - first_row < 2 * MOST_STACKS;
        struct origin_frame frames[MOST_FRAMES];
        const size_t count = origin_frames(builder->names, origin, frames, lists_stack ? MOST_FRAMES : 1);
        if (count > 0)
            table_set_text(node->row, LEAK_LINE, frames[0].line);
        if (node->parent != 0)
            node->row->label = count > 1 ? table_format(table, "from %s", frames[1].function) : "(no stack)";
        for (size_t i = 1; i < count; i++)
            table_set_text(
                TABLE_ADD_ROW(table, .name = frames[i].function, .parent = node->row, .severity = TABLE_FAINT),
                LEAK_LINE, frames[i].line);
    }
}

static void add_leak_tier(const struct builder *builder, struct table *table, const struct tier *tier)
{
    struct sum_tree tree = {0};
    const size_t first_row = table->row_count;
    fill_tier(builder, table, &tree, tier, false);
    for (size_t i = 0; tier == &lost && i < tree.count; i++)
        if (tree.nodes[i].row)
            table_set_int(tree.nodes[i].row, LEAK_INDIRECT, tree.nodes[i].second);
    add_lines_and_stacks(builder, &tree, table, first_row);
    sum_tree_free(&tree);
}

static void add_leaks(const struct builder *builder)
{
    struct table *table = ADD_TABLE(builder, .name = SCAN_LEAKS, .title = "Leaks", .row_title = "FUNCTION",
                                    .description = "blocks that no pointer leads to", TABLE_COLUMNS(leak_columns));
    say_verdict(table, total_of(builder->scan, &lost));
    if (!origin_names_exist(builder->names))
        table_say(table, NEEDS_TRACKER);
    add_leak_tier(builder, table, &lost);
    add_leak_tier(builder, table, &doubtful);
}

static bool has_tags(const struct builder *builder)
{
    for (size_t i = 0; i < builder->scan->origin_count; i++) {
        const struct origin_sum *sum = &builder->scan->origins[i];
        const char *tag = origin_tag(builder->names, sum->origin);
        if (*tag != '(' && strcmp(tag, builtin_row_name(BUILTIN_UNTAGGED)) != 0)
            return true;
    }
    return false;
}

static void add_leaks_by_tag(const struct builder *builder)
{
    static const struct tier *const tiers[] = {&lost, &doubtful};
    struct table *table = ADD_TABLE(builder, .name = SCAN_LEAKS_TAGS, .title = "Leaks by tag", .row_title = "TAG",
                                    TABLE_COLUMNS(plain_columns));
    for (size_t i = 0; i < COUNT_OF(tiers); i++) {
        struct sum_tree tree = {0};
        fill_tier(builder, table, &tree, tiers[i], true);
        sum_tree_free(&tree);
    }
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
        [HOLDER_GLOBAL] = "global", [HOLDER_STACK] = "stack", [HOLDER_TLS] = "tls",      [HOLDER_MAPPING] = "mapping",
        [HOLDER_SHARED] = "shared", [HOLDER_CLASS] = "class", [HOLDER_BLOCKS] = "blocks"};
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
        const struct sum_term term = term_of(builder->scan, i, &held);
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
    enum { RETAINED = SCAN_COMMON_COLUMNS };
    static const struct table_column columns[] = {
        SCAN_COLUMNS("OWN"), [RETAINED] = {"retained", "RETAINED", TABLE_BYTES, .importance = 6}};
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
        if (i < MOST_CLASSES)
            table_set_int(sum_row_add(table, &(struct table_row){.name = classes[i].name}, classes[i].own), RETAINED,
                          classes[i].retained);
        else
            add_sum(&others, classes[i].own);
    }
    if (others.blocks > 0)
        sum_row_add(table, &(struct table_row){.name = SCAN_OTHERS, .severity = TABLE_FAINT}, others);
    free(classes);
}

static void add_unused(const struct builder *builder)
{
    const struct scan *scan = builder->scan;
    struct table *table =
        ADD_TABLE(builder, .name = SCAN_UNUSED, .title = "Unused", .order = TABLE_AS_ADDED,
                  .description = "resident in the allocator, and in no block", TABLE_COLUMNS(plain_columns));
    const struct {
        const char *name, *note;
        int64_t bytes;
    } parts[] = {{"Releasable", "malloc_trim would release it", scan->unused.releasable},
                 {"Pinned", "free, on pages that hold blocks", scan->unused.pinned},
                 {"Headers", "the allocator's cost of each block", scan->unused.headers}};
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

void scan_tables_add(struct tables *tables, const struct scan *scan, struct origin_names *names)
{
    const struct builder builder = {tables, scan, names,
                                    text_format("scanned at %.8s", format_time_of_day((double)scan->moment).text)};
    add_totals(&builder);
    add_leaks(&builder);
    if (has_tags(&builder))
        add_leaks_by_tag(&builder);
    add_holders(&builder);
    if (origin_names_exist(names))
        add_paths(&builder);
    add_types(&builder);
    add_unused(&builder);
    add_time(&builder);
}
