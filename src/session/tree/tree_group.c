/* The tree's adapter for a group of memory rows. */
#include "base/xalloc.h"
#include "session/call_tree.h"
#include "session/code_rows.h"
#include "session/tree/tree_builder.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A library opens by itself if it comes first, or holds one part in so many of its tag. */
enum { NOTABLE_ONE_IN = 10 };

/* In a window, so does a measured row that holds this much and one part in so many of Total, since its name tells
 * little. */
enum { LEAST_LEADING = 4 << 20, LEADING_ONE_IN = 4 };

/* Resident bytes are shown once some row's are this far from its bytes, and as far as one part in so many of the heap.
 */
enum { LEAST_RESIDENT_GAP = 1 << 20, RESIDENT_GAP_ONE_IN = 100 };

struct group_node {
    struct node node; /* its children are tags */
    struct node code; /* its children are libraries or functions, which go under (self) if there are tags too */
    const struct row *row;
    const char *label;
    bool is_code, resident_is_estimate;
    int64_t values[VALUE_COUNT];
};

struct group_builder {
    struct tree_builder base;
    const struct snapshot *snapshot;
    enum group_id group;
    bool shows_resident;
};

static const struct group_node *group_node(const struct node *node)
{
    return (const struct group_node *)node;
}

static struct line new_line(const struct tree_builder *builder, enum line_kind kind, const char *path)
{
    struct line line = tree_blank_line(kind, path);
    line.group = ((const struct group_builder *)builder)->group;
    line.is_call = builder->options->calls != NULL;
    return line;
}

static void add_text_line(struct tree_builder *builder, enum line_kind kind, const char *text)
{
    const struct line line = new_line(builder, kind, text);
    tree_add_line(builder->tree, &line);
}

static struct line row_line(const struct tree_builder *builder, enum line_kind kind, const struct group_node *node)
{
    struct line line = new_line(builder, kind, node->row->name);
    memcpy(line.values, node->values, sizeof line.values);
    line.label = node->label;
    line.row = node->row;
    line.location = line.is_call ? call_tree_location(builder->options->calls, node->row) : NULL;
    line.estimate = node->row->estimate;
    line.resident_is_estimate = node->resident_is_estimate;
    line.in_sum = node->row->kind != ROW_INFO;
    return line;
}

/* Unknown bytes make the sum unknown, while a row without blocks or address space merely adds none. Peaks came at
 * different times and have no sum. */
static void add_to_sum(struct line *sum, const struct group_node *node, bool is_first)
{
    sum->estimate |= node->row->estimate;
    sum->resident_is_estimate |= node->resident_is_estimate;
    sum->in_sum = node->row->kind != ROW_INFO;
    for (enum row_value value = 0; value < VALUE_COUNT; value++) {
        const bool optional = value != VALUE_BYTES && value != VALUE_BYTES_CHANGE;
        if (is_first || (optional && sum->values[value] == UNAVAILABLE))
            sum->values[value] = node->values[value];
        else if (!optional || node->values[value] != UNAVAILABLE)
            sum->values[value] = value_add(sum->values[value], node->values[value]);
    }
    sum->values[VALUE_PEAK] = sum->values[VALUE_BUDGET] = UNAVAILABLE;
}

static void add_children_to_sum(struct line *sum, const struct node *parent)
{
    for (const struct node *child = parent->children; child; child = child->next)
        add_to_sum(sum, group_node(child), child == parent->children);
}

static struct line sum_hidden(struct tree_builder *builder, const struct line *parent, struct node *const *nodes,
                              size_t count)
{
    struct tree *tree = builder->tree;
    struct line more = new_line(builder, LINE_MORE, parent->path);
    more.first_hidden = tree->hidden_count;
    XRESERVE(tree->hidden, tree->hidden_capacity, tree->hidden_count + count);
    for (size_t i = 0; i < count; i++) {
        add_to_sum(&more, group_node(nodes[i]), i == 0);
        tree->hidden[tree->hidden_count++] = group_node(nodes[i])->row->name;
    }
    return more;
}

static int compare_names(const struct tree_builder *builder, const struct node *a, const struct node *b)
{
    (void)builder;
    const int order = strcasecmp(group_node(a)->label, group_node(b)->label);
    return order ? order : strcmp(group_node(a)->row->name, group_node(b)->row->name);
}

