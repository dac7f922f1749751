/* The lines of tables. */
#include "console/screen/text_width.h"
#include "console/views/views.h"

#include <string.h>

static const enum style severity_styles[TABLE_SEVERITY_COUNT] = {[TABLE_PLAIN] = STYLE_PLAIN,
                                                                 [TABLE_STRONG] = STYLE_STRONG,
                                                                 [TABLE_FAINT] = STYLE_FAINT,
                                                                 [TABLE_WARNING] = STYLE_WARNING,
                                                                 [TABLE_BAD] = STYLE_BAD};

/* The window is worth more than the description. */
static void draw_heading(const struct console *console, const struct section *section, struct pen pen)
{
    const struct table *table = section->table;
    pen_cut_end(&pen, STYLE_HEADING, table ? table->title : section->open_view->command, console->glyphs->ellipsis);
    pen.x++;
    if (table) {
        struct error window;
        error_set(&window, " %s", table_heading_window(table).text);
        if (window.text[1])
            pen_right(&pen, STYLE_FAINT, window.text);
        if (*table->description)
            pen_whole(&pen, STYLE_FAINT, " %s ", table->description);
    }
    pen_repeat(&pen, STYLE_FAINT, console->glyphs->rule, pen_room(&pen));
}

/* Texts stand at the left of their column and may be cut. Numbers stand at the right, whole. */
static void draw_field(const struct console *console, bool at_left, enum style style, const char *text, struct pen pen)
{
    pen.x += COLUMN_GAP;
    if (at_left || !pen_right(&pen, style, text))
        pen_cut_end(&pen, style, text, console->glyphs->ellipsis);
}

static void draw_titles(const struct console *console, const struct section *section, struct pen pen)
{
    const struct table *table = section->table;
    const struct table_layout *layout = &section->layout;
    const struct glyphs *glyphs = console->glyphs;
    const bool reverse = console->views.reverse;
    const bool by_name = strcmp(console->views.table_sort, SORT_BY_NAME) == 0 && table->order != TABLE_FIXED;
    pen_restyle(pen, STYLE_COLUMNS);
    struct pen field = pen_take(&pen, layout->name);
    pen_whole(&field, by_name ? STYLE_SORTED : STYLE_COLUMNS, "%s", table->row_title);
    if (by_name)
        pen_whole(&field, STYLE_SORTED, " %s", reverse ? glyphs->descending : glyphs->ascending);
    for (size_t i = 0; i < table->column_count; i++) {
        const bool is_text = table->columns[i].type == TABLE_TEXT, sorted = i == layout->sorted;
        struct error title;
        error_set(&title, "%s%s%s", table->columns[i].title, sorted ? " " : "",
                  !sorted              ? ""
                  : is_text != reverse ? glyphs->ascending
                                       : glyphs->descending);
        if (layout->cells[i])
            draw_field(console, is_text, sorted ? STYLE_SORTED : STYLE_COLUMNS, title.text,
                       pen_take(&pen, layout->cells[i]));
    }
}

static void draw_row(const struct console *console, const struct line *line, struct pen pen)
{
    const struct table *table = line->section->table;
    const struct table_layout *layout = &line->section->layout;
    const enum style style = line->table_row ? severity_styles[line->table_row->severity] : STYLE_FAINT;
    view_name(console, line, style, pen_take(&pen, layout->name));
    for (size_t i = 0; i < table->column_count; i++) {
        const struct table_cell *cell = &line->cells[i];
        const bool is_nothing = !table_cell_is_known(cell) || (table_cell_is_number(cell) && cell->value == 0);
        struct table_text room;
        if (layout->cells[i])
            draw_field(console, table->columns[i].type == TABLE_TEXT && !table_cell_is_number(cell),
                       is_nothing ? STYLE_FAINT : style, cell_text(cell, console->views.unit, &room),
                       pen_take(&pen, layout->cells[i]));
    }
    if (line->table_row && layout->note)
        draw_field(console, true, STYLE_FAINT, row_remark(line->table_row).text, pen_take(&pen, layout->note));
}

void view_table_line(const struct console *console, const struct line *line, struct pen pen)
{
    if (line->kind == LINE_HEADING)
        draw_heading(console, line->section, pen);
    else if (line->kind == LINE_CAPTION)
        pen_text(&pen, STYLE_PLAIN, line->label);
    else if (line->kind == LINE_GRAPH)
        view_graph(console, &line->section->table->series, line->number, line->section->graph_height, pen);
    else if (line->kind == LINE_TITLES)
        draw_titles(console, line->section, pen);
    else
        draw_row(console, line, pen);
}

void view_table_pinned(const struct console *console, const struct line *line, struct pen pen)
{
    (line->cells ? draw_titles : draw_heading)(console, line->section, pen);
}

int view_table_width(const struct line *line, bool pinned, int usual)
{
    const struct table *table = line->section->table;
    if (line->kind == LINE_CAPTION && !pinned)
        return text_width(line->label) + 1;
    if (line->kind == LINE_GRAPH && !pinned)
        return usual;
    const int heading =
        table ? text_width(table->title) + text_width(table->description) + text_width(table_heading_window(table).text)
              : text_width(line->section->open_view->command);
    return clamp(table_layout_width(&line->section->layout), clamp(usual, heading + 4 * COLUMN_GAP, INT16_MAX),
                 INT16_MAX);
}

/* What the window had no room for in the row itself comes first. */
void view_table_status(const struct console *console, const struct line *line, struct pen pen)
{
    const struct table_row *row = line->table_row;
    const struct table_layout *layout = &line->section->layout;
    const char *opens = line->section->open_view->view->opens, *ellipsis = console->glyphs->ellipsis;
    struct error hint;
    error_set(&hint, "  Enter: %s", opens ? opens : "");
    if (opens && *row->link)
        pen_right(&pen, STYLE_KEY, hint.text);

    struct pen name = pen;
    name.end -= pen_room(&pen) / 2;
    pen_cut_middle(&name, STYLE_FAINT, row->parent ? row->path : row->label, ellipsis);
    pen.x = name.x;
    for (size_t i = 0; i < row->table->column_count; i++) {
        struct table_text room;
        const char *title = row->table->columns[i].title, *text = cell_text(&row->cells[i], console->views.unit, &room);
        if (!*text || COLUMN_GAP + text_width(text) <= layout->cells[i])
            continue;
        if (row->cells[i].type != TABLE_TEXT)
            pen_whole(&pen, STYLE_FAINT, "  %s %s", title, text);
        else if (pen_room(&pen) > text_width(title) + 4 * COLUMN_GAP && pen_whole(&pen, STYLE_FAINT, "  %s ", title))
            pen_cut_end(&pen, STYLE_FAINT, text, ellipsis);
    }
    if (COLUMN_GAP + text_width(row_remark(row).text) > layout->note)
        draw_field(console, true, STYLE_FAINT, row_remark(row).text, pen);
}
