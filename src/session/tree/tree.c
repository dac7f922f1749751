#include "session/tree/tree.h"

#include "base/mem.h"
#include "base/string_arena.h"
#include "session/code_rows.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A library opens by itself if it comes first, or holds one part in so many of its tag. */
enum { NOTABLE_ONE_IN = 10 };

struct node {
    const struct row *row;
    const char *label;
    bool is_code, idle;
    int64_t figures[VALUE_COUNT];
    bool matches, wanted;   /* the filter; wanted also if a row under it does */
    struct node **children; /* the tags, and after them the code */
    size_t child_count, code_count;
};

struct builder {
    struct tree *tree;
    const struct snapshot *snapshot;
    enum group_id group;
    const struct tree_options *options;
    bool failed;
};

bool tree_add_line(struct tree *tree, const struct line *line)
{
    if (!MEM_RESERVE(tree->lines, tree->capacity, tree->count + 1))
        return false;
    tree->lines[tree->count++] = *line;
    return true;
}

static void add_line(struct builder *builder, struct line line)
{
    line.group = builder->group;
    line.is_call = builder->options->calls;
    builder->failed |= !tree_add_line(builder->tree, &line);
}

struct line tree_blank_line(enum line_kind kind, const char *path)
{
    struct line line = {.kind = kind, .path = path, .label = path};
    for (enum row_value figure = 0; figure < VALUE_COUNT; figure++)
        line.figures[figure] = UNAVAILABLE;
    return line;
}

static struct line line_of(enum line_kind kind, const struct node *node)
{
    struct line line = tree_blank_line(kind, node->row->name);
    memcpy(line.figures, node->figures, sizeof line.figures);
    line.label = node->label;
    line.row = node->row;
    line.estimate = node->row->estimate;
    line.in_sum = node->row->kind != ROW_INFO;
    return line;
}

/* Unknown bytes make the sum unknown, while a row without blocks or address space merely adds none. Peaks came at
 * different times and have no sum. */
static struct line sum_line(enum line_kind kind, const char *path, struct node *const *nodes, size_t count)
{
    struct line sum = tree_blank_line(kind, path);
    for (size_t i = 0; i < count; i++) {
        sum.estimate |= nodes[i]->row->estimate;
        sum.in_sum = nodes[i]->row->kind != ROW_INFO;
        for (enum row_value figure = 0; figure < VALUE_COUNT; figure++) {
            const int64_t value = nodes[i]->figures[figure];
            const bool optional = figure != VALUE_BYTES && figure != VALUE_BYTES_CHANGE;
            if (i == 0 || (optional && sum.figures[figure] == UNAVAILABLE))
                sum.figures[figure] = value;
            else if (!optional || value != UNAVAILABLE)
                sum.figures[figure] = value_add(sum.figures[figure], value);
        }
    }
    sum.figures[VALUE_PEAK] = sum.figures[VALUE_BUDGET] = UNAVAILABLE;
    return sum;
}

static int by_name(const struct node *a, const struct node *b)
{
    const int order = strcasecmp(a->label, b->label);
    return order ? order : strcmp(a->row->name, b->row->name);
}

static int by_figure(const struct node *a, const struct node *b, enum row_value figure)
{
    return (a->figures[figure] < b->figures[figure]) - (a->figures[figure] > b->figures[figure]);
}

static int keeping_order(const void *left, const void *right, void *context)
{
    const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
    const struct tree_options *options = ((const struct builder *)context)->options;
    int order = b->wanted - a->wanted;
    if (!order && options->sort != VALUE_NONE)
        order = by_figure(a, b, options->sort);
    if (!order)
        order = by_figure(a, b, VALUE_BYTES);
    return order ? order : by_name(a, b);
}

static int showing_order(const void *left, const void *right, void *context)
{
    const struct tree_options *options = ((const struct builder *)context)->options;
    const int order = options->sort == VALUE_NONE ? by_name(*(struct node *const *)left, *(struct node *const *)right)
                                                  : keeping_order(left, right, context);
    return options->reverse ? -order : order;
}

