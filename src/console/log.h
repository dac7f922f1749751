/* The end of the file that takes a launched program's output. One thread at a time. */
#ifndef CONSOLE_LOG_H
#define CONSOLE_LOG_H

#include "console/screen/page.h"

struct log {
    const char *path; /* NULL when there is none */
    int64_t size;     /* at the latest log_poll */
    int64_t seen;     /* its size when it was last read */
};

void log_poll(struct log *log);
bool log_has_news(const struct log *log);

/* Adds the last lines as safe text, without the program's colours and cursor movements. */
void log_read(struct log *log, struct page *page);

#endif
