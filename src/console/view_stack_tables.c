/* The lines of a card's tables. Each has a heading, then its lead, its graph, its column titles and its rows. */
#include "base/mem.h"
#include "base/string_arena.h"
#include "console/screen/text_width.h"
#include "console/view_stack.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { LOWEST_GRAPH = 3, USUAL_GRAPH = 5, HIGHEST_GRAPH = 10 };

/* A graph gets the view stack's glance less this, so that in 24 rows five threads fit below that of stat unit. */
enum { LEFT_FOR_TABLES = 5 };

/* A line of the latest section. Its number tells it from the others of its kind. */
static bool add_line(struct view_stack *views, struct line line, enum line_kind kind, int number)
{
    char name[16];
    snprintf(name, sizeof name, "%d", number);
    line.kind = kind;
    line.number = number;
    line.path = tree_key(&views->tree, line.path, name);
    return line.path && line.label && tree_add_line(&views->tree, &line);
}

/* For llmtop exec a paragraph is one line, which scripts can search. */
static bool add_caption(struct view_stack *views, struct line line, const char *text)
{
    bool added = true;
    for (int number = 0; added && *text; text += *text == '\n') {
        const size_t length = strcspn(text, "\n");
        const char *rest = string_arena_keep(&views->tree.text, text, length);
        text += length;
        if (!rest)
            return false;
        do {
            const size_t size = measure_wrap(rest, views->width ? views->width : INT_MAX / 2);
            line.label = string_arena_keep(&views->tree.text, rest, size);
            added = add_line(views, line, LINE_CAPTION, number++);
            rest += size;
        } while (added && *rest);
    }
    return added;
}

static bool add_graph(struct view_stack *views, struct line line, struct section *section)
{
    bool added = true;
    section->graph_height = views->auto_expand
                                ? clamp((int)views->auto_expand - LEFT_FOR_TABLES, LOWEST_GRAPH, HIGHEST_GRAPH)
                                : USUAL_GRAPH;
    for (int row = section->graph_height; added && row >= 0; row--)
        added = add_line(views, line, LINE_GRAPH, row);
    return added;
}

static bool add_table(struct view_stack *views, struct line line, struct section *section,
                      const struct tree_options *options)
{
    struct tree *tree = &views->tree;
    const struct table *table = section->table;
    if (!add_line(views, line, LINE_TITLES, 0))
        return false;
    const size_t first = tree->count;
    const bool added = tree_add_table(tree, table, &line, options);
    const bool by_name = strcmp(options->table_sort, SORT_BY_NAME) == 0;
    section->layout = table_layout_fit(table, tree->lines + first, tree->count - first,
                                       by_name ? NO_COLUMN : table_sort_column(table, options->table_sort), views->unit,
                                       views->width);
    return added;
}

/* With no table, the section says why the card has none. */
static bool add_section(struct view_stack *views, const struct open_view *open_view, const struct table *table,
                        const struct tree_options *options)
{
    struct tree *tree = &views->tree;
    struct section *section = string_arena_take(&tree->text, sizeof *section);
    const char *key = table ? tree_key(tree, open_view->command, table->name) : open_view->command;
    if (key && table)
        key = tree_key(tree, key, table->subject);
    if (!section || !key)
        return false;
    *section = (struct section){.open_view = open_view, .table = table};
    struct line line = tree_blank_line(LINE_HEADING, key);
    line.group = GROUP_TABLES;
    line.section = section;

    /* The first heading is pinned above the lines. */
    if (tree->count > 0 && !add_line(views, line, LINE_HEADING, 0))
        return false;
    if (!table)
        return add_caption(views, line, open_view->problem.text);
    const bool empty = !*table->caption && table->series.count == 0 && table->row_count == 0;
    return add_caption(views, line, empty ? "(none)" : table->caption) &&
           (table->series.count == 0 || add_graph(views, line, section)) &&
           (table->row_count == 0 || add_table(views, line, section, options));
}

bool view_stack_add_open_view(struct view_stack *views, const struct open_view *open_view,
                              const struct tree_options *options)
{
    bool added = open_view->tables.count > 0 || add_section(views, open_view, NULL, options);
    for (size_t i = 0; added && i < open_view->tables.count; i++)
        added = add_section(views, open_view, open_view->tables.items[i], options);
    return added;
}
