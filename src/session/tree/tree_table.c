/* The tree's adapter for a typed table. */
#include "base/string_arena.h"
#include "base/xalloc.h"
#include "session/tree/tree_builder.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct table_node {
    struct node node;
    const struct table_row *row;
};

struct table_builder {
    struct tree_builder base;
    const struct table *table;
    const struct line *pattern;
    size_t column; /* that decides which rows are kept */
    size_t limit;
};

static const struct table_builder *table_builder(const struct tree_builder *builder)
{
    return (const struct table_builder *)builder;
}

static const struct table_row *row_of(const struct node *node)
{
    return ((const struct table_node *)node)->row;
}

size_t tree_column_named(const struct table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (strcasecmp(table->columns[i].name, name) == 0 || strcasecmp(table->columns[i].title, name) == 0)
            return i;
    return NO_COLUMN;
}

size_t tree_sort_column(const struct table *table, const char *chosen)
{
    size_t column = table->order != TABLE_FIXED && *chosen ? tree_column_named(table, chosen) : NO_COLUMN;
    if (column != NO_COLUMN || table->order != TABLE_LARGEST_FIRST)
        return column;
    for (size_t i = 0; i < table->column_count; i++)
        if (column == NO_COLUMN || table->columns[i].importance > table->columns[column].importance)
            column = i;
    return column;
}

/* Numbers from the largest down, then texts alphabetically, then what is not known. */
static int compare_cells(const struct table_cell *a, const struct table_cell *b)
{
    if (table_cell_is_number(a) && table_cell_is_number(b))
        return (a->value < b->value) - (a->value > b->value);
    if (table_cell_is_number(a) || table_cell_is_number(b))
        return table_cell_is_number(b) - table_cell_is_number(a);
    if (table_cell_is_known(a) && table_cell_is_known(b))
        return strcasecmp(a->text, b->text);
    return table_cell_is_known(b) - table_cell_is_known(a);
}

static int compare_values(const struct tree_builder *builder, const struct node *a, const struct node *b)
{
    const size_t column = table_builder(builder)->column;
    const int order = column == NO_COLUMN ? 0 : compare_cells(&row_of(a)->cells[column], &row_of(b)->cells[column]);
    return order ? order : (a > b) - (a < b);
}

static int compare_names(const struct tree_builder *builder, const struct node *a, const struct node *b)
{
    const int order = strcasecmp(row_of(a)->label, row_of(b)->label);
    return order ? order : compare_values(builder, a, b);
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

static struct line sum_hidden(struct tree_builder *builder, const struct line *parent, struct node *const *nodes,
                              size_t count)
{
    const struct table *table = table_builder(builder)->table;
    struct table_cell *sums = string_arena_take(&builder->tree->text, table->column_count * sizeof *sums);
    for (size_t column = 0; column < table->column_count; column++) {
        sums[column] = (struct table_cell){0};
        for (size_t i = 0; table->columns[column].sums && i < count; i++)
            add_to_sum(&sums[column], &row_of(nodes[i])->cells[column]);
    }
    struct line more = *table_builder(builder)->pattern;
    more.kind = LINE_TABLE_MORE;
    more.path = parent->path;
    more.cells = sums;
    return more;
}

static void add_row(struct tree_builder *builder, const struct line *parent, struct node *node, bool is_first)
{
    (void)is_first;
    const struct table_row *row = row_of(node);
    struct branch branch = {.line = *table_builder(builder)->pattern,
                            .node = node,
                            .limit = table_builder(builder)->limit,
                            .usually_open = !row->folded || builder->options->folds->opened};
    branch.line.kind = LINE_TABLE_ROW;
    branch.line.path = tree_key(builder->tree, branch.line.path, row->path);
    branch.line.label = row->label;
    branch.line.depth = parent->depth + 1;
    branch.line.table_row = row;
    branch.line.cells = row->cells;
    tree_add_branch(builder, &branch);
}

static const struct row_ops table_ops = {compare_values, compare_names, add_row, sum_hidden};

static bool row_matches(const struct table_row *row, const char *filter)
{
    bool matches = !*filter || strcasestr(row->path, filter) || strcasestr(row->label, filter);
    for (size_t i = 0; !matches && i < row->table->column_count; i++)
        matches = table_cell_is_known(&row->cells[i]) && row->cells[i].type == TABLE_TEXT &&
                  strcasestr(row->cells[i].text, filter);
    return matches;
}

void tree_add_table(struct tree *tree, const struct table *table, const struct line *pattern,
                    const struct tree_options *options)
{
    const bool sorts = table->order != TABLE_FIXED;
    struct table_builder adapter = {{tree, options, &table_ops,
                                     .by_name = sorts && strcmp(options->table_sort, SORT_BY_NAME) == 0,
                                     .reverse = sorts && options->reverse},
                                    .table = table,
                                    .pattern = pattern,
                                    .column = tree_sort_column(table, options->table_sort),
                                    .limit = sorts ? options->max_per_level : 0};
    struct node root = {0};
    struct table_node *nodes = xalloc(table->row_count + 1, sizeof *nodes);
    for (size_t i = table->row_count; i-- > 0;) {
        const struct table_row *row = nodes[i].row = table->rows[i];
        nodes[i].node.matches = row_matches(row, options->filter);
        node_add_child(row->parent ? &nodes[row->parent->index].node : &root, &nodes[i].node);
    }
    const struct line top = {.path = tree_key(tree, pattern->path, ""), .depth = ROOT_DEPTH};
    tree_add_children(&adapter.base, &(struct branch){.line = top, .node = &root, .limit = adapter.limit});
    free(nodes);
}