/* What the user has chosen for a line, or else what is usual. A match of the filter must not hide in a fold. */
static enum fold fold_of(const struct builder *builder, const struct line *line, bool usually_open, bool hides_match)
{
    const enum fold chosen = folds_get(builder->options->folds, line);
    if (hides_match && *builder->options->filter)
        return FOLD_OPEN;
    if (chosen != FOLD_LEAF)
        return chosen;
    return usually_open && !builder->options->folds->closed ? FOLD_OPEN : FOLD_CLOSED;
}

/* Code that nobody asked for must not push the other rows off the screen. */
static size_t code_limit(const struct builder *builder, const struct line *parent)
{
    const struct tree_options *options = builder->options;
    const bool asked_for = folds_get(options->folds, parent) == FOLD_OPEN || *options->filter;
    return asked_for || options->auto_expand == 0 || options->auto_expand > options->max_per_level
               ? options->max_per_level
               : options->auto_expand;
}

/* What is left of a line's figures without those nodes. Returns whether that is anything. */
static bool rest_of(struct line *rest, const struct line *whole, struct node *const *nodes, size_t count)
{
    bool holds_something = false;
    *rest = sum_line(LINE_SELF, whole->path, nodes, count);
    rest->depth = whole->depth + 1;
    rest->estimate = whole->estimate;
    for (enum row_value figure = 0; figure < VALUE_COUNT; figure++) {
        rest->figures[figure] = value_subtract(whole->figures[figure], rest->figures[figure]);
        if (figure != VALUE_RATE)
            holds_something |= rest->figures[figure] != 0 && rest->figures[figure] != UNAVAILABLE;
    }
    if (rest->figures[VALUE_RATE] != UNAVAILABLE)
        rest->figures[VALUE_RATE] = value_max(rest->figures[VALUE_RATE], 0);
    if (rest->figures[VALUE_BYTES] == 0 && code_row_is_code(nodes[0]->row->name))
        rest->kind = LINE_GONE;
    return holds_something;
}

static void add_more(struct builder *builder, const char *path, struct node *const *nodes, size_t count, int depth)
{
    struct tree *tree = builder->tree;
    if (count == 0)
        return;
    struct line more = sum_line(LINE_MORE, path, nodes, count);
    more.depth = depth;
    more.hidden = count;
    more.first_hidden = tree->hidden_count;
    if (!MEM_RESERVE(tree->hidden, tree->hidden_capacity, tree->hidden_count + count)) {
        builder->failed = true;
        return;
    }
    for (size_t i = 0; i < count; i++)
        tree->hidden[tree->hidden_count++] = nodes[i]->row->name;
    add_line(builder, more);
}

static void add_row(struct builder *builder, const struct node *node, int depth, bool notable);

static bool is_notable(const struct line *parent, const struct node *node)
{
    return parent && node->figures[VALUE_BYTES] > parent->figures[VALUE_BYTES] / NOTABLE_ONE_IN;
}

/* Adds the rows that the filter and the limit keep, and returns their number. They end up first in `nodes`. */
/* NOLINTNEXTLINE(misc-no-recursion): names and stacks are short */
static size_t add_rows(struct builder *builder, const struct line *parent, struct node **nodes, size_t count,
                       size_t limit)
{
    size_t kept = 0;
    qsort_r(nodes, count, sizeof(struct node *), keeping_order, builder);
    while (kept < count && nodes[kept]->wanted && (limit == 0 || kept < limit))
        kept++;
    qsort_r(nodes, kept, sizeof(struct node *), showing_order, builder);
    for (size_t i = 0; i < kept; i++)
        add_row(builder, nodes[i], parent ? parent->depth + 1 : 0, i == 0 || is_notable(parent, nodes[i]));
    return kept;
}

