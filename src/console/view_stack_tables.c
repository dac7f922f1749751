/* The lines of an open view's tables. Each has a heading, then its caption, its graph, its column titles and its rows.
 */
#include "base/string_arena.h"
#include "console/screen/text_width.h"
#include "console/views/columns.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { LOWEST_GRAPH = 3, USUAL_GRAPH = 5, HIGHEST_GRAPH = 10 };

/* A graph gets auto_expand rows less this many, so that in 24 rows five threads fit below the graph of stat unit. */
enum { LEFT_FOR_TABLES = 5 };

/* A line of the latest section. Its number tells it from the other lines of its kind. */
static void add_line(struct view_stack *views, struct line line, enum line_kind kind, int number)
{
    char name[16];
    snprintf(name, sizeof name, "%d", number);
    line.kind = kind;
    line.number = number;
    line.path = tree_key(&views->tree, line.path, name);
    tree_add_line(&views->tree, &line);
}

/* For llmtop exec a paragraph is one line, which scripts can search. */
static void add_caption(struct view_stack *views, struct line line, const char *text)
{
    for (int number = 0; *text; text += *text == '\n') {
        const size_t length = strcspn(text, "\n");
        const char *rest = string_arena_keep(&views->tree.text, text, length);
        text += length;
        do {
            const size_t size = text_wrap(rest, views->width ? views->width : INT_MAX / 2);
            line.label = string_arena_keep(&views->tree.text, rest, size);
            add_line(views, line, LINE_CAPTION, number++);
            rest += size;
        } while (*rest);
    }
}

static void add_graph(struct view_stack *views, struct line line, struct section *section)
{
    section->graph_height = views->auto_expand
                                ? clamp((int)views->auto_expand - LEFT_FOR_TABLES, LOWEST_GRAPH, HIGHEST_GRAPH)
                                : USUAL_GRAPH;
    for (int row = section->graph_height; row >= 0; row--)
        add_line(views, line, LINE_GRAPH, row);
}

/* With no table, the section says why the view has none. */
static void add_section(struct view_stack *views, const struct open_view *open_view, const struct table *table,
                        const struct tree_options *options)
{
    struct tree *tree = &views->tree;
    struct section *section = string_arena_take(&tree->text, sizeof *section);
    *section = (struct section){.open_view = open_view, .table = table};
    const char *key =
        table ? tree_key(tree, tree_key(tree, open_view->command, table->name), table->subject) : open_view->command;
    struct line line = tree_blank_line(LINE_HEADING, key);
    line.group = GROUP_TABLES;
    line.section = section;

    /* The first heading is pinned above the lines. */
    if (tree->count > 0)
        add_line(views, line, LINE_HEADING, 0);
    if (!table) {
        add_caption(views, line, open_view->problem.text);
        return;
    }
    const bool empty = !*table->caption && table->series.count == 0 && table->row_count == 0;
    add_caption(views, line, empty ? "(none)" : table->caption);
    if (table->series.count > 0)
        add_graph(views, line, section);
    if (table->row_count > 0) {
        add_line(views, line, LINE_TITLES, 0);
        const size_t first = tree->count;
        tree_add_table(tree, table, &line, options);
        columns_lay_out_table(section, views, first);
    }
}

void view_stack_add_open_view(struct view_stack *views, const struct open_view *open_view,
                              const struct tree_options *options)
{
    if (open_view->tables.count == 0)
        add_section(views, open_view, NULL, options);
    for (size_t i = 0; i < open_view->tables.count; i++)
        add_section(views, open_view, open_view->tables.items[i], options);
}
