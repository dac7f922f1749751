#include "console/views/columns.h"

#include "console/screen/text_width.h"
#include "session/code_rows.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* clang-format off */
const struct column figure_columns[] = {
    {"LIVE",     "live",     VALUE_BYTES,         .width = 9,  .importance = 9},
    {"PEAK",     "peak",     VALUE_PEAK,          .width = 9,  .importance = 6},
    {"BUDGET",   "budget",   VALUE_BUDGET,        .width = 9,  .importance = 7},
    {"+/-MARK",  "mark",     VALUE_BYTES_CHANGE,  .width = 9,  .importance = 7, .is_change = true},
    {"BLOCKS",   "blocks",   VALUE_BLOCKS,        .width = 10, .importance = 5, .is_count = true},
    {"+/-BLK",   "blk",      VALUE_BLOCKS_CHANGE, .width = 9,  .importance = 3, .is_count = true, .is_change = true},
    {"RESERVED", "reserved", VALUE_RESERVED,      .width = 10, .importance = 4},
    {"ALLOC/s",  "rate",     VALUE_RATE,          .width = 10, .importance = 1},
};
/* clang-format on */

enum {
    TREND_IMPORTANCE = 2,
    SORTED_IMPORTANCE = 8,
    NARROWEST_NAME = 18, /* before a column is dropped for its sake */
    USUAL_NAME = 24,
    NARROWEST_TREND = COLUMN_GAP + 11,
    USUAL_TREND = COLUMN_GAP + 20,
    WIDEST_TREND = COLUMN_GAP + TREE_MAX_POINTS,
    NARROWEST_SHARE = 18,
    WIDEST_SHARE = 40,
};

bool column_is_used(const struct column *column, const struct tree *tree)
{
    for (size_t i = 0; i < tree->count; i++)
        if (tree->lines[i].figures[column->figure] != UNAVAILABLE)
            return true;
    return column->figure == VALUE_BYTES;
}

static struct value_text format(const struct column *column, int64_t value, enum unit unit)
{
    return (column->is_change ? format_size_change : format_size)(value, column->is_count ? UNIT_BYTES : unit);
}

static bool is_estimate(const struct column *column, const struct line *line)
{
    if (column->figure == VALUE_BUDGET)
        return false;
    return line->estimate || (column->figure == VALUE_RATE && line->figures[VALUE_RATE] != 0);
}

