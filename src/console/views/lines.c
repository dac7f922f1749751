/* Draws the lines of groups and tables alike: headings, column titles and rows. The layout's adapter draws the cells.
 */
#include "console/panels.h"
#include "console/screen/text_width.h"
#include "console/views/views.h"
#include "snapshot/stack_table.h"

#include <limits.h>
#include <string.h>

enum { MARK_SPACING = 5 };

static const struct layout *layout_of(const struct console *console, const struct line *line)
{
    return line && line->section ? &line->section->layout : &console->views.layout;
}

static int graphs_width(const struct layout *groups)
{
    return groups->columns[COLUMN_SHARE].width + groups->columns[COLUMN_TREND].width;
}

void view_field(const struct console *console, bool at_left, enum style style, const char *text, struct pen pen)
{
    if (!at_left && pen_right(&pen, style, text))
        return;
    pen.x += COLUMN_GAP;
    pen_cut_end(&pen, style, text, console->glyphs->ellipsis);
}

static const char *sort_arrow(const struct console *console, bool is_text)
{
    return is_text != console->views.reverse ? console->glyphs->ascending : console->glyphs->descending;
}

static void draw_title(const struct console *console, const struct layout *layout, size_t index, struct pen pen)
{
    const struct layout_column *column = &layout->columns[index];
    const char *arrow = sort_arrow(console, column->is_text), *title = column->title;
    const bool tight = column->width <= text_width(title) + 2;
    if (index != layout->sorted)
        view_field(console, column->is_text, STYLE_COLUMNS, title, pen);
    else if (layout->arrow_first)
        view_field(console, false, STYLE_SORTED, text_format("%s%s%s", arrow, tight ? "" : " ", title).text, pen);
    else
        view_field(console, column->is_text, STYLE_SORTED, text_format("%s %s", title, arrow).text, pen);
}

/* `group` names the group whose heading has scrolled out of sight; or NULL. */
static void draw_titles(const struct console *console, const struct layout *layout, const char *group, struct pen pen)
{
    pen_restyle(pen, STYLE_COLUMNS);
    struct pen name = pen_take(&pen, layout->name.width);
    if (pen_whole(&name, layout->by_name ? STYLE_SORTED : STYLE_COLUMNS, "%s", layout->name.title) && layout->by_name)
        pen_whole(&name, STYLE_SORTED, " %s", sort_arrow(console, true));
    if (group)
        pen_whole(&name, STYLE_COLUMNS, " in %s", group);
    for (size_t i = 0; i < layout->count; i++)
        if (layout->columns[i].width)
            draw_title(console, layout, i, pen_take(&pen, layout->columns[i].width));
}

int view_trend_column(const struct console *console, int64_t time, int width)
{
    const struct trends *trends = session_trends(&console->session);
    const int64_t span = trends_span(trends, console->views.trend), age = value_subtract(trends_end(trends), time);
    if (age < 0 || age > span || span == 0)
        return -1;
    return clamp((int)((double)(span - age) / (double)span * width), 0, width - 1);
}

/* Where the program's marks fall on the trends below. Of marks that crowd, only the newest is drawn. */
static void draw_marks(const struct console *console, struct pen pen)
{
    const struct session *session = &console->session;
    size_t count;
    const struct mark *marks = session_marks(session, &count);
    for (int last = INT_MAX; count-- > 0;) {
        const int x = view_trend_column(console, marks[count].time, pen_room(&pen));
        if (x < 0 || last - x < MARK_SPACING)
            continue;
        last = x;
        struct pen tick = pen_at(pen.grid, pen.x + x, pen.y);
        pen_text(&tick, STYLE_TREND, console->glyphs->mark);
    }
    const int shown = view_trend_column(console, session_snapshot(session)->time, pen_room(&pen));
    pen.x += shown;
    if (session->in_past && shown >= 0)
        pen_text(&pen, STYLE_BAD, console->glyphs->descending);
}

static void draw_calls_subject(const struct console *console, struct pen *pen)
{
    const struct code_row *code_row = &console->views.calls.subject.code_row;
    const char *const parts[] = {code_row->function, code_row->module, code_row->tag};
    const char *before = "  ";
    pen_text(pen, STYLE_HEADING, "Calls");
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        if (!*parts[i])
            continue;
        pen_text(pen, STYLE_FAINT, before);
        pen_cut_end(pen, STYLE_PLAIN, parts[i], console->glyphs->ellipsis);
        before = i == 0 && *code_row->module ? " in " : " under ";
    }
    pen_whole(pen, STYLE_FAINT, "; callers below");
    pen->x++;
}

