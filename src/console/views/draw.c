/* Shares the window out among the views. */
#include "base/mem.h"
#include "console/views/pages.h"
#include "console/views/views.h"

/* A low window gives up these rows, to leave room for the groups. */
static const struct {
    void (*draw)(const struct console *console, struct pen pen);
    int least_height;
} header_rows[] = {{view_totals, 10}, {view_bar, 14}, {view_tabs, 12}};

enum { LOWEST_WITH_REPLAY = 6 };

/* Code that opens by itself gets this part of the window for each level. */
enum { AUTO_EXPAND_ONE_IN = 3, LEAST_AUTO_EXPAND = 4 };

static void draw_groups(struct console *console, struct grid *grid, int y, int end)
{
    struct view_stack *views = &console->views;
    struct scroll *scroll = &views->scroll;
    int header_height = 1;
    for (size_t i = 0; i < COUNT_OF(header_rows); i++)
        header_height += grid->height >= header_rows[i].least_height;
    scroll->height = clamp(end - y - header_height, 0, grid->height);
    const size_t auto_expand = (size_t)clamp(grid->height / AUTO_EXPAND_ONE_IN, LEAST_AUTO_EXPAND, grid->height);
    if (views->auto_expand != auto_expand || views->width != grid->width || views->fitted_height != scroll->height) {
        views->fitted_height = scroll->height;
        views->auto_expand = auto_expand;
        views->width = grid->width;
        console_rebuild(console);
    }
    scroll_settle(scroll);

    for (size_t i = 0; i < COUNT_OF(header_rows) && y < end; i++)
        if (grid->height >= header_rows[i].least_height)
            header_rows[i].draw(console, pen_at(grid, 0, y++));
    if (y < end)
        view_pinned(console, pen_at(grid, 0, y++));
    if (scroll->count == 0 && y + 1 < end) {
        struct pen pen = pen_at(grid, 2, y + 1);
        pen_text(&pen, STYLE_FAINT, "No group is shown. Press 1 to 4, or type ':stat llm'.");
    }
    for (int i = scroll->top; i < scroll->count && y < end; i++, y++) {
        view_line(console, &views->tree.lines[i], pen_at(grid, 0, y));
        if (i == scroll->cursor)
            view_cursor(console, &views->tree.lines[i], pen_at(grid, 0, y));
    }
}

static void draw_picker(struct console *console, struct grid *grid, int y, int end)
{
    console->picker.scroll.height = end - y - 1;
    scroll_settle(&console->picker.scroll);
    picker_draw(&console->picker, console->session.latest.pid, console->glyphs, grid, y);
}

static void draw_page(struct console *console, struct grid *grid, int y, int end)
{
    struct page *page = &console->page;
    if (page->width != grid->width) {
        page->width = grid->width;
        console_fill_page(console);
    }
    const bool following = console->screen == SCREEN_LOG && page_at_end(page);
    page->scroll.height = end - y - 1;
    page_scroll(page, following ? page->scroll.count : 0);

    struct pen pen = pen_at(grid, 0, y++);
    pen_restyle(pen, STYLE_COLUMNS);
    view_position(&page->scroll, STYLE_COLUMNS, &pen);
    pen_text(&pen, STYLE_COLUMNS, page_title(console));
    if (console->screen == SCREEN_LOG && !following && log_has_news(&console->log))
        pen_whole(&pen, STYLE_COLUMNS, "  %s G for new output", console->glyphs->news);
    for (int i = page->scroll.top; i < page->scroll.count && y < end; i++, y++) {
        page_draw_line(page, i, pen_at(grid, 0, y));
        if (page_is_chosen(page, i))
            pen_restyle(pen_at(grid, 0, y), STYLE_CURSOR);
    }
}

void console_draw(struct console *console, struct grid *grid)
{
    const int top = grid->height > 2;
    int end = view_footer(console, grid, top);
    if (end >= LOWEST_WITH_REPLAY && console_shows_rows(console) && view_has_replay(console))
        view_replay(console, pen_at(grid, 0, --end));
    if (end > 0)
        view_title(console, pen_at(grid, 0, 0));
    if (end <= 1)
        return;
    if (console->screen == SCREEN_GROUPS)
        draw_groups(console, grid, 1, end);
    else if (console->screen == SCREEN_CHART)
        view_chart(console, grid, 1, end);
    else if (console->screen == SCREEN_PICKER)
        draw_picker(console, grid, 1, end);
    else
        draw_page(console, grid, 1, end);
}
