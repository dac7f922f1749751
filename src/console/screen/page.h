/* Text wrapped to a width: help, warnings, marks or the log. A zeroed page is empty. One thread at a time. */
#ifndef CONSOLE_SCREEN_PAGE_H
#define CONSOLE_SCREEN_PAGE_H

#include "console/screen/grid.h"
#include "console/screen/scroll.h"

struct page_line {
    char *term; /* in the margin, or NULL */
    char *text;
    int margin;
    bool is_choice;
    int64_t value; /* of a choice */
    enum style term_style, style;
};

struct page {
    struct page_line *lines;
    size_t capacity;
    int width;
    struct scroll scroll; /* counts the lines */
    bool has_choice;
    int64_t choice; /* the value of the line that is highlighted */
};

/* Drops the lines and keeps the scroll position. */
void page_clear(struct page *page);
void page_free(struct page *page);

/* Both wrap the text. An entry has its term in the margin. */
void page_add(struct page *page, enum style style, const char *text);
void page_add_entry(struct page *page, enum style term_style, const char *term, int margin, const char *text);

/* Makes the lines from `first` on one item that the user can choose. The first item is highlighted. */
void page_make_choice(struct page *page, int first, int64_t value);
bool page_is_chosen(const struct page *page, int index);

/* Moves the highlight by so many choices, and scrolls to it. */
void page_choose(struct page *page, int steps);

void page_scroll(struct page *page, int lines);
bool page_at_end(const struct page *page);
void page_draw_line(const struct page *page, int index, struct pen pen);

#endif
