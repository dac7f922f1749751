/* The lines of sheets. */
#include "console/screen/text_width.h"
#include "console/views/views.h"

#include <string.h>

static const enum style tone_styles[SHEET_TONE_COUNT] = {[SHEET_PLAIN] = STYLE_PLAIN,
                                                         [SHEET_STRONG] = STYLE_STRONG,
                                                         [SHEET_FAINT] = STYLE_FAINT,
                                                         [SHEET_WARNING] = STYLE_WARNING,
                                                         [SHEET_BAD] = STYLE_BAD};

/* The basis is worth more than the description. */
static void draw_heading(const struct console *console, const struct section *section, struct pen pen)
{
    const struct sheet *sheet = section->sheet;
    pen_cut_end(&pen, STYLE_HEADING, sheet ? sheet->title : section->card->command, console->glyphs->ellipsis);
    pen.x++;
    if (sheet) {
        struct error basis;
        error_set(&basis, " %s", sheet_heading_basis(sheet).text);
        if (basis.text[1])
            pen_right(&pen, STYLE_FAINT, basis.text);
        if (*sheet->description)
            pen_whole(&pen, STYLE_FAINT, " %s ", sheet->description);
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
    const struct sheet *sheet = section->sheet;
    const struct sheet_layout *layout = &section->layout;
    const struct glyphs *glyphs = console->glyphs;
    const bool reverse = console->listing.reverse;
    const bool by_name = strcmp(console->listing.sheet_sort, SORT_BY_NAME) == 0 && sheet->order != SHEET_FIXED;
    pen_restyle(pen, STYLE_COLUMNS);
    struct pen field = pen_take(&pen, layout->name);
    pen_whole(&field, by_name ? STYLE_SORTED : STYLE_COLUMNS, "%s", sheet->row_title);
    if (by_name)
        pen_whole(&field, STYLE_SORTED, " %s", reverse ? glyphs->descending : glyphs->ascending);
    for (size_t i = 0; i < sheet->column_count; i++) {
        const bool is_text = sheet->columns[i].type == SHEET_TEXT, sorted = i == layout->sorted;
        struct error title;
        error_set(&title, "%s%s%s", sheet->columns[i].title, sorted ? " " : "",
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
    const struct sheet *sheet = line->section->sheet;
    const struct sheet_layout *layout = &line->section->layout;
    const enum style style = line->sheet_row ? tone_styles[line->sheet_row->tone] : STYLE_FAINT;
    view_name(console, line, style, pen_take(&pen, layout->name));
    for (size_t i = 0; i < sheet->column_count; i++) {
        const struct sheet_cell *cell = &line->cells[i];
        const bool is_nothing = !sheet_cell_is_known(cell) || (sheet_cell_is_number(cell) && cell->value == 0);
        struct sheet_text room;
        if (layout->cells[i])
            draw_field(console, sheet->columns[i].type == SHEET_TEXT && !sheet_cell_is_number(cell),
                       is_nothing ? STYLE_FAINT : style, cell_text(cell, console->listing.unit, &room),
                       pen_take(&pen, layout->cells[i]));
    }
    if (line->sheet_row && layout->note)
        draw_field(console, true, STYLE_FAINT, row_remark(line->sheet_row).text, pen_take(&pen, layout->note));
}

void view_sheet_line(const struct console *console, const struct line *line, struct pen pen)
{
    if (line->kind == LINE_HEADING)
        draw_heading(console, line->section, pen);
    else if (line->kind == LINE_LEAD)
        pen_text(&pen, STYLE_PLAIN, line->label);
    else if (line->kind == LINE_GRAPH)
        view_graph(console, &line->section->sheet->series, line->number, line->section->graph_height, pen);
    else if (line->kind == LINE_TITLES)
        draw_titles(console, line->section, pen);
    else
        draw_row(console, line, pen);
}

void view_sheet_pinned(const struct console *console, const struct line *line, struct pen pen)
{
    (line->cells ? draw_titles : draw_heading)(console, line->section, pen);
}

int view_sheet_width(const struct line *line, bool pinned, int usual)
{
    const struct sheet *sheet = line->section->sheet;
    if (line->kind == LINE_LEAD && !pinned)
        return measure_text(line->label) + 1;
    if (line->kind == LINE_GRAPH && !pinned)
        return usual;
    const int heading = sheet ? measure_text(sheet->title) + measure_text(sheet->description) +
                                    measure_text(sheet_heading_basis(sheet).text)
                              : measure_text(line->section->card->command);
    return clamp(sheet_layout_width(&line->section->layout), clamp(usual, heading + 4 * COLUMN_GAP, INT16_MAX),
                 INT16_MAX);
}

/* What the window had no room for in the row itself comes first. */
void view_sheet_status(const struct console *console, const struct line *line, struct pen pen)
{
    const struct sheet_row *row = line->sheet_row;
    const struct sheet_layout *layout = &line->section->layout;
    const char *opens = line->section->card->view->opens, *ellipsis = console->glyphs->ellipsis;
    struct error hint;
    error_set(&hint, "  Enter: %s", opens ? opens : "");
    if (opens && *row->link)
        pen_right(&pen, STYLE_KEY, hint.text);

    struct pen name = pen;
    name.end -= pen_room(&pen) / 2;
    pen_cut_middle(&name, STYLE_FAINT, row->parent ? row->path : row->label, ellipsis);
    pen.x = name.x;
    for (size_t i = 0; i < row->sheet->column_count; i++) {
        struct sheet_text room;
        const char *title = row->sheet->columns[i].title,
                   *text = cell_text(&row->cells[i], console->listing.unit, &room);
        if (!*text || COLUMN_GAP + measure_text(text) <= layout->cells[i])
            continue;
        if (row->cells[i].type != SHEET_TEXT)
            pen_whole(&pen, STYLE_FAINT, "  %s %s", title, text);
        else if (pen_room(&pen) > measure_text(title) + 4 * COLUMN_GAP && pen_whole(&pen, STYLE_FAINT, "  %s ", title))
            pen_cut_end(&pen, STYLE_FAINT, text, ellipsis);
    }
    if (COLUMN_GAP + measure_text(row_remark(row).text) > layout->note)
        draw_field(console, true, STYLE_FAINT, row_remark(row).text, pen);
}