/* Adds a line, and under it the code that holds its memory. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void add_with_code(struct builder *builder, struct line line, const struct node *node, bool usually_open)
{
    struct node **code = node->children + node->child_count - node->code_count;
    bool hides_match = false;
    for (size_t i = 0; i < node->code_count; i++)
        hides_match |= code[i]->wanted && !node->matches;
    line.group = builder->group;
    if (node->code_count > 0)
        line.fold = fold_of(builder, &line, usually_open, hides_match);
    add_line(builder, line);
    if (line.fold != FOLD_OPEN)
        return;

    struct line rest;
    const size_t kept = add_rows(builder, &line, code, node->code_count, code_limit(builder, &line));
    if (rest_of(&rest, &line, code, node->code_count))
        add_line(builder, rest);
    add_more(builder, line.path, code + kept, node->code_count - kept, line.depth + 1);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void add_row(struct builder *builder, const struct node *node, int depth, bool notable)
{
    const size_t tag_count = node->child_count - node->code_count;
    struct line line = line_of(LINE_ROW, node), self;
    line.group = builder->group;
    line.depth = depth;
    if (tag_count == 0) {
        const bool usually_open =
            node->is_code ? notable || builder->options->calls : strcmp(line.path, "Untagged") == 0;
        add_with_code(builder, line, node, usually_open);
        return;
    }
    line.fold = fold_of(builder, &line, true, true);
    add_line(builder, line);
    if (line.fold != FOLD_OPEN)
        return;
    const size_t kept = add_rows(builder, &line, node->children, tag_count, builder->options->max_per_level);
    if (rest_of(&self, &line, node->children, tag_count))
        add_with_code(builder, self, node, false);
    add_more(builder, line.path, node->children + kept, tag_count - kept, depth + 1);
}

static const char *label_of(const struct group *group, size_t i)
{
    const struct row *row = &group->rows[i];
    const char *separator = strrchr(row->name, *CODE_ROW_SEPARATOR);
    if (separator)
        return separator + 1;
    const size_t above = row->parent < i ? strlen(group->rows[row->parent].name) : SIZE_MAX;
    return above < strlen(row->name) ? row->name + above + 1 : row->name;
}

static void fill_node(const struct builder *builder, const struct group *group, size_t i, struct node *node)
{
    const struct tree_options *options = builder->options;
    const struct row *row = &group->rows[i];
    node->row = row;
    node->label = label_of(group, i);
    node->is_code = code_row_is_code(row->name);
    node->matches = strcasestr(options->calls ? node->label : row->name, options->filter) != NULL;
    node->wanted |= node->matches;
    baseline_compare(options->baseline, builder->group, row, node->figures);
    if (options->pace)
        node->figures[VALUE_RATE] = baseline_rate(options->pace, builder->snapshot, builder->group, row);
    if (options->result && options->result->count > 0)
        node->figures[VALUE_BUDGET] = budget_result_limit(options->result, builder->snapshot, builder->group, row);
}

/* Most code that has ever allocated holds nothing now. */
static bool is_idle_code(const struct node *node)
{
    for (enum row_value figure = 0; figure < VALUE_COUNT; figure++)
        if (node->figures[figure] != 0 && (node->figures[figure] != UNAVAILABLE || figure == VALUE_BYTES))
            return false;
    return node->is_code && node->child_count == 0;
}

/* Fills `nodes`, and gives each its share of `links`. The parts of the sum at the top come first there: returns their
 * number. Code is grafted on after all tags, so it comes last among a row's children. */
static size_t link_nodes(const struct builder *builder, const struct group *group, struct node *nodes,
                         struct node **links)
{
    size_t top_count = 0;
    for (size_t i = group->count; i-- > 0;) {
        const struct row *row = &group->rows[i];
        fill_node(builder, group, i, &nodes[i]);
        nodes[i].idle = is_idle_code(&nodes[i]);
        if (nodes[i].idle)
            continue;
        if (row->parent < i) {
            nodes[row->parent].wanted |= nodes[i].wanted;
            nodes[row->parent].child_count++;
            nodes[row->parent].code_count += nodes[i].is_code;
        } else if (row->kind == ROW_TAG || row->kind == ROW_RESIDENT) {
            links[top_count++] = &nodes[i];
        }
    }
    struct node **free_links = links + top_count;
    for (size_t i = 0; i < group->count; i++) {
        nodes[i].children = free_links;
        free_links += nodes[i].child_count;
        nodes[i].child_count = 0;
        if (group->rows[i].parent < i && !nodes[i].idle) {
            struct node *parent = &nodes[group->rows[i].parent];
            nodes[i].matches |= parent->matches;
            nodes[i].wanted |= parent->matches;
            parent->children[parent->child_count++] = &nodes[i];
        }
    }
    return top_count;
}

