/* The layout's adapter for groups of memory rows. */
#include "console/views/views.h"

#include <limits.h>
#include <math.h>
#include <string.h>

/* clang-format off */
const struct value_column value_columns[] = {
    {"LIVE",     "live",     VALUE_BYTES,         .width = 9,  .importance = 9},
    {"RESIDENT", "resident", VALUE_RESIDENT,      .width = 10, .importance = 8, .is_late = true},
    {"PEAK",     "peak",     VALUE_PEAK,          .width = 9,  .importance = 6},
    {"BUDGET",   "budget",   VALUE_BUDGET,        .width = 9,  .importance = 7},
    {"+/-MARK",  "mark",     VALUE_BYTES_CHANGE,  .width = 9,  .importance = 8, .is_change = true},
    {"BLOCKS",   "blocks",   VALUE_BLOCKS,        .width = 10, .importance = 5, .is_count = true},
    {"+/-BLK",   "blk",      VALUE_BLOCKS_CHANGE, .width = 9,  .importance = 3, .is_count = true, .is_change = true},
    {"RESERVED", "reserved", VALUE_RESERVED,      .width = 10, .importance = 4},
    {"ALLOC/s",  "rate",     VALUE_RATE,          .width = 10, .importance = 1},
    {"CALLS",    "calls",    VALUE_CALLS,         .width = 10, .importance = 1, .is_count = true, .is_late = true},
    {"CALLS/s",  "callrate", VALUE_CALL_RATE,     .width = 10, .importance = 0, .is_count = true, .is_late = true},
};
/* clang-format on */

enum {
    TREND_IMPORTANCE = 2,
    PERCENT_WIDTH = 7,
    NARROWEST_NAME = 18, /* before a column is dropped for its sake */
    USUAL_NAME = 24,
    NARROWEST_TREND = COLUMN_GAP + 11,
    USUAL_TREND = COLUMN_GAP + 20,
    WIDEST_TREND = COLUMN_GAP + TREE_MAX_POINTS,
    NARROWEST_SHARE = 18,
    WIDEST_SHARE = 40,
};

/* A trend is scaled to its own movement, but to no less than this share of its size, so that jitter stays small. */
#define LEAST_TREND_RANGE 0.02

bool column_is_used(const struct value_column *column, const struct tree *tree)
{
    for (size_t i = 0; i < tree->count; i++)
        if (tree->lines[i].values[column->value] != UNAVAILABLE)
            return true;
    return column->value == VALUE_BYTES;
}

enum row_value column_sorted(const struct view_stack *views)
{
    const struct value_column resident = {.value = VALUE_RESIDENT};
    return views->sort == VALUE_RESIDENT && !column_is_used(&resident, &views->tree) ? VALUE_BYTES : views->sort;
}

/* The column at that index in the layout. */
static const struct value_column *column_at(const struct view_stack *views, size_t index)
{
    for (int late = 0; views->width == 0 && late <= 1; late++)
        for (size_t i = 0; i < VALUE_COUNT; i++)
            if (value_columns[i].is_late == late && index-- == 0)
                return &value_columns[i];
    return &value_columns[index];
}

/* Calls and their rate belong together. */
static int importance_of(const struct value_column *column, enum row_value sorted)
{
    return tree_is_calls(sorted) && tree_is_calls(column->value) ? value_columns[0].importance : column->importance;
}

static struct value_text format(const struct value_column *column, int64_t value, enum unit unit)
{
    return (column->is_change ? format_size_change : format_size)(value, column->is_count ? UNIT_BYTES : unit);
}

static bool is_estimate(const struct value_column *column, const struct line *line)
{
    if (column->value == VALUE_BUDGET)
        return false;
    if (column->value == VALUE_RESIDENT && line->resident_is_estimate)
        return true;
    return line->estimate || (column->value == VALUE_RATE && line->values[VALUE_RATE] != 0);
}

