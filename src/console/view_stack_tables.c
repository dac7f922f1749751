/* The lines of a card's sheets. Each has a heading, then its lead, its graph, its column titles and its rows. */
#include "base/mem.h"
#include "base/string_arena.h"
#include "console/screen/text_width.h"
#include "console/view_stack.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { LOWEST_GRAPH = 3, USUAL_GRAPH = 5, HIGHEST_GRAPH = 10 };

/* A graph gets the listing's glance less this, so that in 24 rows five threads fit below that of stat unit. */
enum { LEFT_FOR_TABLES = 5 };

/* A line of the latest section. Its number tells it from the others of its kind. */
static bool add_line(struct listing *listing, struct line line, enum line_kind kind, int number)
{
    char name[16];
    snprintf(name, sizeof name, "%d", number);
    line.kind = kind;
    line.number = number;
    line.path = tree_key(&listing->tree, line.path, name);
    return line.path && line.label && tree_add_line(&listing->tree, &line);
}

/* For llmtop exec a paragraph is one line, which scripts can search. */
static bool add_lead(struct listing *listing, struct line line, const char *text)
{
    bool added = true;
    for (int number = 0; added && *text; text += *text == '\n') {
        const size_t length = strcspn(text, "\n");
        const char *rest = text_blocks_keep(&listing->tree.text, text, length);
        text += length;
        if (!rest)
            return false;
        do {
            const size_t size = measure_wrap(rest, listing->width ? listing->width : INT_MAX / 2);
            line.label = text_blocks_keep(&listing->tree.text, rest, size);
            added = add_line(listing, line, LINE_LEAD, number++);
            rest += size;
        } while (added && *rest);
    }
    return added;
}

static bool add_graph(struct listing *listing, struct line line, struct section *section)
{
    bool added = true;
    section->graph_height =
        listing->glance ? clamp((int)listing->glance - LEFT_FOR_TABLES, LOWEST_GRAPH, HIGHEST_GRAPH) : USUAL_GRAPH;
    for (int row = section->graph_height; added && row >= 0; row--)
        added = add_line(listing, line, LINE_GRAPH, row);
    return added;
}

static bool add_table(struct listing *listing, struct line line, struct section *section,
                      const struct tree_options *options)
{
    struct tree *tree = &listing->tree;
    const struct sheet *sheet = section->sheet;
    if (!add_line(listing, line, LINE_TITLES, 0))
        return false;
    const size_t first = tree->count;
    const bool added = tree_add_sheet(tree, sheet, &line, options);
    const bool by_name = strcmp(options->sheet_sort, SORT_BY_NAME) == 0;
    section->layout = sheet_layout_fit(sheet, tree->lines + first, tree->count - first,
                                       by_name ? NO_COLUMN : sheet_sort_column(sheet, options->sheet_sort),
                                       listing->unit, listing->width);
    return added;
}

/* With no sheet, the section says why the card has none. */
static bool add_section(struct listing *listing, const struct card *card, const struct sheet *sheet,
                        const struct tree_options *options)
{
    struct tree *tree = &listing->tree;
    struct section *section = text_blocks_take(&tree->text, sizeof *section);
    const char *key = sheet ? tree_key(tree, card->command, sheet->name) : card->command;
    if (key && sheet)
        key = tree_key(tree, key, sheet->subject);
    if (!section || !key)
        return false;
    *section = (struct section){.card = card, .sheet = sheet};
    struct line line = tree_blank_line(LINE_HEADING, key);
    line.group = GROUP_SHEETS;
    line.section = section;

    /* The first heading is pinned above the lines. */
    if (tree->count > 0 && !add_line(listing, line, LINE_HEADING, 0))
        return false;
    if (!sheet)
        return add_lead(listing, line, card->problem.text);
    const bool empty = !*sheet->lead && sheet->series.count == 0 && sheet->row_count == 0;
    return add_lead(listing, line, empty ? "(none)" : sheet->lead) &&
           (sheet->series.count == 0 || add_graph(listing, line, section)) &&
           (sheet->row_count == 0 || add_table(listing, line, section, options));
}

bool listing_add_card(struct listing *listing, const struct card *card, const struct tree_options *options)
{
    bool added = card->sheets.count > 0 || add_section(listing, card, NULL, options);
    for (size_t i = 0; added && i < card->sheets.count; i++)
        added = add_section(listing, card, card->sheets.items[i], options);
    return added;
}