struct heading {
    const char *title, *description;
    struct window_text window;
};

static struct heading heading_of(const struct line *line)
{
    if (!line->section)
        return (struct heading){panel_of(line->group)->title, .description = panel_of(line->group)->description};
    const struct table *table = line->section->table;
    if (!table)
        return (struct heading){line->section->open_view->command, .description = ""};
    return (struct heading){table->title, table->description, table_heading_window(table)};
}

/* A table's window is worth more than its description, and a group's description leaves the trends to the marks. */
static void draw_heading(const struct console *console, const struct line *line, struct pen pen)
{
    const struct heading heading = heading_of(line);
    const int trend = line->section ? 0 : console->views.layout.columns[COLUMN_TREND].width;
    struct pen marks = pen;
    marks.x = trend ? layout_width(&console->views.layout) - trend + COLUMN_GAP : pen.end;
    if (line->is_call) {
        draw_calls_subject(console, &pen);
    } else {
        pen_cut_end(&pen, STYLE_HEADING, heading.title, console->glyphs->ellipsis);
        pen.x++;
        if (*heading.window.text)
            pen_right(&pen, STYLE_FAINT, text_format(" %s", heading.window.text).text);
        if (*heading.description && pen.x + text_width(heading.description) + 2 <= marks.x)
            pen_whole(&pen, STYLE_FAINT, " %s ", heading.description);
    }
    pen_repeat(&pen, STYLE_FAINT, console->glyphs->rule, pen_room(&pen));
    if (trend)
        draw_marks(console, marks);
}

static struct text why_set_is_off(const struct console *console, enum group_id set)
{
    if (console->views.calls.shown || set >= GROUP_MODULES ||
        (console->session.in_past && console->session.latest.groups[set].on))
        return text_format("This was not kept for this moment.");
    if (session_is_live(&console->session))
        return text_format("This tag set is off; 'tagset %s on' switches it on.", group_name(set));
    return text_format("This tag set was off; run with --tagsets %s.", group_name(set));
}

enum style view_line_style(const struct line *line)
{
    static const enum style severity_styles[TABLE_SEVERITY_COUNT] = {[TABLE_PLAIN] = STYLE_PLAIN,
                                                                     [TABLE_STRONG] = STYLE_STRONG,
                                                                     [TABLE_FAINT] = STYLE_FAINT,
                                                                     [TABLE_WARNING] = STYLE_WARNING,
                                                                     [TABLE_BAD] = STYLE_BAD};
    if (line->table_row)
        return severity_styles[line->table_row->severity];
    if (line->kind == LINE_TOTAL)
        return STYLE_STRONG;
    if (line->kind == LINE_LOSS)
        return line->values[VALUE_BYTES] ? STYLE_WARNING : STYLE_PLAIN;
    return line->kind == LINE_ROW ? STYLE_PLAIN : STYLE_FAINT;
}

/* A row of Summary or Functions may stand for the leaking row. */
static bool is_leaking(const struct session *session, const struct line *line)
{
    for (const struct leak *leak = session->leaks.found; leak < session->leaks.found + session->leaks.count; leak++) {
        const char *function = strrchr(leak->name, *CODE_ROW_SEPARATOR);
        if (line->kind != LINE_ROW || line->is_call || (session->in_past && !session_shows_peak(session)))
            return false;
        if (leak->group == (line->group == GROUP_SUMMARY ? GROUP_DEFAULT : line->group) &&
            strcmp(leak->name, line->path) == 0)
            return true;
        if (leak->group == GROUP_DEFAULT && line->group == GROUP_FUNCTIONS && function &&
            strcmp(function + 1, line->path) == 0)
            return true;
    }
    return false;
}

static const char *line_flag(const struct console *console, const struct line *line)
{
    if (is_leaking(&console->session, line) || line_is_over_budget(line))
        return "!";
    return line_gap(line) ? "?" : " ";
}

/* Scripts find a measured row by its first word. */
static const char *fold_sign(const struct console *console, const struct line *line)
{
    if (line->fold == FOLD_OPEN)
        return console->glyphs->open;
    const bool is_bare = console->scripted && line->row && line->row->kind == ROW_RESIDENT;
    return line->fold == FOLD_CLOSED && !is_bare ? console->glyphs->closed : " ";
}

