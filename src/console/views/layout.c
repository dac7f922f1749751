#include "console/views/layout.h"

#include "console/screen/scroll.h"

#include <limits.h>

int layout_width(const struct layout *layout)
{
    int width = layout->name.width;
    for (size_t i = 0; i < layout->count; i++)
        width += layout->columns[i].width;
    return width;
}

void layout_widen(struct layout_column *column, int width)
{
    column->whole = clamp(width, column->whole, INT_MAX);
}

void layout_grow(struct layout *layout, struct layout_column *column, int most, int window)
{
    column->width = window ? clamp(column->width + window - layout_width(layout), 0, most) : most;
}

static bool drop_column(struct layout *layout, int window)
{
    struct layout_column *least = NULL;
    int lowest = INT_MAX;
    for (size_t i = 0; i < layout->count; i++) {
        struct layout_column *column = &layout->columns[i];
        const int importance = i == layout->sorted ? INT_MAX : column->importance;
        if (column->width && importance <= lowest && (!column->essential || column->width > window)) {
            least = column;
            lowest = importance;
        }
    }
    if (least)
        least->width = 0;
    return least != NULL;
}

void layout_fit(struct layout *layout, int window)
{
    for (bool dropped = window > 0; dropped && layout_width(layout) > window;)
        dropped = drop_column(layout, window);
    layout_grow(layout, &layout->name, layout->name.whole, window);
    for (struct layout_column *column = layout->columns; column < layout->columns + layout->count; column++)
        if (column->width || !window)
            layout_grow(layout, column, column->whole, window);
}
