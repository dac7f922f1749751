/* The tables of the heap by whether a pointer leads to it. */
#include "base/mem.h"
#include "base/plural.h"
#include "scan/tables/builder.h"
#include "snapshot/format.h"

#include <string.h>

enum { MOST_STACKS = 100, MOST_FRAMES = 24 };

static const struct table_column plain_columns[] = {SCAN_COLUMNS("BYTES")};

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
        sum_add(&term.sum, sums[reach]);
    return term;
}

static struct block_sum total_of(const struct scan *scan, const struct tier *tier)
{
    struct block_sum total = {0};
    for (size_t i = 0; i < scan->origin_count; i++)
        sum_add(&total, term_of(scan, i, tier).sum);
    return total;
}

/* A stale pointer can hide a lost block, so no scan proves that there is no leak. */
static void say_verdict(struct table *table, const struct scan *scan)
{
    const struct block_sum sum = total_of(scan, &lost);
    if (sum.blocks > 0)
        table_say(table, "%s in %s block%s is unreachable: the program has lost it.",
                  format_bytes((double)sum.bytes, "").text, format_count(sum.blocks).text, plural(sum.blocks));
    else
        table_say(table, "No block was found unreachable, though a stale pointer can hide one.");
    if (scan->omits_earlier)
        table_say(table, "Blocks from before the tracking were not scanned, as this allocator has no list of them. "
                         "What they hold is under 'anonymous mappings'.");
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
    if (builder->scan->omits_earlier)
        table_set_int(TABLE_ADD_ROW(table, .name = SCAN_OMITTED), SCAN_BYTES, UNAVAILABLE);
    say_verdict(table, builder->scan);
}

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
    if (by_tag)
        return;
    const struct text place = place_name(builder, origin);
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

static bool lost_block_lacks_stack(const struct builder *builder)
{
    for (size_t i = 0; i < builder->scan->origin_count; i++) {
        const struct block_origin origin = builder->scan->origins[i].origin;
        if (origin.account != 0 && term_of(builder->scan, i, &lost).sum.blocks > 0 &&
            origin_stack(builder->names, origin) == 0)
            return true;
    }
    return false;
}

static void add_leaks(const struct builder *builder)
{
    struct table *table = ADD_TABLE(builder, .name = SCAN_LEAKS, .title = "Leaks", .row_title = "FUNCTION",
                                    .description = "blocks that no pointer leads to", TABLE_COLUMNS(leak_columns));
    say_verdict(table, builder->scan);
    if (!origin_names_exist(builder->names))
        table_say(table, "Functions and lines need the tracker: 'attach', and 'scan' again later.");
    else if (lost_block_lacks_stack(builder))
        table_say(table, "For the callers of every new block, give 'stacks *' and scan again later.");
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

void leak_tables_add(const struct builder *builder)
{
    add_totals(builder);
    add_leaks(builder);
    if (has_tags(builder))
        add_leaks_by_tag(builder);
}