/* Where room is short, a nameless function gives up its module, which the row above shows, for its caller. */
static void draw_label(const struct console *console, const struct line *line, const char *label, struct pen *pen)
{
    const char *ellipsis = console->glyphs->ellipsis, *offset = strstr(label, OFFSET_SIGN);
    const struct text caller = line_caller(line);
    const bool is_short = text_width(label) + text_width(caller.text) > pen_room(pen);
    if (*caller.text && is_short && offset && line->depth > 0) {
        pen_text(pen, view_line_style(line), ellipsis);
        label = offset;
    }
    pen_cut_middle(pen, view_line_style(line), label, ellipsis);
    if (*caller.text && pen_room(pen) > (int)sizeof " under ")
        pen_cut_end(pen, STYLE_FAINT, caller.text, ellipsis);
}

static void draw_name(const struct console *console, const struct line *line, struct pen pen)
{
    struct value_text room;
    const char *label = line_label(line, &room);
    /* A deep row gives up its indent before its name. */
    const int spare = pen_room(&pen) - INDENT_WIDTH - clamp(text_width(label), 0, pen_room(&pen) / 2);
    pen.x += clamp(line_indent(line), 0, spare);
    if (line->kind != LINE_TOTAL) {
        pen_text(&pen, STYLE_KEY, fold_sign(console, line));
        pen_text(&pen, STYLE_WARNING, line_flag(console, line));
    }
    draw_label(console, line, label, &pen);
    if (line->kind == LINE_TOTAL && line_gap(line))
        pen_whole(&pen, STYLE_WARNING, " ?");
    if (*line_place(line))
        pen_whole(&pen, STYLE_FAINT, "  %s", line_place(line));
}

static void draw_row(const struct console *console, const struct line *line, struct pen pen)
{
    const struct layout *layout = layout_of(console, line);
    draw_name(console, line, pen_take(&pen, layout->name.width));
    for (size_t i = 0; i < layout->count; i++)
        if (layout->columns[i].width)
            layout->draw_cell(console, line, i, pen_take(&pen, layout->columns[i].width));
}

void view_line(const struct console *console, const struct line *line, struct pen pen)
{
    const struct layout *layout = layout_of(console, line);
    switch (line->kind) {
    case LINE_HEADING:
        draw_heading(console, line, pen);
        break;
    case LINE_TITLES:
        draw_titles(console, layout, NULL, pen);
        break;
    case LINE_CAPTION:
        pen_text(&pen, STYLE_PLAIN, line->label);
        break;
    case LINE_GRAPH:
        view_graph(console, &line->section->table->series, line->number, line->section->graph_height, pen);
        break;
    case LINE_SET_OFF:
        view_field(console, true, STYLE_PLAIN, why_set_is_off(console, group_heap_set(line->group)).text, pen);
        break;
    case LINE_DIVIDER:
        pen = pen_take(&pen, layout_width(layout) - graphs_width(layout));
        pen_whole(&pen, STYLE_FAINT, "%s ", line->label);
        pen_repeat(&pen, STYLE_FAINT, console->glyphs->faint_rule, pen_room(&pen));
        break;
    default:
        draw_row(console, line, pen);
    }
}

void view_pinned(const struct console *console, struct pen pen)
{
    const struct line *top = view_stack_pinned(&console->views);
    const bool names_group = top && !top->section && top->kind != LINE_HEADING && !top->is_call &&
                             console->views.shown_count > 1 && !console->scripted;
    if (top && top->section && !top->cells)
        draw_heading(console, top, pen);
    else
        draw_titles(console, layout_of(console, top), names_group ? panel_of(top->group)->title : NULL, pen);
}

/* The highlight stops before the graphs, which would read as their own negative. In a table's caption and graph it only
 * shows where the user has come to. */
void view_cursor(const struct console *console, const struct line *line, struct pen pen)
{
    if (line->section && !line->cells)
        pen.end = console->views.anchor.chosen;
    else if (!line->section && line->kind != LINE_SET_OFF)
        pen.end -= graphs_width(&console->views.layout) - 1;
    pen_restyle(pen, STYLE_CURSOR);
}

int view_table_width(const struct line *line, bool pinned, int usual)
{
    if (!pinned && (line->kind == LINE_CAPTION || line->kind == LINE_GRAPH))
        return line->kind == LINE_CAPTION ? text_width(line->label) + 1 : usual;
    const struct heading heading = heading_of(line);
    const int words = text_width(heading.title) + text_width(heading.description) + text_width(heading.window.text);
    return clamp(layout_width(&line->section->layout), clamp(usual, words + 4 * COLUMN_GAP, INT16_MAX), INT16_MAX);
}
