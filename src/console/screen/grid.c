#include "console/screen/grid.h"

#include "base/xalloc.h"
#include "console/screen/scroll.h"
#include "console/screen/text_width.h"

#include <stdarg.h>
#include <string.h>

static struct cell *cell_at(const struct grid *grid, int x, int y)
{
    return &grid->cells[(size_t)y * (size_t)grid->width + (size_t)x];
}

void grid_reset(struct grid *grid, int width, int height)
{
    const size_t count = (size_t)width * (size_t)height;
    XRESERVE(grid->cells, grid->capacity, count + 1);
    grid->width = width;
    grid->height = height;
    grid->caret_y = -1;
    for (size_t i = 0; i < count; i++)
        grid->cells[i] = (struct cell){.text = " "};
}

void grid_free(struct grid *grid)
{
    mem_free(grid->cells);
    *grid = (struct grid){0};
}

const struct cell *grid_row(const struct grid *grid, int y)
{
    return cell_at(grid, 0, y);
}

void grid_print(const struct grid *grid, FILE *out)
{
    for (int y = 0; y < grid->height; y++) {
        const struct cell *row = grid_row(grid, y);
        int end = grid->width;
        while (end > 0 && strcmp(row[end - 1].text, " ") == 0)
            end--;
        for (int x = 0; x < end; x++)
            fputs(row[x].text, out);
        fputc('\n', out);
    }
}

struct pen pen_at(struct grid *grid, int x, int y)
{
    return (struct pen){.grid = grid, .x = x, .y = y, .end = y >= 0 && y < grid->height ? grid->width : 0};
}

int pen_room(const struct pen *pen)
{
    const int end = pen->end < pen->grid->width ? pen->end : pen->grid->width;
    return pen->x >= 0 && end > pen->x ? end - pen->x : 0;
}

struct pen pen_take(struct pen *pen, int width)
{
    struct pen field = *pen;
    field.end = clamp(pen->x + width, 0, pen->end);
    pen->x += width;
    return field;
}

void pen_restyle(struct pen pen, enum style style)
{
    for (; pen_room(&pen) > 0; pen.x++)
        cell_at(pen.grid, pen.x, pen.y)->style = (uint8_t)style;
}

static void put(struct pen *pen, enum style style, const char *text, size_t size)
{
    struct cell *cell = cell_at(pen->grid, pen->x++, pen->y);
    *cell = (struct cell){.style = (uint8_t)style};
    memcpy(cell->text, text, size);
}

static void combine(struct cell *base, const char *text, size_t size)
{
    const size_t used = strlen(base->text);
    if (used + size < sizeof base->text)
        memcpy(base->text + used, text, size);
}

void pen_bytes(struct pen *pen, enum style style, const char *text, size_t size)
{
    struct cell *base = NULL;
    for (const char *at = text; at < text + size;) {
        const struct character character = text_character(at);
        if (character.width > pen_room(pen))
            return;
        if (character.escaped) {
            char escape[ESCAPE_WIDTH + 1];
            snprintf(escape, sizeof escape, "\\x%02x", (unsigned char)*at);
            for (int i = 0; i < ESCAPE_WIDTH; i++)
                put(pen, style, escape + i, 1);
            base = NULL;
        } else if (character.width > 0) {
            base = cell_at(pen->grid, pen->x, pen->y);
            put(pen, style, at, character.size);
            if (character.width > 1)
                put(pen, style, "", 0);
        } else if (base) {
            combine(base, at, character.size);
        }
        at += character.size;
    }
}

void pen_text(struct pen *pen, enum style style, const char *text)
{
    pen_bytes(pen, style, text, strlen(text));
}

void pen_repeat(struct pen *pen, enum style style, const char *glyph, int count)
{
    for (int i = 0; i < count; i++)
        pen_text(pen, style, glyph);
}

static void cut(struct pen *pen, enum style style, const char *text, const char *ellipsis, int tail_width)
{
    if (text_width(text) <= pen_room(pen)) {
        pen_text(pen, style, text);
        return;
    }
    pen_bytes(pen, style, text, text_fit(text, pen_room(pen) - text_width(ellipsis) - tail_width));
    pen_text(pen, style, ellipsis);
    if (tail_width > 0)
        pen_text(pen, style, text_tail(text, pen_room(pen)));
}

void pen_cut_end(struct pen *pen, enum style style, const char *text, const char *ellipsis)
{
    cut(pen, style, text, ellipsis, 0);
}

void pen_cut_middle(struct pen *pen, enum style style, const char *text, const char *ellipsis)
{
    cut(pen, style, text, ellipsis, (pen_room(pen) - 1) / 2);
}

bool pen_whole(struct pen *pen, enum style style, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (text_width(text) > pen_room(pen))
        return false;
    pen_text(pen, style, text);
    return true;
}

bool pen_right(struct pen *pen, enum style style, const char *text)
{
    const int spare = pen_room(pen) - text_width(text);
    if (spare < 0)
        return false;
    struct pen right = *pen;
    pen->end = right.x = pen->x + spare;
    pen_text(&right, style, text);
    return true;
}
