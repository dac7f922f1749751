#include "model/tree.h"

#include "base/mem.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A MORE line that hides more rows than this has no trend, since each would have to be read for every frame. */
enum { MAX_SUMMED_TRENDS = 256 };

struct node {
    const struct row *row;
    int64_t figures[FIGURE_COUNT];
    bool wanted; /* by the filter */
    struct node **children;
    size_t child_count;
};

struct builder {
    struct tree *tree;
    enum group_id group;
    const struct tree_options *options;
    bool failed;
};

static void add_line(struct builder *builder, struct line line)
{
    struct tree *tree = builder->tree;
    line.group = builder->group;
    if (MEM_RESERVE(tree->lines, tree->capacity, tree->count + 1))
        tree->lines[tree->count++] = line;
    else
        builder->failed = true;
}

static struct line blank_line(enum line_kind kind, const char *path)
{
    struct line line = {.kind = kind, .path = path, .label = path};
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        line.figures[figure] = UNAVAILABLE;
    return line;
}

static struct line line_of(enum line_kind kind, const struct node *node)
{
    struct line line = blank_line(kind, node->row->name);
    memcpy(line.figures, node->figures, sizeof line.figures);
    line.estimate = node->row->estimate;
    line.in_sum = node->row->kind != ROW_INFO;
    return line;
}

/* Unknown bytes make the sum unknown, while a row without blocks or address space merely adds none. Peaks came at
 * different times and have no sum. */
static struct line sum_line(enum line_kind kind, const char *path, struct node *const *nodes, size_t count)
{
    struct line sum = blank_line(kind, path);
    for (size_t i = 0; i < count; i++) {
        sum.estimate |= nodes[i]->row->estimate;
        sum.in_sum = nodes[i]->row->kind != ROW_INFO;
        for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
            const int64_t value = nodes[i]->figures[figure];
            const bool optional = figure != FIGURE_BYTES && figure != FIGURE_BYTES_CHANGE;
            if (i == 0 || (optional && sum.figures[figure] == UNAVAILABLE))
                sum.figures[figure] = value;
            else if (!optional || value != UNAVAILABLE)
                sum.figures[figure] = figure_add(sum.figures[figure], value);
        }
    }
    sum.figures[FIGURE_PEAK] = UNAVAILABLE;
    return sum;
}

static int by_name(const struct node *a, const struct node *b)
{
    const int order = strcasecmp(a->row->name, b->row->name);
    return order ? order : strcmp(a->row->name, b->row->name);
}

static int by_figure(const struct node *a, const struct node *b, enum figure figure)
{
    return (a->figures[figure] < b->figures[figure]) - (a->figures[figure] > b->figures[figure]);
}

static int keeping_order(const void *left, const void *right, void *context)
{
    const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
    const struct tree_options *options = ((const struct builder *)context)->options;
    int order = b->wanted - a->wanted;
    if (!order && options->sort != FIGURE_NONE)
        order = by_figure(a, b, options->sort);
    if (!order)
        order = by_figure(a, b, FIGURE_BYTES);
    return order ? order : by_name(a, b);
}

static int showing_order(const void *left, const void *right, void *context)
{
    const struct tree_options *options = ((const struct builder *)context)->options;
    const int order = options->sort == FIGURE_NONE ? by_name(*(struct node *const *)left, *(struct node *const *)right)
                                                   : keeping_order(left, right, context);
    return options->reverse ? -order : order;
}

static bool is_closed(const struct builder *builder, const char *path)
{
    const struct folds *folds = builder->options->folds;
    size_t closed = folds->closed;
    name_map_get(&folds->chosen[builder->group], path, &closed);
    return closed && !*builder->options->filter; /* a match must not hide in a fold */
}

static void add_self(struct builder *builder, const struct node *parent, int depth)
{
    struct line self = sum_line(LINE_SELF, parent->row->name, parent->children, parent->child_count);
    bool holds_something = false;
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        self.figures[figure] = figure_subtract(parent->figures[figure], self.figures[figure]);
        holds_something |= self.figures[figure] != 0 && self.figures[figure] != UNAVAILABLE;
    }
    self.depth = depth;
    if (holds_something)
        add_line(builder, self);
}

