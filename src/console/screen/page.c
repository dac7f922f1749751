#include "console/screen/page.h"

#include "base/xalloc.h"
#include "console/screen/text_width.h"

#include <stdlib.h>

enum { NARROWEST_TEXT = 24, INDENT = 6, COLUMNS_GAP = 2 };

void page_clear(struct page *page)
{
    for (int i = 0; i < page->scroll.count; i++) {
        free(page->lines[i].term);
        free(page->lines[i].text);
    }
    page->scroll.count = 0;
}

void page_free(struct page *page)
{
    page_clear(page);
    mem_free(page->lines);
    *page = (struct page){0};
}

static void add_wrapped(struct page *page, struct page_line line, const char *term, const char *text)
{
    do {
        const size_t size = text_wrap(text, page->width - line.margin);
        XRESERVE(page->lines, page->capacity, (size_t)page->scroll.count + 1);
        line.text = xcopy_prefix(text, size);
        line.term = term ? xcopy_text(term) : NULL;
        page->lines[page->scroll.count++] = line;
        term = NULL;
        text += size;
    } while (*text);
}

void page_add(struct page *page, enum style style, const char *text)
{
    add_wrapped(page, (struct page_line){.style = style}, NULL, text);
}

void page_add_entry(struct page *page, enum style term_style, const char *term, int margin, const char *text)
{
    if (margin > INDENT && page->width - margin < NARROWEST_TEXT)
        margin = INDENT;
    const int gap = margin > INDENT ? COLUMNS_GAP : 1;
    if (text_width(term) + gap > margin) {
        page_add(page, term_style, term);
        term = NULL;
    }
    add_wrapped(page, (struct page_line){.margin = margin, .term_style = term_style}, term, text);
}

void page_make_choice(struct page *page, int first, int64_t value)
{
    if (first >= page->scroll.count)
        return;
    page->lines[first].is_choice = true;
    page->lines[first].value = value;
    if (!page->has_choice)
        page->choice = value;
    page->has_choice = true;
}

bool page_is_chosen(const struct page *page, int index)
{
    return page->lines[index].is_choice && page->lines[index].value == page->choice;
}

void page_choose(struct page *page, int steps)
{
    struct scroll *scroll = &page->scroll;
    const int direction = steps < 0 ? -1 : 1;
    scroll->cursor = scroll->count - 1;
    while (scroll->cursor > 0 && !page_is_chosen(page, scroll->cursor))
        scroll->cursor--;
    for (int at = scroll->cursor + direction; steps != 0 && at >= 0 && at < scroll->count; at += direction) {
        if (page->lines[at].is_choice) {
            scroll->cursor = at;
            steps -= direction;
        }
    }
    if (scroll->count > 0)
        page->choice = page->lines[scroll->cursor].value;
    scroll_settle(scroll);
}

void page_scroll(struct page *page, int lines)
{
    page->scroll.top = clamp(page->scroll.top + lines, 0, page->scroll.count - page->scroll.height);
}

bool page_at_end(const struct page *page)
{
    return page->scroll.top + page->scroll.height >= page->scroll.count;
}

void page_draw_line(const struct page *page, int index, struct pen pen)
{
    const struct page_line *line = &page->lines[index];
    if (line->term)
        pen_text(&pen, line->term_style, line->term);
    pen.x = line->margin;
    pen_text(&pen, line->style, line->text);
}
