/* The report: one HTML file that needs no network, with a part for each capture. section.h tells how it is
 * put together. One thread at a time. */
#ifndef EXPORT_HTML_HTML_H
#define EXPORT_HTML_HTML_H

#include "base/buffer.h"
#include "budget/budget_result.h"
#include "source/source.h"

struct html_options {
    const struct budget_limits *limits;                    /* or NULL */
    void (*progress)(const char *target, double fraction); /* called for each snapshot; or NULL */
};

/* A page is its beginning, any number of captures, and its end. */
void html_begin(struct buffer *page);
void html_end(struct buffer *page);

/* Reads the source's past and its present, in memory that does not grow with their length. */
bool html_add_capture(struct buffer *page, struct source *source, const char *target,
                      const struct html_options *options, struct error *error);

#endif