/* Empty if the line has no such value. */
static struct value_text column_text(const struct value_column *column, const struct line *line, enum unit unit)
{
    const int64_t value = line->values[column->value];
    const bool always = column->value == VALUE_BYTES || column->value == VALUE_BYTES_CHANGE;
    if (value == UNAVAILABLE && (!always || line->kind == LINE_LOSS))
        return (struct value_text){""};
    if (line->kind == LINE_LOSS)
        return format_count(value);

    struct value_text out = format(column, value, unit);
    if (is_estimate(column, line) && value != UNAVAILABLE) {
        memmove(out.text + 1, out.text, strlen(out.text) + 1);
        out.text[0] = '~';
    }
    return out;
}

static enum style value_style(const struct value_column *column, const struct line *line)
{
    const int64_t value = line->values[column->value];
    if ((column->value == VALUE_PEAK || column->value == VALUE_BUDGET) && line_is_over_budget(line))
        return STYLE_BAD;
    if (value == 0 || value == UNAVAILABLE)
        return STYLE_FAINT;
    if (column->is_change)
        return value > 0 ? STYLE_GROWN : STYLE_SHRUNK;
    return view_line_style(line) == STYLE_FAINT ? STYLE_PLAIN : view_line_style(line);
}

/* What the line is a share of. */
static int64_t whole_of(const struct snapshot *snapshot, const struct line *line)
{
    if (line->group < GROUP_FIRST_SET)
        return snapshot_builtin_bytes(snapshot, line->group, BUILTIN_TOTAL);
    const struct row *whole = snapshot_builtin(snapshot, GROUP_DEFAULT, tree_total_row(line->group));
    return !whole ? UNAVAILABLE : line->values[VALUE_RESIDENT] != UNAVAILABLE ? whole->resident : whole->bytes;
}

