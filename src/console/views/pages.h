/* What the screens of text say. One thread at a time. */
#ifndef CONSOLE_VIEWS_PAGES_H
#define CONSOLE_VIEWS_PAGES_H

#include "console/state.h"

/* Both are about the console's current screen, which must be a page. */
const char *page_title(const struct console *console);
void page_fill(struct console *console, struct page *page);

#endif
