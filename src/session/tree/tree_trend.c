/* The trend of a line. */
#include "session/tree/tree.h"

/* A MORE line that hides more rows than this has no trend, since each would have to be read for every frame. */
enum { MAX_SUMMED_TRENDS = 256 };

static void sum_trends(const struct tree *tree, const struct line *line, const struct trends *trends,
                       enum trends_range range, int64_t *points, size_t count)
{
    for (size_t row = 0; row < line->hidden; row++) {
        int64_t part[TREE_MAX_POINTS];
        trends_read(trends, range, line->group, tree->hidden[line->first_hidden + row], TRENDS_WHOLE, part, count);
        for (size_t i = 0; i < count; i++)
            if (part[i] != UNAVAILABLE)
                points[i] = points[i] == UNAVAILABLE ? part[i] : value_add(points[i], part[i]);
    }
}

enum builtin_row tree_total_row(enum group_id set)
{
    return set >= GROUP_FIRST_PLATFORM_SET ? BUILTIN_MAPPINGS : BUILTIN_HEAP;
}

void tree_trend(const struct tree *tree, const struct line *line, const struct trends *trends, enum trends_range range,
                int64_t *points, size_t count)
{
    for (size_t i = 0; i < count; i++)
        points[i] = UNAVAILABLE;
    if (line->is_call)
        return;
    if (line->kind == LINE_TOTAL && line->group >= GROUP_FIRST_SET)
        trends_read(trends, range, GROUP_DEFAULT, builtin_row_name(tree_total_row(line->group)), TRENDS_WHOLE, points,
                    count);
    else if (line->kind == LINE_ROW || line->kind == LINE_TOTAL)
        trends_read(trends, range, line->group, line->path, TRENDS_WHOLE, points, count);
    else if (line->kind == LINE_SELF)
        trends_read(trends, range, line->group, line->path, TRENDS_OWN, points, count);
    else if (line->kind == LINE_MORE && line->hidden <= MAX_SUMMED_TRENDS && line->values[VALUE_BYTES] != UNAVAILABLE)
        sum_trends(tree, line, trends, range, points, count);
}