static int compare_values(const struct tree_builder *builder, const struct node *a, const struct node *b)
{
    const int64_t *left = group_node(a)->values, *right = group_node(b)->values;
    enum row_value value = builder->options->sort;
    if (value == VALUE_CALL_RATE && left[value] == right[value])
        value = VALUE_CALLS;
    if (value == VALUE_NONE || left[value] == right[value])
        value = left[VALUE_RESIDENT] != right[VALUE_RESIDENT] ? VALUE_RESIDENT : VALUE_BYTES;
    if (left[value] == right[value])
        return compare_names(builder, a, b);
    return left[value] > right[value] ? -1 : 1;
}

/* Nearly all code has made calls, so those earn a line only when they order the rows. */
static bool earns_line(const struct tree_options *options, enum row_value value)
{
    return value == VALUE_CALLS ? tree_is_calls(options->sort) : value != VALUE_CALL_RATE;
}

/* The line for what the children leave of a branch's values. Returns whether that is anything. */
static bool find_rest(const struct tree_builder *builder, const struct branch *branch, struct line *rest)
{
    const struct line *whole = &branch->line;
    bool holds_something = false;
    *rest = new_line(builder, LINE_SELF, whole->path);
    add_children_to_sum(rest, branch->node);
    rest->depth = whole->depth + 1;
    rest->estimate = whole->estimate;
    rest->resident_is_estimate = whole->resident_is_estimate;
    for (enum row_value value = 0; value < VALUE_COUNT; value++) {
        rest->values[value] = value_subtract(whole->values[value], rest->values[value]);
        if (value != VALUE_RATE && earns_line(builder->options, value))
            holds_something |= rest->values[value] != 0 && rest->values[value] != UNAVAILABLE;
    }
    if (rest->values[VALUE_RATE] != UNAVAILABLE)
        rest->values[VALUE_RATE] = larger(rest->values[VALUE_RATE], 0);
    if (rest->values[VALUE_CALL_RATE] != UNAVAILABLE)
        rest->values[VALUE_CALL_RATE] = larger(rest->values[VALUE_CALL_RATE], 0);
    return holds_something;
}

static void add_rest_of_code(struct tree_builder *builder, const struct branch *branch)
{
    struct line rest;
    if (!find_rest(builder, branch, &rest))
        return;
    if (rest.values[VALUE_BYTES] == 0)
        rest.kind = LINE_GONE;
    tree_add_line(builder->tree, &rest);
}

/* Code that nobody asked for must not push the other rows off the screen. */
static size_t code_limit(const struct tree_options *options, const struct line *parent)
{
    const bool asked_for = folds_get(options->folds, parent) != FOLD_LEAF || *options->filter;
    return asked_for || options->auto_expand == 0 || options->auto_expand > options->max_per_level
               ? options->max_per_level
               : options->auto_expand;
}

/* Adds a line, and under it the code that holds the node's memory. */
static void add_with_code(struct tree_builder *builder, const struct line *line, const struct group_node *node,
                          bool usually_open)
{
    struct node code = node->code;
    code.matches = node->node.matches;
    tree_add_branch(builder, &(struct branch){.line = *line,
                                              .node = &code,
                                              .limit = code.children ? code_limit(builder->options, line) : 0,
                                              .usually_open = usually_open,
                                              .add_rest = add_rest_of_code});
}

static void add_self(struct tree_builder *builder, const struct branch *branch)
{
    struct line self;
    if (find_rest(builder, branch, &self))
        add_with_code(builder, &self, group_node(branch->node), false);
}

static bool is_leading(const struct tree_builder *base, const struct group_node *node)
{
    const struct group_builder *builder = (const struct group_builder *)base;
    const bool name_says_all = node->row->builtin == BUILTIN_FMALLOC_UNUSED &&
                               !snapshot_builtin(builder->snapshot, GROUP_DEFAULT, BUILTIN_UNUSED_OWN_MALLOC);
    return base->options->auto_expand > 0 && !name_says_all && tree_size(node->values) > LEAST_LEADING &&
           tree_size(node->values) >
               snapshot_builtin_bytes(builder->snapshot, builder->group, BUILTIN_TOTAL) / LEADING_ONE_IN;
}