static bool matches_any(const struct node *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (nodes[i].matches && !nodes[i].idle)
            return true;
    return false;
}

/* In the order of the addition. */
static void add_totals(struct builder *builder, const struct node *nodes, size_t count)
{
    static const char *const names[] = {"TrackedTotal", "Untracked", "Total"};
    for (size_t name = 0; name < COUNT_OF(names); name++)
        for (size_t i = 0; i < count; i++)
            if (nodes[i].row->kind == ROW_TOTAL && strcmp(nodes[i].row->name, names[name]) == 0)
                add_line(builder, line_of(LINE_TOTAL, &nodes[i]));
}

static void add_information(struct builder *builder, const struct node *nodes, size_t count)
{
    bool divided = false;
    for (size_t i = 0; i < count; i++) {
        if (nodes[i].row->kind != ROW_INFO || nodes[i].row->parent < i || !nodes[i].wanted)
            continue;
        if (!divided)
            add_line(builder, tree_blank_line(LINE_DIVIDER, "in no sum"));
        divided = true;
        add_row(builder, &nodes[i], 0, true);
    }
}

static void add_losses(struct builder *builder, const struct snapshot *snapshot)
{
    if (snapshot->loss_count > 0)
        add_line(builder, tree_blank_line(LINE_DIVIDER, "losses, in events"));
    for (size_t i = 0; i < snapshot->loss_count; i++) {
        struct line line = tree_blank_line(LINE_LOSS, snapshot->losses[i].name);
        line.figures[VALUE_BYTES] = snapshot->losses[i].count;
        if (strcasestr(line.path, builder->options->filter))
            add_line(builder, line);
    }
}

bool tree_add_group(struct tree *tree, const struct snapshot *snapshot, enum group_id group,
                    const struct tree_options *options)
{
    const struct group rows = snapshot->groups[group];
    struct builder builder = {.tree = tree, .snapshot = snapshot, .group = group, .options = options};
    add_line(&builder, tree_blank_line(LINE_HEADING, ""));
    if (!rows.on) {
        add_line(&builder, tree_blank_line(LINE_SET_OFF, ""));
        return !builder.failed;
    }

    struct node *nodes = calloc(rows.count + 1, sizeof *nodes);
    struct node **links = calloc(rows.count + 1, sizeof(struct node *));
    if (nodes && links) {
        const size_t top_count = link_nodes(&builder, &rows, nodes, links);
        if (*options->filter && !matches_any(nodes, rows.count))
            add_line(&builder, tree_blank_line(LINE_DIVIDER, "nothing matches the filter"));
        const size_t kept = add_rows(&builder, NULL, links, top_count, options->max_per_level);
        add_more(&builder, "", links + kept, top_count - kept, 0);
        if (group >= GROUP_FIRST_SET && top_count > 0) {
            struct line total = sum_line(LINE_TOTAL, "Total", links, top_count);
            total.estimate &= options->calls; /* estimates only share out a set's exact total */
            add_line(&builder, total);
        }
        add_totals(&builder, nodes, rows.count);
        add_information(&builder, nodes, rows.count);
        if (group == GROUP_OVERHEAD)
            add_losses(&builder, snapshot);
    } else {
        builder.failed = true;
    }
    free(links);
    free(nodes);
    return !builder.failed;
}

void tree_clear(struct tree *tree)
{
    tree->count = tree->hidden_count = 0;
    string_arena_clear(tree->text);
}

void tree_free(struct tree *tree)
{
    mem_free(tree->lines);
    mem_free(tree->hidden);
    string_arena_free(tree->text);
    *tree = (struct tree){0};
}
