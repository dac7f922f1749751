/* The warnings and notices that are shown below the rows. One thread at a time. */
#ifndef CONSOLE_ALERTS_H
#define CONSOLE_ALERTS_H

#include "console/state.h"

enum { MAX_WARNINGS = 2 * SNAPSHOT_MAX_WARNINGS + MAX_LEAKS + MAX_BREACHES + 9, MAX_NEWS = 5 };

struct alerts {
    const char *warnings[MAX_WARNINGS]; /* valid until the console next changes */
    int warning_count;
    struct text leaks[MAX_LEAKS]; /* the texts of the leak warnings */
    struct text news[MAX_NEWS];   /* of the launched program and its descendants */
    int news_count;
    struct text hitch, cgroup;
};

void alerts_gather(const struct console *console, struct alerts *alerts);

#endif
