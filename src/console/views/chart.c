/* The trends of one row over the whole window: a title, the plot, the time axis, its labels and the marks' names. */
#include "console/screen/text_width.h"
#include "console/views/views.h"

#include <math.h>

enum { ROWS_UNDER_PLOT = 3, ROWS_PER_TICK = 4, COLUMNS_PER_TICK = 16, NARROWEST_PLOT = 8 };

/* Under this, two decimals would give several ticks the same label. */
enum { LEAST_IN_MIB = 100 << 10 };

struct chart {
    const struct console *console;
    struct grid *grid;
    int x, y, width, height; /* of the plot */
    int64_t points[TREE_MAX_POINTS];
    int count;
    double low, high; /* at its bottom and top */
    int64_t span;
};

static void read_points(struct chart *chart, const struct line *line, int count)
{
    const struct console *console = chart->console;
    chart->count = clamp(count, 1, TREE_MAX_POINTS);
    tree_trend(&console->views.tree, line, session_trends(&console->session), console->views.trend, chart->points,
               (size_t)chart->count);
}

/* The axis covers the row's own movement, since a leak is often small beside its row. False if nothing is known. */
static bool find_range(struct chart *chart)
{
    double low = INFINITY, high = -INFINITY;
    for (int i = 0; i < chart->count; i++) {
        if (chart->points[i] != UNAVAILABLE) {
            low = fmin(low, (double)chart->points[i]);
            high = fmax(high, (double)chart->points[i]);
        }
    }
    const double margin = fmax(fmax((high - low) / 8, fabs(high) / 200), 1);
    chart->low = low >= 0 ? fmax(low - margin, 0) : low - margin;
    if (low == high && low > 0) /* no movement, so the labels would all be alike */
        chart->low = 0;
    chart->high = fmax(high, low + margin);
    return low <= high;
}

/* The value at the top of a row of the plot, counted from the top. */
static struct value_text label_of(const struct chart *chart, int row)
{
    const double value = chart->high - (chart->high - chart->low) * row / chart->height;
    const bool too_small =
        chart->console->views.unit == UNIT_MIB && fabs(chart->high) + fabs(chart->low) < LEAST_IN_MIB;
    return format_size(llround(fmax(fmin(value, 0x1p62), -0x1p62)), too_small ? UNIT_AUTO : chart->console->views.unit);
}

static bool has_tick(const struct chart *chart, int row)
{
    return row == chart->height || (row % ROWS_PER_TICK == 0 && row + 1 < chart->height);
}

static void draw_value_axis(const struct chart *chart)
{
    const struct glyphs *glyphs = chart->console->glyphs;
    for (int row = 0; row <= chart->height; row++) {
        struct pen pen = pen_at(chart->grid, 0, chart->y + row);
        pen.end = chart->x;
        pen_right(&pen, STYLE_FAINT,
                  row == chart->height   ? glyphs->axis_corner
                  : has_tick(chart, row) ? glyphs->axis_tick
                                         : glyphs->axis);
        pen.end--;
        if (has_tick(chart, row))
            pen_right(&pen, STYLE_PLAIN, label_of(chart, row).text);
    }
}

static void draw_columns(const struct chart *chart)
{
    for (int x = 0; x < chart->width; x++) {
        const int64_t value = chart->points[x * chart->count / chart->width];
        if (value == UNAVAILABLE)
            continue;
        const double part = ((double)value - chart->low) / (chart->high - chart->low);
        int eighths =
            clamp((int)lround(part * chart->height * GLYPH_EIGHTHS), value != 0, chart->height * GLYPH_EIGHTHS);
        for (int y = chart->y + chart->height - 1; eighths > 0; y--, eighths -= GLYPH_EIGHTHS) {
            struct pen pen = pen_at(chart->grid, chart->x + x, y);
            pen_text(&pen, STYLE_TREND, chart->console->glyphs->heights[clamp(eighths, 1, GLYPH_EIGHTHS) - 1]);
        }
    }
}

static void draw_time_axis(const struct chart *chart)
{
    const struct session *session = &chart->console->session;
    const bool is_now = session_is_live(session) && !session_is_paused(session);
    struct pen pen = pen_at(chart->grid, chart->x, chart->y + chart->height);
    pen_repeat(&pen, STYLE_FAINT, chart->console->glyphs->rule, chart->width);

    pen = pen_at(chart->grid, chart->x, chart->y + chart->height + 1);
    pen_right(&pen, STYLE_PLAIN, is_now ? " now" : " 0s");
    const int ticks = clamp(chart->width / COLUMNS_PER_TICK, 1, 6);
    for (int i = 0; i < ticks && chart->span > 0; i++) {
        pen.x = chart->x + i * chart->width / ticks;
        pen_whole(&pen, STYLE_PLAIN, "-%s", format_duration(chart->span / ticks * (ticks - i)).text);
    }
}

