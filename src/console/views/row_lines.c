/* The column titles and the lines of the groups. */
#include "console/panels.h"
#include "console/screen/text_width.h"
#include "console/views/views.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum { PERCENT_WIDTH = 7, MARK_SPACING = 5 };

/* A trend is scaled to its own movement, but to no less than this share of its size, so that jitter stays small. */
#define LEAST_TREND_RANGE 0.02

/* `top` is the line under them, if they are pinned there. */
static void draw_titles(const struct console *console, const struct layout *layout, const struct line *top,
                        struct pen pen)
{
    const struct view_stack *views = &console->views;
    const bool by_name = views->sort == VALUE_NONE;
    const char *arrow = by_name != views->reverse ? console->glyphs->ascending : console->glyphs->descending;
    pen_restyle(pen, STYLE_COLUMNS);

    struct pen field = pen_take(&pen, layout->name);
    pen_whole(&field, by_name ? STYLE_SORTED : STYLE_COLUMNS, "%s %s", views->calls.shown ? "FUNCTION" : "TAG",
              by_name ? arrow : "");
    if (top && top->kind != LINE_HEADING && views->shown_count > 1 && !top->is_call && !console->scripted)
        pen_whole(&field, STYLE_COLUMNS, "%sin %s", by_name ? " " : "", panel_of(top->group)->title);
    for (size_t i = 0; i < VALUE_COUNT; i++) {
        const bool sorted = figure_columns[i].figure == views->sort;
        field = pen_take(&pen, layout->figures[i]);
        if (pen_right(&field, sorted ? STYLE_SORTED : STYLE_COLUMNS, figure_columns[i].title) && sorted) {
            if (pen_room(&field) > 2)
                pen_right(&field, STYLE_SORTED, " ");
            pen_right(&field, STYLE_SORTED, arrow);
        }
    }
    field = pen_take(&pen, layout->share);
    pen_whole(&field, STYLE_COLUMNS, "%*s", COLUMN_GAP + PERCENT_WIDTH, "SHARE");
    field = pen_take(&pen, layout->trend);
    pen_whole(&field, STYLE_COLUMNS, "%*sTREND %s", COLUMN_GAP, "",
              format_duration(trends_span(session_trends(&console->session), views->trend)).text);
}

void view_pinned(const struct console *console, const struct layout *layout, struct pen pen)
{
    const struct line *line = view_stack_pinned(&console->views);
    if (line && line->section)
        view_table_pinned(console, line, pen);
    else
        draw_titles(console, layout, line, pen);
}

/* Where the program's marks fall on the trends below. Of those that crowd, the newest stands. */
static void draw_marks(const struct console *console, struct pen pen)
{
    const int64_t span = trends_span(session_trends(&console->session), console->views.trend);
    const int64_t end = trends_end(session_trends(&console->session));
    const int width = pen_room(&pen);
    size_t count;
    const struct mark *marks = session_marks(&console->session, &count);
    for (int last = INT_MAX; span > 0 && count-- > 0;) {
        const int64_t age = value_subtract(end, marks[count].time);
        if (age < 0 || age > span)
            continue;
        struct pen tick = pen;
        tick.x += clamp((int)((double)(span - age) / (double)span * width), 0, width - 1);
        if (last - tick.x < MARK_SPACING)
            continue;
        last = tick.x;
        pen_text(&tick, STYLE_TREND, console->glyphs->mark);
    }
    const int64_t age = value_subtract(end, session_moment(&console->session)->time);
    if (console->session.in_past && span > 0 && age >= 0 && age <= span) {
        pen.x += clamp((int)((double)(span - age) / (double)span * width), 0, width - 1);
        pen_text(&pen, STYLE_BAD, console->glyphs->descending);
    }
}

static void draw_calls_heading(const struct console *console, struct pen pen)
{
    const struct code_row *code_row = &console->views.calls.subject.code_row;
    const char *const parts[] = {code_row->function, code_row->module, code_row->tag};
    const char *before = "  ";
    pen_text(&pen, STYLE_HEADING, "Calls");
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        if (!*parts[i])
            continue;
        pen_text(&pen, STYLE_FAINT, before);
        pen_cut_end(&pen, STYLE_PLAIN, parts[i], console->glyphs->ellipsis);
        before = i == 0 && *code_row->module ? " in " : " under ";
    }
    pen_whole(&pen, STYLE_FAINT, "; callers below");
    pen.x++;
    pen_repeat(&pen, STYLE_FAINT, console->glyphs->rule, pen_room(&pen));
}

