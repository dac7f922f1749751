/* How text takes up columns on a screen. It follows the thread's locale: a character that the locale cannot show, and
 * any byte that is no character, is shown as \xNN. So no control sequence gets past this file. Any thread. */
#ifndef CONSOLE_SCREEN_TEXT_WIDTH_H
#define CONSOLE_SCREEN_TEXT_WIDTH_H

#include <stdbool.h>
#include <stddef.h>

enum { ESCAPE_WIDTH = 4 };

struct character {
    size_t size; /* in bytes */
    int width;   /* 0 if it combines with the one before */
    bool escaped;
};

bool locale_is_utf8(void);

/* The first character of text that is not empty. */
struct character text_character(const char *text);

int text_width(const char *text);

/* How many bytes of the text fit in `width` columns. */
size_t text_fit(const char *text, int width);

/* The same for one line of a paragraph: it ends after a space if it can, and is never empty unless the text is. */
size_t text_wrap(const char *text, int width);

/* The longest end of the text that fits. */
const char *text_tail(const char *text, int width);

#endif
