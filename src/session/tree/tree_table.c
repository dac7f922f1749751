/* The rows of a table as lines. */
#include "base/mem.h"
#include "base/string_arena.h"
#include "session/tree/tree.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct node {
    const struct table_row *row;
    bool matches, wanted; /* the filter; wanted also if a row under it does */
    struct node **children;
    size_t child_count;
};

struct builder {
    struct tree *tree;
    const struct table *table;
    struct line pattern;
    const struct tree_options *options;
    size_t column; /* that decides which rows are kept */
    bool failed;
};

size_t table_column_named(const struct table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (strcasecmp(table->columns[i].name, name) == 0 || strcasecmp(table->columns[i].title, name) == 0)
            return i;
    return NO_COLUMN;
}

size_t table_sort_column(const struct table *table, const char *chosen)
{
    size_t column = table->order != TABLE_FIXED && *chosen ? table_column_named(table, chosen) : NO_COLUMN;
    if (column != NO_COLUMN || table->order != TABLE_LARGEST_FIRST)
        return column;
    for (size_t i = 0; i < table->column_count; i++)
        if (column == NO_COLUMN || table->columns[i].importance > table->columns[column].importance)
            column = i;
    return column;
}

/* Numbers from the largest down, then texts in the order of the alphabet, then what is not known. */
static int by_cell(const struct table_cell *a, const struct table_cell *b)
{
    if (table_cell_is_number(a) && table_cell_is_number(b))
        return (a->value < b->value) - (a->value > b->value);
    if (table_cell_is_number(a) || table_cell_is_number(b))
        return table_cell_is_number(b) - table_cell_is_number(a);
    if (table_cell_is_known(a) && table_cell_is_known(b))
        return strcasecmp(a->text, b->text);
    return table_cell_is_known(b) - table_cell_is_known(a);
}

static int keeping_order(const void *left, const void *right, void *context)
{
    const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
    const struct builder *builder = context;
    const size_t column = builder->column;
    int order = b->wanted - a->wanted;
    if (!order && column != NO_COLUMN)
        order = by_cell(&a->row->cells[column], &b->row->cells[column]);
    return order ? order : (a > b) - (a < b);
}

static int showing_order(const void *left, const void *right, void *context)
{
    const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
    const struct tree_options *options = ((const struct builder *)context)->options;
    int order = strcmp(options->table_sort, SORT_BY_NAME) == 0 ? strcasecmp(a->row->label, b->row->label) : 0;
    if (!order)
        order = keeping_order(left, right, context);
    return options->reverse ? -order : order;
}

const char *tree_key(struct tree *tree, const char *above, const char *name)
{
    char *key = string_arena_take(&tree->text, strlen(above) + 1 + strlen(name) + 1);
    if (key)
        strcpy(stpcpy(stpcpy(key, above), "\t"), name); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy) */
    return key;
}

static struct line line_of(struct builder *builder, enum line_kind kind, const struct table_row *row)
{
    struct line line = builder->pattern;
    line.kind = kind;
    line.path = tree_key(builder->tree, line.path, row ? row->path : "");
    builder->failed |= !line.path;
    return line;
}

static void add_to_sum(struct table_cell *sum, const struct table_cell *cell)
{
    if (cell->state == TABLE_BLANK)
        return;
    if (sum->state == TABLE_BLANK && table_cell_is_number(cell))
        *sum = *cell;
    else if (!table_cell_is_number(sum) || !table_cell_is_number(cell) || sum->type != cell->type)
        sum->state = TABLE_UNAVAILABLE;
    else
        *sum = (struct table_cell){cell->state == TABLE_ESTIMATE ? TABLE_ESTIMATE : sum->state, sum->type,
                                   .value = sum->value + cell->value};
}

static void add_more(struct builder *builder, struct node *const *nodes, size_t count)
{
    const struct table *table = builder->table;
    struct line more = line_of(builder, LINE_TABLE_MORE, nodes[0]->row->parent);
    struct table_cell *sums = string_arena_take(&builder->tree->text, table->column_count * sizeof *sums);
    for (size_t column = 0; sums && column < table->column_count; column++) {
        sums[column] = (struct table_cell){0};
        for (size_t i = 0; table->columns[column].sums && i < count; i++)
            add_to_sum(&sums[column], &nodes[i]->row->cells[column]);
    }
    more.cells = sums;
    more.depth = (int)nodes[0]->row->depth;
    more.hidden = count;
    builder->failed = builder->failed || !sums || !tree_add_line(builder->tree, &more);
}