static void draw_heading(const struct console *console, const struct layout *layout, enum group_id group,
                         struct pen pen)
{
    const int trend_x = layout_width(layout) - layout->trend + COLUMN_GAP;
    struct pen words = pen;
    words.end = clamp(trend_x, 0, pen.end);
    pen_text(&words, STYLE_HEADING, panel_of(group)->title);
    pen_text(&words, STYLE_PLAIN, " ");
    pen_whole(&words, STYLE_FAINT, " %s ", panel_of(group)->description);
    pen.x = words.x;
    pen_repeat(&pen, STYLE_FAINT, console->glyphs->rule, pen_room(&pen));
    pen.x = trend_x;
    if (layout->trend)
        draw_marks(console, pen);
}

static void draw_set_off(const struct console *console, enum group_id set, struct pen pen)
{
    struct error note;
    set = group_heap_set(set);
    if (console->views.calls.shown || set >= GROUP_MODULES ||
        (console->session.in_past && console->session.latest.groups[set].on))
        error_set(&note, "  This was not kept for this moment.");
    else if (session_is_live(&console->session))
        error_set(&note, "  This tag set is off; 'tagset %s on' switches it on.", group_name(set));
    else
        error_set(&note, "  This tag set was off; run with --tagsets %s.", group_name(set));
    pen_cut_end(&pen, STYLE_PLAIN, note.text, console->glyphs->ellipsis);
}

static enum style line_style(const struct line *line)
{
    if (line->kind == LINE_TOTAL)
        return STYLE_STRONG;
    if (line->kind == LINE_LOSS)
        return line->figures[VALUE_BYTES] ? STYLE_WARNING : STYLE_PLAIN;
    return line->kind == LINE_ROW ? STYLE_PLAIN : STYLE_FAINT;
}

