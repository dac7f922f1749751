/* What the user should know beside the figures. One thread at a time. */
#ifndef CONSOLE_NOTICES_H
#define CONSOLE_NOTICES_H

#include "console/state.h"

enum { MAX_WARNINGS = SNAPSHOT_MAX_WARNINGS + 5, MAX_NEWS = 2 };

struct notices {
    const char *warnings[MAX_WARNINGS]; /* valid until the console next changes */
    int warning_count;
    struct error news[MAX_NEWS]; /* of the launched program and its descendants */
    int news_count;
};

void notices_gather(const struct console *console, struct notices *notices);

#endif