/* A match of the filter must not hide in a fold. */
static enum fold fold_of(const struct tree_options *options, const struct line *line, const struct node *node)
{
    const enum fold chosen = folds_get(options->folds, line);
    if (!node->matches)
        return FOLD_OPEN;
    if (chosen != FOLD_LEAF)
        return chosen;
    return options->folds->closed || (node->row->folded && !options->folds->opened) ? FOLD_CLOSED : FOLD_OPEN;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than TABLE_MAX_DEPTH */
static void add_children(struct builder *builder, const struct node *parent)
{
    struct node **nodes = parent->children;
    const bool fixed = builder->table->order == TABLE_FIXED;
    const size_t count = parent->child_count, limit = fixed ? 0 : builder->options->max_per_level;
    size_t kept = 0;
    qsort_r(nodes, count, sizeof(struct node *), keeping_order, builder);
    while (kept < count && nodes[kept]->wanted && (limit == 0 || kept < limit))
        kept++;
    if (!fixed)
        qsort_r(nodes, kept, sizeof(struct node *), showing_order, builder);

    for (size_t i = 0; i < kept; i++) {
        const struct table_row *row = nodes[i]->row;
        struct line line = line_of(builder, LINE_TABLE_ROW, row);
        if (builder->failed)
            return;
        line.table_row = row;
        line.label = row->label;
        line.cells = row->cells;
        line.depth = (int)row->depth;
        line.fold = nodes[i]->child_count > 0 ? fold_of(builder->options, &line, nodes[i]) : FOLD_LEAF;
        builder->failed = !tree_add_line(builder->tree, &line);
        if (line.fold == FOLD_OPEN)
            add_children(builder, nodes[i]);
    }
    if (kept < count)
        add_more(builder, nodes + kept, count - kept);
}

static bool row_matches(const struct table_row *row, const char *filter)
{
    bool matches = !*filter || strcasestr(row->path, filter) || strcasestr(row->label, filter);
    for (size_t i = 0; !matches && i < row->table->column_count; i++)
        matches = table_cell_is_known(&row->cells[i]) && row->cells[i].type == TABLE_TEXT &&
                  strcasestr(row->cells[i].text, filter);
    return matches;
}

/* The node after the last row's stands for the top. */
static struct node *parent_of(const struct table *table, struct node *nodes, size_t i)
{
    return &nodes[table->rows[i]->parent ? table->rows[i]->parent->index : table->row_count];
}

static void link_nodes(const struct table *table, const char *filter, struct node *nodes, struct node **links)
{
    for (size_t i = 0; i < table->row_count; i++) {
        nodes[i].row = table->rows[i];
        nodes[i].wanted = nodes[i].matches = parent_of(table, nodes, i)->matches || row_matches(table->rows[i], filter);
        parent_of(table, nodes, i)->child_count++;
    }
    for (size_t i = 0; i <= table->row_count; i++) {
        nodes[i].children = links;
        links += nodes[i].child_count;
        nodes[i].child_count = 0;
    }
    for (size_t i = table->row_count; i-- > 0;) {
        struct node *parent = parent_of(table, nodes, i);
        parent->wanted |= nodes[i].wanted;
        parent->children[parent->child_count++] = &nodes[i];
    }
}

bool tree_add_table(struct tree *tree, const struct table *table, const struct line *pattern,
                    const struct tree_options *options)
{
    struct node *nodes = calloc(table->row_count + 1, sizeof *nodes);
    struct node **links = calloc(table->row_count + 1, sizeof(struct node *));
    struct builder builder = {.tree = tree,
                              .table = table,
                              .pattern = *pattern,
                              .options = options,
                              .column = table_sort_column(table, options->table_sort),
                              .failed = !nodes || !links};
    if (!builder.failed) {
        link_nodes(table, options->filter, nodes, links);
        add_children(&builder, &nodes[table->row_count]);
    }
    free(links);
    free(nodes);
    return !builder.failed;
}