static void draw_share(const struct console *console, const struct line *line, struct pen pen)
{
    const int64_t bytes = tree_size(line->values);
    if (!line->in_sum || bytes == UNAVAILABLE || pen_room(&pen) == 0)
        return;
    const int64_t total = whole_of(session_snapshot(&console->session), line);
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

static void draw_cell(const struct console *console, const struct line *line, size_t index, struct pen pen)
{
    if (index == COLUMN_SHARE) {
        draw_share(console, line, pen);
    } else if (index == COLUMN_TREND) {
        draw_trend(console, line, pen);
    } else {
        const struct value_column *column = column_at(&console->views, index);
        pen_right(&pen, value_style(column, line), column_text(column, line, console->views.unit).text);
    }
}

/* Only the extremes are formatted, since there may be 100,000 lines. */
static int value_width(const struct value_column *column, const struct tree *tree, enum unit unit)
{
    int64_t low = 0, high = 0;
    size_t longest = 0;
    bool estimate = false;
    for (const struct line *line = tree->lines; line < tree->lines + tree->count; line++) {
        const int64_t value = line->values[column->value];
        if (value == UNAVAILABLE)
            continue;
        if (line->kind == LINE_LOSS && strlen(format_count(value).text) > longest)
            longest = strlen(format_count(value).text);
        low = value < low ? value : low;
        high = larger(high, value);
        estimate |= is_estimate(column, line);
    }
    const int64_t widest =
        larger((int64_t)strlen(format(column, low, unit).text), (int64_t)strlen(format(column, high, unit).text));
    return clamp(1 + (int)larger(widest + estimate, (int64_t)longest), column->width, INT_MAX);
}

/* The names of sets, files and code are long and alike, so they are worth more than a trend. */
static void measure_names(struct view_stack *views, struct layout_column *name)
{
    int needed = views->held.name_width;
    for (const struct line *line = views->tree.lines; line < views->tree.lines + views->tree.count; line++) {
        const int width = line->section ? 0 : line_name_width(line);
        layout_widen(name, width);
        const bool is_part = line->row && line->row->kind == ROW_PART;
        if (width > needed && (line->group >= GROUP_FIRST_SET || is_part || code_row_is_code(line->path)))
            needed = width;
    }
    views->held.name_width = needed;
    name->width = clamp(needed, NARROWEST_NAME, views->calls.shown ? views->width / 2 : views->width * 2 / 5);
}

/* What is left after whole names goes to a share bar and a longer trend, and the rest to the names again. */
static void use_spare_room(struct layout *layout, bool calls, int window)
{
    struct layout_column *share = &layout->columns[COLUMN_SHARE], *trend = &layout->columns[COLUMN_TREND];
    const int spare = window - layout_width(layout);
    if (calls && spare >= NARROWEST_SHARE)
        layout_grow(layout, share, window / 2, window);
    if (trend->width && spare >= USUAL_TREND - NARROWEST_TREND + NARROWEST_SHARE) {
        share->width = clamp(spare / 3, NARROWEST_SHARE, WIDEST_SHARE);
        layout->name.width += clamp((spare - 2 * NARROWEST_SHARE) / 6, 0, USUAL_NAME);
    }
    if (trend->width)
        layout_grow(layout, trend, WIDEST_TREND, window);
    layout_grow(layout, &layout->name, INT_MAX, window);
}

/* Unless they order the rows, calls get only the room that whole names leave. */
static void drop_calls_for_names(struct view_stack *views)
{
    struct layout *layout = &views->layout;
    for (size_t i = VALUE_COUNT; views->width && !tree_is_calls(views->sort) && i-- > 0;)
        if (tree_is_calls(column_at(views, i)->value) &&
            layout_width(layout) - layout->name.width + layout->name.whole > views->width)
            layout->columns[i].width = 0;
}

static void hold_resident(struct view_stack *views)
{
    for (const struct line *line = views->tree.lines; line < views->tree.lines + views->tree.count; line++)
        if (line->values[VALUE_RESIDENT] != UNAVAILABLE)
            views->held.resident_groups |= UINT32_C(1) << line->group;
}

void columns_lay_out_groups(struct view_stack *views, const struct trends *trends)
{
    struct layout *layout = &views->layout;
    const bool calls = views->calls.shown;
    const int trend = calls ? 0 : views->width ? NARROWEST_TREND : USUAL_TREND;
    snprintf(views->trend_title, sizeof views->trend_title, "TREND %s",
             format_duration(trends_span(trends, views->trend)).text);
    *layout = (struct layout){.name = {calls ? "FUNCTION" : "TAG", .whole = USUAL_NAME},
                              .columns[COLUMN_SHARE] = {"  SHARE", .is_text = true},
                              .columns[COLUMN_TREND] = {views->trend_title, TREND_IMPORTANCE, .is_text = true,
                                                        .width = trend, .whole = trend},
                              .count = COLUMN_TREND + 1,
                              .sorted = NO_COLUMN,
                              .by_name = views->sort == VALUE_NONE,
                              .arrow_first = true,
                              .draw_cell = draw_cell};
    const enum row_value sorted = column_sorted(views);
    hold_resident(views);
    for (size_t i = 0; i < VALUE_COUNT; i++) {
        const struct value_column *column = column_at(views, i);
        const bool is_shown =
            column->value == VALUE_RESIDENT ? views->held.resident_groups != 0 : column_is_used(column, &views->tree);
        const int width = is_shown ? value_width(column, &views->tree, views->unit) : 0;
        layout->columns[i] =
            (struct layout_column){column->title, importance_of(column, sorted),
                                   .essential = column->value == VALUE_BYTES, .width = width, .whole = width};
        if (column->value == sorted)
            layout->sorted = i;
    }
    measure_names(views, &layout->name);
    drop_calls_for_names(views);
    layout_fit(layout, views->width);
    if (views->width)
        use_spare_room(layout, calls, views->width);
}