/* Puts a sign on the axis, and its name under it, as far as that is free. Names are taken from right to left. */
static void draw_event(const struct chart *chart, int64_t time, enum style style, const char *sign, const char *name,
                       int *free_until)
{
    const int x = chart->x + view_trend_column(chart->console, time, chart->width);
    if (x < chart->x)
        return;
    struct pen pen = pen_at(chart->grid, x, chart->y + chart->height);
    pen_text(&pen, style, sign);
    if (!name || x >= *free_until)
        return;
    const int width = clamp(text_width(name), 0, chart->width / 3);
    pen = pen_at(chart->grid, clamp(x, 0, *free_until - width), chart->y + chart->height + 2);
    pen.end = clamp(pen.x + width, 0, *free_until);
    *free_until = pen.x - COLUMN_GAP;
    pen_cut_end(&pen, style, name, chart->console->glyphs->ellipsis);
}

static void draw_events(const struct chart *chart)
{
    const struct session *session = &chart->console->session;
    const struct glyphs *glyphs = chart->console->glyphs;
    int free_until = chart->grid->width;
    size_t count;
    const struct mark *marks = session_marks(session, &count);
    while (count-- > 0)
        draw_event(chart, marks[count].time, STYLE_KEY, glyphs->mark, marks[count].name, &free_until);
    if (session->mark.set)
        draw_event(chart, session->mark.snapshot.time, STYLE_KEY, "m", NULL, NULL);
    if (session->in_past)
        draw_event(chart, session->frozen.time, STYLE_BAD, glyphs->pointer, NULL, NULL);
}

static void draw_title(const struct console *console, const struct line *line, int64_t highest, struct pen pen)
{
    const enum unit unit = console->views.unit;
    const int64_t peak = line->values[VALUE_PEAK], change = line->values[VALUE_BYTES_CHANGE];
    const char *about = line->estimate ? "~" : "";
    struct text since = {0};
    if (change != UNAVAILABLE)
        since = text_format("  since mark %s%s", about, format_size_change(change, unit).text);
    const struct text values =
        text_format("  live %s%s  %s %s%s%s", about, format_size(line->values[VALUE_BYTES], unit).text,
                    peak == UNAVAILABLE ? "highest" : "peak", about,
                    format_size(peak == UNAVAILABLE ? highest : peak, unit).text, since.text);
    pen_restyle(pen, STYLE_COLUMNS);
    if (pen_room(&pen) > text_width(values.text) + NARROWEST_PLOT)
        pen_right(&pen, STYLE_COLUMNS, values.text);
    pen_cut_middle(&pen, STYLE_COLUMNS, line_title(line).text, console->glyphs->ellipsis);
}

void view_chart(const struct console *console, struct grid *grid, int y, int end)
{
    const struct line *line = view_stack_selected(&console->views);
    const struct trends *trends = session_trends(&console->session);
    struct chart chart = {.console = console,
                          .grid = grid,
                          .y = y + 1,
                          .height = end - y - 1 - ROWS_UNDER_PLOT,
                          .span = trends_span(trends, console->views.trend)};
    if (!line || line->section)
        return;
    read_points(&chart, line, TREE_MAX_POINTS);
    int64_t highest = UNAVAILABLE;
    for (int i = 0; i < chart.count; i++)
        highest = larger(highest, chart.points[i]);
    draw_title(console, line, highest, pen_at(grid, 0, y));
    if (chart.height < 1)
        return;
    if (!find_range(&chart)) {
        struct pen pen = pen_at(grid, COLUMN_GAP, chart.y + 1);
        pen_text(&pen, STYLE_FAINT, "This row has no history.");
        return;
    }

    for (int row = 0; row <= chart.height; row++)
        chart.x = clamp(text_width(label_of(&chart, row).text) + COLUMN_GAP + 1, chart.x, grid->width);
    chart.width = grid->width - chart.x;
    if (chart.width < NARROWEST_PLOT)
        return;
    read_points(&chart, line, chart.width);
    draw_value_axis(&chart);
    draw_columns(&chart);
    draw_time_axis(&chart);
    draw_events(&chart);
}
