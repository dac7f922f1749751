#include "console/columns.h"

#include "console/measure.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* clang-format off */
const struct column figure_columns[] = {
    {"LIVE",     "live",     format_mib,          FIGURE_BYTES,         .width = 9, .importance = 7},
    {"PEAK",     "peak",     format_mib,          FIGURE_PEAK,          .width = 9, .importance = 4},
    {"+/-MARK",  "mark",     format_mib_change,   FIGURE_BYTES_CHANGE,  .width = 9, .importance = 5, .is_change = true},
    {"BLOCKS",   "blocks",   format_count,        FIGURE_BLOCKS,        .width = 10, .importance = 3},
    {"+/-BLK",   "blk",      format_count_change, FIGURE_BLOCKS_CHANGE, .width = 9, .importance = 1, .is_change = true},
    {"RESERVED", "reserved", format_mib,          FIGURE_RESERVED,      .width = 10, .importance = 2},
};
/* clang-format on */

enum {
    SORTED_IMPORTANCE = 6,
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
    return column->figure == FIGURE_BYTES;
}

struct figure_text column_text(const struct column *column, const struct line *line)
{
    const int64_t value = line->figures[column->figure];
    const bool always = column->figure == FIGURE_BYTES || column->figure == FIGURE_BYTES_CHANGE;
    if (value == UNAVAILABLE && (!always || line->kind == LINE_LOSS))
        return (struct figure_text){""};
    if (line->kind == LINE_LOSS)
        return format_count(value);

    struct figure_text out = column->format(value);
    if (line->estimate && value != UNAVAILABLE) {
        memmove(out.text + 1, out.text, strlen(out.text) + 1);
        out.text[0] = '~';
    }
    return out;
}

const char *line_label(const struct line *line, struct figure_text *room)
{
    if (line->kind != LINE_MORE)
        return line->kind == LINE_SELF ? "(self)" : line->label;
    snprintf(room->text, sizeof room->text, "(%zu more)", line->hidden);
    return room->text;
}

/* Only the extremes are formatted, since there may be 100,000 lines. */
static int figure_width(const struct column *column, const struct tree *tree)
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
        high = figure_max(high, value);
        estimate |= line->estimate;
    }
    const int64_t widest =
        figure_max((int64_t)strlen(column->format(low).text), (int64_t)strlen(column->format(high).text));
    return clamp(1 + (int)figure_max(widest + estimate, (int64_t)longest), column->width, INT_MAX);
}

static struct layout natural_layout(const struct listing *listing)
{
    const struct tree *tree = &listing->tree;
    struct layout layout = {.name = USUAL_NAME, .trend = NARROWEST_TREND};
    for (size_t i = 0; i < tree->count; i++) {
        struct figure_text room;
        const int width = INDENT_WIDTH * (tree->lines[i].depth + 1) + measure_text(line_label(&tree->lines[i], &room));
        layout.name = clamp(width, layout.name, INT_MAX);
    }
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        if (column_is_used(&figure_columns[i], tree))
            layout.figures[i] = figure_width(&figure_columns[i], tree);
    return layout;
}

int layout_width(const struct layout *layout)
{
    int width = layout->name + layout->share + layout->trend;
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        width += layout->figures[i];
    return width;
}

/* The trend goes first, and the live figure never. */
static bool drop_column(struct layout *layout, enum figure sort)
{
    int *least = layout->trend ? &layout->trend : NULL, lowest = layout->trend ? 0 : INT_MAX;
    for (size_t i = 1; i < FIGURE_COUNT; i++) {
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

/* A set's names are long and alike, so they are worth more than a trend. */
static bool shows_a_set(const struct listing *listing)
{
    for (size_t i = 0; i < listing->shown_count; i++)
        if (listing->shown[i] >= GROUP_FIRST_SET)
            return true;
    return false;
}

struct layout layout_fit(const struct listing *listing, int width)
{
    struct layout layout = natural_layout(listing);
    const int whole_names = layout.name;
    layout.name = shows_a_set(listing) ? clamp(whole_names, NARROWEST_NAME, width * 2 / 5) : NARROWEST_NAME;
    for (bool dropped = true; dropped && layout_width(&layout) > width;)
        dropped = drop_column(&layout, listing->sort);
    if (layout.figures[0] > width)
        layout.figures[0] = 0;

    /* Spare room goes to whole names, then to a share bar and a longer trend, and what is left to the names again. */
    layout.name = clamp(layout.name + width - layout_width(&layout), 0, whole_names);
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

struct layout layout_unlimited(const struct listing *listing)
{
    struct layout layout = natural_layout(listing);
    layout.trend = USUAL_TREND;
    return layout;
}