static void add_more(struct builder *builder, const char *path, struct node *const *nodes, size_t count, int depth)
{
    struct tree *tree = builder->tree;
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

static void add_level(struct builder *builder, const struct node *parent, struct node **nodes, size_t count, int depth);

/* NOLINTNEXTLINE(misc-no-recursion): each level lengthens a name, and names are short */
static void add_row(struct builder *builder, const struct node *parent, const struct node *node, int depth)
{
    struct line line = line_of(LINE_ROW, node);
    line.depth = depth;
    if (parent && strlen(line.path) > strlen(parent->row->name))
        line.label += strlen(parent->row->name) + 1;
    if (node->child_count > 0)
        line.fold = is_closed(builder, line.path) ? FOLD_CLOSED : FOLD_OPEN;
    add_line(builder, line);
    if (line.fold == FOLD_OPEN)
        add_level(builder, node, node->children, node->child_count, depth + 1);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void add_level(struct builder *builder, const struct node *parent, struct node **nodes, size_t count, int depth)
{
    const size_t limit = builder->options->max_per_level;
    size_t kept = 0;
    qsort_r(nodes, count, sizeof(struct node *), keeping_order, builder);
    while (kept < count && nodes[kept]->wanted && (limit == 0 || kept < limit))
        kept++;
    qsort_r(nodes, kept, sizeof(struct node *), showing_order, builder);

    for (size_t i = 0; i < kept; i++)
        add_row(builder, parent, nodes[i], depth);
    if (parent)
        add_self(builder, parent, depth);
    if (kept < count)
        add_more(builder, parent ? parent->row->name : "", nodes + kept, count - kept, depth);
}

/* Fills `nodes`, and gives each its share of `links`. The parts of the sum at the top come first there: returns their
 * number. */
static size_t link_nodes(const struct builder *builder, const struct group *group, struct node *nodes,
                         struct node **links)
{
    size_t top_count = 0;
    for (size_t i = group->count; i-- > 0;) {
        const struct row *row = &group->rows[i];
        nodes[i].row = row;
        nodes[i].wanted |= strcasestr(row->name, builder->options->filter) != NULL;
        baseline_compare(builder->options->baseline, builder->group, row, nodes[i].figures);
        if (row->parent < i) {
            nodes[row->parent].wanted |= nodes[i].wanted;
            nodes[row->parent].child_count++;
        } else if (row->kind == ROW_TAG || row->kind == ROW_RESIDENT) {
            links[top_count++] = &nodes[i];
        }
    }
    struct node **free_links = links + top_count;
    for (size_t i = 0; i < group->count; i++) {
        nodes[i].children = free_links;
        free_links += nodes[i].child_count;
        nodes[i].child_count = 0;
        if (group->rows[i].parent < i) {
            struct node *parent = &nodes[group->rows[i].parent];
            parent->children[parent->child_count++] = &nodes[i];
        }
    }
    return top_count;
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
            add_line(builder, blank_line(LINE_DIVIDER, "in no sum"));
        divided = true;
        add_row(builder, NULL, &nodes[i], 0);
    }
}

static void add_losses(struct builder *builder, const struct snapshot *snapshot)
{
    if (snapshot->loss_count > 0)
        add_line(builder, blank_line(LINE_DIVIDER, "losses, in events"));
    for (size_t i = 0; i < snapshot->loss_count; i++) {
        struct line line = blank_line(LINE_LOSS, snapshot->losses[i].name);
        line.figures[FIGURE_BYTES] = snapshot->losses[i].count;
        if (strcasestr(line.path, builder->options->filter))
            add_line(builder, line);
    }
}

bool tree_add_group(struct tree *tree, const struct snapshot *snapshot, enum group_id group,
                    const struct tree_options *options)
{
    const struct group *rows = &snapshot->groups[group];
    struct builder builder = {.tree = tree, .group = group, .options = options};
    add_line(&builder, blank_line(LINE_HEADING, ""));
    if (!rows->on) {
        add_line(&builder, blank_line(LINE_SET_OFF, ""));
        return !builder.failed;
    }

    struct node *nodes = calloc(rows->count + 1, sizeof *nodes);
    struct node **links = calloc(rows->count + 1, sizeof(struct node *));
    if (nodes && links) {
        const size_t top_count = link_nodes(&builder, rows, nodes, links);
        add_level(&builder, NULL, links, top_count, 0);
        if (group >= GROUP_FIRST_SET && top_count > 0)
            add_line(&builder, sum_line(LINE_TOTAL, "Total", links, top_count));
        add_totals(&builder, nodes, rows->count);
        add_information(&builder, nodes, rows->count);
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
}

void tree_free(struct tree *tree)
{
    mem_free(tree->lines);
    mem_free(tree->hidden);
    *tree = (struct tree){0};
}

static void sum_trends(const struct tree *tree, const struct line *line, const struct history *history,
                       enum history_range range, int64_t *points, size_t count)
{
    for (size_t row = 0; row < line->hidden; row++) {
        int64_t part[TREE_MAX_POINTS];
        history_read(history, range, line->group, tree->hidden[line->first_hidden + row], HISTORY_WHOLE, part, count);
        for (size_t i = 0; i < count; i++)
            if (part[i] != UNAVAILABLE)
                points[i] = points[i] == UNAVAILABLE ? part[i] : figure_add(points[i], part[i]);
    }
}

void tree_trend(const struct tree *tree, const struct line *line, const struct history *history,
                enum history_range range, int64_t *points, size_t count)
{
    for (size_t i = 0; i < count; i++)
        points[i] = UNAVAILABLE;
    if (line->kind == LINE_TOTAL && line->group >= GROUP_FIRST_SET)
        history_read(history, range, GROUP_DEFAULT, "Heap", HISTORY_WHOLE, points, count);
    else if (line->kind == LINE_ROW || line->kind == LINE_TOTAL)
        history_read(history, range, line->group, line->path, HISTORY_WHOLE, points, count);
    else if (line->kind == LINE_SELF)
        history_read(history, range, line->group, line->path, HISTORY_OWN, points, count);
    else if (line->kind == LINE_MORE && line->hidden <= MAX_SUMMED_TRENDS && line->figures[FIGURE_BYTES] != UNAVAILABLE)
        sum_trends(tree, line, history, range, points, count);
}

bool folds_set(struct folds *folds, enum group_id group, const char *path, bool closed)
{
    return name_map_put(&folds->chosen[group], path, closed);
}

void folds_set_all(struct folds *folds, bool closed)
{
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        name_map_free(&folds->chosen[id]);
    folds->closed = closed;
}