struct value_text column_text(const struct column *column, const struct line *line, enum unit unit)
{
    const int64_t value = line->figures[column->figure];
    const bool always = column->figure == VALUE_BYTES || column->figure == VALUE_BYTES_CHANGE;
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

const char *line_label(const struct line *line, struct value_text *room)
{
    if (line->kind == LINE_SELF)
        return line->is_call ? "(no caller known)" : "(self)";
    if (line->kind != LINE_MORE && line->kind != LINE_TABLE_MORE)
        return line->kind == LINE_GONE ? "(gone)" : line->label;
    snprintf(room->text, sizeof room->text, "(%zu more)", line->hidden);
    return room->text;
}

bool line_is_function(const struct line *line)
{
    struct subject subject;
    if (line->kind != LINE_ROW)
        return false;
    return line->is_call || (subject_of_row(line->group, line->path, &subject) && *subject.code_row.function);
}

const struct gap *line_gap(const struct line *line)
{
    return line->row && line->row->gap.cause ? &line->row->gap : NULL;
}

int line_indent(const struct line *line)
{
    return line->is_call ? line->depth : INDENT_WIDTH * line->depth;
}

const char *line_place(const struct line *line)
{
    const char *place = line->is_call && line->row && line->row->summary ? line->row->summary : "";
    return strrchr(place, '/') ? strrchr(place, '/') + 1 : place;
}

struct error line_title(const struct line *line)
{
    struct value_text room;
    struct code_row code_row;
    struct error title;
    const bool derived = line->kind == LINE_SELF || line->kind == LINE_GONE || line->kind == LINE_MORE;
    code_row_split(line->path, &code_row);
    const char *name = *code_row.function ? strrchr(line->path, *CODE_ROW_SEPARATOR) + 1
                       : *code_row.module ? code_row.module
                                          : line->path;
    error_set(&title, "%s%s%s", name, derived && *name ? " " : "", derived ? line_label(line, &room) : "");
    return title;
}

/* Only the extremes are formatted, since there may be 100,000 lines. */
static int figure_width(const struct column *column, const struct tree *tree, enum unit unit)
{
    int64_t low = 0, high = 0;
    size_t longest = 0;
    bool estimate = false;
    for (const struct line *line = tree->lines; line < tree->lines + tree->count; line++) {
        const int64_t value = line->figures[column->figure];
        if (value == UNAVAILABLE)
            continue;
        if (line->kind == LINE_LOSS && strlen(format_count(value).text) > longest)
            longest = strlen(format_count(value).text);
        low = value < low ? value : low;
        high = value_max(high, value);
        estimate |= is_estimate(column, line);
    }
    const int64_t widest =
        value_max((int64_t)strlen(format(column, low, unit).text), (int64_t)strlen(format(column, high, unit).text));
    return clamp(1 + (int)value_max(widest + estimate, (int64_t)longest), column->width, INT_MAX);
}

static int name_width(const struct line *line)
{
    struct value_text room;
    if (line->section)
        return 0;
    const int place = text_width(line_place(line));
    return line_indent(line) + INDENT_WIDTH + text_width(line_label(line, &room)) + (place ? COLUMN_GAP + place : 0);
}

static struct layout natural_layout(const struct view_stack *views)
{
    const struct tree *tree = &views->tree;
    struct layout layout = {.name = USUAL_NAME, .trend = views->calls.shown ? 0 : NARROWEST_TREND};
    for (size_t i = 0; i < tree->count; i++)
        layout.name = clamp(name_width(&tree->lines[i]), layout.name, INT_MAX);
    for (size_t i = 0; i < VALUE_COUNT; i++)
        if (column_is_used(&figure_columns[i], tree))
            layout.figures[i] = figure_width(&figure_columns[i], tree, views->unit);
    return layout;
}

int layout_width(const struct layout *layout)
{
    int width = layout->name + layout->share + layout->trend;
    for (size_t i = 0; i < VALUE_COUNT; i++)
        width += layout->figures[i];
    return width;
}

/* The live figure never goes. */
static bool drop_column(struct layout *layout, enum row_value sort)
{
    int *least = layout->trend ? &layout->trend : NULL, lowest = layout->trend ? TREND_IMPORTANCE : INT_MAX;
    for (size_t i = 1; i < VALUE_COUNT; i++) {
        const int importance = figure_columns[i].figure == sort ? SORTED_IMPORTANCE : figure_columns[i].importance;
        if (layout->figures[i] && importance < lowest) {
            lowest = importance;
            least = &layout->figures[i];
        }
    }
    if (least)
        *least = 0;
    return least != NULL;
}

/* The names of sets and of code are long and alike, so they are worth more than a trend. */
static int needed_name_width(const struct view_stack *views, int width)
{
    int needed = 0;
    for (const struct line *line = views->tree.lines; line < views->tree.lines + views->tree.count; line++)
        if (line->group >= GROUP_FIRST_SET || code_row_is_code(line->path))
            needed = clamp(name_width(line), needed, INT_MAX);
    return clamp(needed, NARROWEST_NAME, views->calls.shown ? width / 2 : width * 2 / 5);
}

struct layout layout_fit(const struct view_stack *views, int width)
{
    struct layout layout = natural_layout(views);
    const int whole_names = layout.name;
    layout.name = needed_name_width(views, width);
    for (bool dropped = true; dropped && layout_width(&layout) > width;)
        dropped = drop_column(&layout, views->sort);
    if (layout.figures[0] > width)
        layout.figures[0] = 0;

    /* Spare room goes to whole names, then to a share bar and a longer trend, and what is left to the names again. */
    layout.name = clamp(layout.name + width - layout_width(&layout), 0, whole_names);
    if (views->calls.shown && width - layout_width(&layout) >= NARROWEST_SHARE)
        layout.share = clamp(width - layout_width(&layout), 0, width / 2);
    if (layout.trend) {
        const int spare = width - layout_width(&layout);
        if (spare >= USUAL_TREND - NARROWEST_TREND + NARROWEST_SHARE) {
            layout.share = clamp(spare / 3, NARROWEST_SHARE, WIDEST_SHARE);
            layout.name += clamp((spare - 2 * NARROWEST_SHARE) / 6, 0, USUAL_NAME);
        }
        layout.trend = clamp(layout.trend + width - layout_width(&layout), 0, WIDEST_TREND);
    }
    layout.name += width - layout_width(&layout);
    return layout;
}

struct layout layout_unlimited(const struct view_stack *views)
{
    struct layout layout = natural_layout(views);
    layout.trend = layout.trend ? USUAL_TREND : 0;
    return layout;
}