static void add_row(struct tree_builder *builder, const struct line *parent, struct node *base, bool is_first)
{
    const struct group_node *node = group_node(base);
    struct line line = row_line(builder, LINE_ROW, node);
    line.depth = parent->depth + 1;
    if (base->children && node->row->kind == ROW_RESIDENT) {
        tree_add_branch(builder, &(struct branch){.line = line,
                                                  .node = base,
                                                  .limit = code_limit(builder->options, &line),
                                                  .usually_open = is_leading(builder, node),
                                                  .add_rest = add_self});
    } else if (base->children) {
        tree_add_branch(builder, &(struct branch){.line = line,
                                                  .node = base,
                                                  .limit = builder->options->max_per_level,
                                                  .usually_open = true,
                                                  .opens_for_any_filter = true,
                                                  .add_rest = add_self});
    } else if (node->is_code || node->row->kind == ROW_PART) {
        const bool notable = is_first || tree_size(node->values) > tree_size(parent->values) / NOTABLE_ONE_IN;
        add_with_code(builder, &line, node, notable || builder->options->calls);
    } else {
        add_with_code(builder, &line, node, node->row->builtin == BUILTIN_UNTAGGED);
    }
}

static const struct row_ops group_ops = {compare_values, compare_names, add_row, sum_hidden};

static const char *label_of(const struct group *group, size_t i)
{
    const struct row *row = &group->rows[i];
    const char *separator = strrchr(row->name, *CODE_ROW_SEPARATOR);
    if (separator)
        return separator + 1;
    const size_t above = row->parent < i ? strlen(group->rows[row->parent].name) : SIZE_MAX;
    return above < strlen(row->name) ? row->name + above + 1 : row->name;
}

/* The bytes of a measured row or a mapping are resident ones already. */
static int64_t resident_of(const struct row *row)
{
    return row->resident == UNAVAILABLE && row->kind != ROW_INFO ? row->bytes : row->resident;
}

static bool resident_differs(const struct snapshot *snapshot, const struct group *group)
{
    const int64_t heap = snapshot_builtin_bytes(snapshot, GROUP_DEFAULT, BUILTIN_HEAP);
    const int64_t least = larger(LEAST_RESIDENT_GAP, heap / RESIDENT_GAP_ONE_IN);
    for (size_t i = 0; i < group->count; i++)
        if (value_subtract(group->rows[i].bytes, group->rows[i].resident) >= least)
            return true;
    return false;
}

static void fill_node(const struct group_builder *builder, const struct group *group, size_t i, struct group_node *node)
{
    const struct tree_options *options = builder->base.options;
    const struct row *row = &group->rows[i];
    const bool is_flat = builder->group >= GROUP_FIRST_SET && !options->calls;
    node->row = row;
    node->resident_is_estimate = builder->snapshot->resident_error > 0 && row->resident != UNAVAILABLE;
    node->label = is_flat ? row->name : label_of(group, i);
    node->is_code = !is_flat && code_row_is_code(row->name);
    node->node.matches = !*options->filter || strcasestr(options->calls ? node->label : row->name, options->filter);
    node->node.wanted |= node->node.matches || node->code.wanted;
    baseline_compare(options->baseline, builder->group, row, i, node->values);
    if (options->pace)
        baseline_rates(options->pace, builder->snapshot, builder->group, row, node->values);
    if (builder->snapshot->has_allocations)
        node->values[VALUE_CALLS] = row->allocations;
    if (builder->shows_resident)
        node->values[VALUE_RESIDENT] = resident_of(row);
    if (options->result && options->result->count > 0)
        node->values[VALUE_BUDGET] = budget_result_limit(options->result, builder->snapshot, builder->group, row);
}

/* Most code that has ever allocated holds nothing now. */
static bool is_idle_code(const struct tree_options *options, const struct group_node *node)
{
    for (enum row_value value = 0; value < VALUE_COUNT; value++)
        if (earns_line(options, value) && node->values[value] != 0 &&
            (node->values[value] != UNAVAILABLE || value == VALUE_BYTES))
            return false;
    return node->is_code && !node->node.children && !node->code.children;
}

