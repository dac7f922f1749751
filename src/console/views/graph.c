/* A table's series as a graph of bars, with the newest at the right and a line at the threshold. */
#include "console/screen/text_width.h"
#include "console/views/views.h"

#include <math.h>

static double highest_of(const double *values, size_t count)
{
    double highest = NAN;
    for (size_t i = 0; i < count; i++)
        highest = fmax(highest, values[i]);
    return highest;
}

/* Where there are more values than columns, each column shows the highest of its own, so that no peak is lost. */
static double column_value(const struct table_series *series, size_t column, size_t columns)
{
    const size_t first = column * series->count / columns, end = (column + 1) * series->count / columns;
    return highest_of(series->values + first, end - first);
}

static void draw_caption(const struct console *console, const struct table_series *series, struct pen pen)
{
    pen_cut_end(&pen, STYLE_PLAIN, series->title, console->glyphs->ellipsis);
    pen_whole(&pen, STYLE_FAINT, ", the last %zu: highest %s", series->count,
              table_value_text(series->type, highest_of(series->values, series->count)).text);
    if (series->threshold > 0)
        pen_whole(&pen, STYLE_FAINT, ", line at %s", table_value_text(series->type, series->threshold).text);
}

/* A value that is not zero always shows. */
static int eighths_of(double value, double top, int height)
{
    return value > 0 ? (int)ceil(fmin(value / top, 1) * height * GLYPH_EIGHTHS) : 0;
}

void view_graph(const struct console *console, const struct table_series *series, int row, int height, struct pen pen)
{
    if (row == height) {
        draw_caption(console, series, pen);
        return;
    }
    const struct glyphs *glyphs = console->glyphs;
    const double top = fmax(fmax(highest_of(series->values, series->count), series->threshold), 0);
    const struct value_text top_text = table_value_text(series->type, top);
    const struct value_text line_text = table_value_text(series->type, series->threshold);
    const bool has_line =
        series->threshold > 0 && (eighths_of(series->threshold, top, height) - 1) / GLYPH_EIGHTHS == row;
    const char *label = has_line ? line_text.text : row == height - 1 ? top_text.text : "";

    struct pen axis = pen_take(&pen, 1 + clamp(text_width(top_text.text), text_width(line_text.text), INT16_MAX));
    pen_right(&axis, has_line ? STYLE_WARNING : STYLE_FAINT, label);
    pen.x++;
    pen_text(&pen, STYLE_FAINT, *label ? glyphs->axis_tick : glyphs->axis);

    const size_t room = (size_t)clamp(pen_room(&pen), 0, INT16_MAX),
                 columns = series->count < room ? series->count : room;
    for (size_t column = 0; column < room; column++) {
        const double value = column + columns < room ? NAN : column_value(series, column + columns - room, columns);
        const int eighths = clamp(eighths_of(value, top, height) - row * GLYPH_EIGHTHS, 0, GLYPH_EIGHTHS);
        if (eighths > 0)
            pen_text(&pen, series->threshold > 0 && value > series->threshold ? STYLE_BAD : STYLE_TREND,
                     glyphs->heights[eighths - 1]);
        else
            pen_text(&pen, STYLE_WARNING, has_line ? glyphs->threshold : " ");
    }
}