/* A row of Summary or Functions may stand for the one that was found. */
static bool is_leaking(const struct session *session, const struct line *line)
{
    for (const struct leak *leak = session->leaks.found; leak < session->leaks.found + session->leaks.count; leak++) {
        const char *function = strrchr(leak->name, *CODE_ROW_SEPARATOR);
        if (line->kind != LINE_ROW || line->is_call || session->in_past)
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

static bool is_over_budget(const struct line *line)
{
    return line->figures[VALUE_BUDGET] != UNAVAILABLE && line->figures[VALUE_PEAK] > line->figures[VALUE_BUDGET];
}

static const char *line_flag(const struct console *console, const struct line *line)
{
    if (is_leaking(&console->session, line) || is_over_budget(line))
        return "!";
    return line_gap(line) ? "?" : " ";
}

void view_name(const struct console *console, const struct line *line, enum style style, struct pen pen)
{
    const struct glyphs *glyphs = console->glyphs;
    struct value_text room;
    const char *label = line_label(line, &room);
    /* A deep row gives up its indent before its name. */
    const int spare = pen_room(&pen) - INDENT_WIDTH - clamp(text_width(label), 0, pen_room(&pen) / 2);
    pen.x += clamp(line_indent(line), 0, spare);
    if (line->kind != LINE_TOTAL) {
        pen_text(&pen, STYLE_KEY,
                 line->fold == FOLD_OPEN     ? glyphs->open
                 : line->fold == FOLD_CLOSED ? glyphs->closed
                                             : " ");
        pen_text(&pen, STYLE_WARNING, line_flag(console, line));
    }
    pen_cut_middle(&pen, style, label, glyphs->ellipsis);
    if (line->kind == LINE_TOTAL && line_gap(line))
        pen_whole(&pen, STYLE_WARNING, " ?");
    if (*line_place(line))
        pen_whole(&pen, STYLE_FAINT, "  %s", line_place(line));
}

static enum style figure_style(const struct column *column, const struct line *line)
{
    const int64_t value = line->figures[column->figure];
    if ((column->figure == VALUE_PEAK || column->figure == VALUE_BUDGET) && is_over_budget(line))
        return STYLE_BAD;
    if (value == 0 || value == UNAVAILABLE)
        return STYLE_FAINT;
    if (column->is_change)
        return value > 0 ? STYLE_GROWN : STYLE_SHRUNK;
    return line_style(line) == STYLE_FAINT ? STYLE_PLAIN : line_style(line);
}

static void draw_share(const struct console *console, const struct line *line, struct pen pen)
{
    const struct snapshot *moment = session_moment(&console->session);
    const int64_t bytes = line->figures[VALUE_BYTES];
    if (!line->in_sum || bytes == UNAVAILABLE || pen_room(&pen) == 0)
        return;
    const int64_t total = line->group >= GROUP_FIRST_SET
                              ? snapshot_bytes(moment, GROUP_DEFAULT, tree_total_row(line->group))
                              : snapshot_bytes(moment, line->group, "Total");
    if (total <= 0)
        return;
    const double share = (double)bytes / (double)total;
    if (!pen_whole(&pen, STYLE_FAINT, "%*s ", COLUMN_GAP + PERCENT_WIDTH, format_percent(share).text) ||
        line->kind == LINE_TOTAL)
        return;
    const int eighths = (int)lround(fmin(fmax(share, 0), 1) * pen_room(&pen) * GLYPH_EIGHTHS);
    pen_repeat(&pen, STYLE_HEAP, console->glyphs->eighths[GLYPH_EIGHTHS - 1], eighths / GLYPH_EIGHTHS);
    if (eighths % GLYPH_EIGHTHS)
        pen_text(&pen, STYLE_HEAP, console->glyphs->eighths[eighths % GLYPH_EIGHTHS - 1]);
}

static void draw_trend(const struct console *console, const struct line *line, struct pen pen)
{
    const struct view_stack *views = &console->views;
    int64_t points[TREE_MAX_POINTS];
    pen.x += COLUMN_GAP;
    const size_t count = (size_t)clamp(pen_room(&pen), 0, TREE_MAX_POINTS);
    tree_trend(&views->tree, line, session_trends(&console->session), views->trend, points, count);

    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (points[i] != UNAVAILABLE) {
            low = fmin(low, (double)points[i]);
            high = fmax(high, (double)points[i]);
        }
    }
    const double step = fmax(high - low, LEAST_TREND_RANGE * fabs(high)) / (GLYPH_LEVELS - 1);
    const bool flat = high - low <= step / 2;
    for (size_t i = 0; i < count; i++) {
        if (points[i] == UNAVAILABLE)
            pen.x++;
        else if (flat)
            pen_text(&pen, STYLE_FAINT, console->glyphs->levels[0]);
        else
            pen_text(&pen, STYLE_TREND, console->glyphs->levels[lround(((double)points[i] - low) / step)]);
    }
}

void view_line(const struct console *console, const struct layout *layout, const struct line *line, struct pen pen)
{
    if (line->section) {
        view_table_line(console, line, pen);
    } else if (line->kind == LINE_TITLES) {
        draw_titles(console, layout, NULL, pen);
    } else if (line->kind == LINE_HEADING && line->is_call) {
        draw_calls_heading(console, pen);
    } else if (line->kind == LINE_HEADING) {
        draw_heading(console, layout, line->group, pen);
    } else if (line->kind == LINE_SET_OFF) {
        draw_set_off(console, line->group, pen);
    } else if (line->kind == LINE_DIVIDER) {
        pen = pen_take(&pen, layout_width(layout) - layout->share - layout->trend);
        pen_whole(&pen, STYLE_FAINT, "%s ", line->label);
        pen_repeat(&pen, STYLE_FAINT, console->glyphs->faint_rule, pen_room(&pen));
    } else {
        view_name(console, line, line_style(line), pen_take(&pen, layout->name));
        for (size_t i = 0; i < VALUE_COUNT; i++) {
            struct pen field = pen_take(&pen, layout->figures[i]);
            pen_right(&field, figure_style(&figure_columns[i], line),
                      column_text(&figure_columns[i], line, console->views.unit).text);
        }
        draw_share(console, line, pen_take(&pen, layout->share));
        draw_trend(console, line, pen_take(&pen, layout->trend));
    }
}