/* Each top-level row goes under the root of its kind, and resident rows go with the tags. */
struct roots {
    struct node parts, totals, information;
};

static void link_nodes(const struct group_builder *builder, const struct group *group, struct group_node *nodes,
                       struct roots *roots)
{
    for (size_t i = group->count; i-- > 0;) {
        const struct row *row = &group->rows[i];
        fill_node(builder, group, i, &nodes[i]);
        if (is_idle_code(builder->base.options, &nodes[i]))
            continue;
        struct node *parent = &roots->parts;
        if (row->parent < i)
            parent = nodes[i].is_code ? &nodes[row->parent].code : &nodes[row->parent].node;
        else if (row->kind == ROW_TOTAL || row->kind == ROW_INFO)
            parent = row->kind == ROW_TOTAL ? &roots->totals : &roots->information;
        node_add_child(parent, &nodes[i].node);
    }
}

/* A set has no row for its total. */
static void add_set_total(struct tree_builder *builder, const struct node *parts)
{
    struct line total = new_line(builder, LINE_TOTAL, builtin_row_name(BUILTIN_TOTAL));
    add_children_to_sum(&total, parts);
    total.estimate &= total.is_call; /* estimates only share out a set's exact total */
    tree_add_line(builder->tree, &total);
}

static void add_totals(struct tree_builder *builder, const struct node *totals)
{
    static const enum builtin_row order[] = {BUILTIN_TRACKED_TOTAL, BUILTIN_UNTRACKED, BUILTIN_TOTAL};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        for (const struct node *node = totals->children; node; node = node->next) {
            const struct line line = row_line(builder, LINE_TOTAL, group_node(node));
            if (line.row->builtin == order[i])
                tree_add_line(builder->tree, &line);
        }
    }
}

static void add_information(struct tree_builder *builder, const struct line *top, const struct node *information)
{
    if (information->wanted)
        add_text_line(builder, LINE_DIVIDER, "in no sum");
    for (struct node *node = information->children; node; node = node->next)
        if (node->wanted)
            add_row(builder, top, node, true);
}

static void add_losses(struct tree_builder *builder, const struct snapshot *snapshot)
{
    if (snapshot->loss_count > 0)
        add_text_line(builder, LINE_DIVIDER, "losses, in events");
    for (size_t i = 0; i < snapshot->loss_count; i++) {
        struct line line = new_line(builder, LINE_LOSS, snapshot->losses[i].name);
        line.values[VALUE_BYTES] = snapshot->losses[i].count;
        if (strcasestr(line.path, builder->options->filter))
            tree_add_line(builder->tree, &line);
    }
}

void tree_add_group(struct tree *tree, const struct snapshot *snapshot, enum group_id group,
                    const struct tree_options *options)
{
    const struct group *rows = &snapshot->groups[group];
    struct group_builder adapter = {
        {tree, options, &group_ops, .by_name = options->sort == VALUE_NONE, .reverse = options->reverse},
        snapshot,
        group,
        snapshot->has_resident && ((options->resident_groups >> group & 1) || resident_differs(snapshot, rows))};
    struct tree_builder *builder = &adapter.base;
    add_text_line(builder, LINE_HEADING, "");
    if (!rows->on) {
        add_text_line(builder, LINE_SET_OFF, "");
        return;
    }

    struct roots roots = {0};
    struct group_node *nodes = xalloc(rows->count + 1, sizeof *nodes);
    link_nodes(&adapter, rows, nodes, &roots);
    if (*options->filter && !roots.parts.wanted && !roots.totals.wanted && !roots.information.wanted)
        add_text_line(builder, LINE_DIVIDER, "nothing matches the filter");
    const struct branch top = {
        .line = {.path = "", .depth = ROOT_DEPTH}, .node = &roots.parts, .limit = options->max_per_level};
    if (options->height > 0 && options->max_per_level > 0 && !*options->filter)
        tree_add_fitted(builder, &top);
    else
        tree_add_children(builder, &top);
    if (group >= GROUP_FIRST_SET && roots.parts.children)
        add_set_total(builder, &roots.parts);
    add_totals(builder, &roots.totals);
    add_information(builder, &top.line, &roots.information);
    if (group == GROUP_OVERHEAD)
        add_losses(builder, snapshot);
    free(nodes);
}
