/* A section of the report has two halves. The one in C watches a capture's moments go by and then describes them as
 * JSON. The one in page/ builds elements from that. html.c and page/page.js each list them in a table, by the same key.
 * One thread at a time. */
#ifndef EXPORT_HTML_SECTION_H
#define EXPORT_HTML_SECTION_H

#include "budget/budget_result.h"
#include "source/source.h"

#include <jansson.h>

struct html_capture {
    struct source *source;
    const char *target;
    const struct budget_limits *limits; /* or NULL */
    struct capture_summary summary;     /* up to and including the moment at hand */
    struct snapshot moment;             /* the source's latest */
    int64_t end;                        /* the time of a file's last moment; UNAVAILABLE for a process */
};

struct html_section {
    const char *key;
    size_t state_size; /* it starts zeroed */

    /* For each moment, oldest first. Fails only when out of memory. May be NULL, as may `release`. */
    bool (*see)(void *state, const struct html_capture *capture);

    /* After the last, which is still at hand. JSON's null leaves the section out, and NULL is a lack of memory. Its
     * size must have a bound that holds for any length of capture. */
    json_t *(*describe)(void *state, const struct html_capture *capture);

    void (*release)(void *state);
};

extern const struct html_section html_summary, html_budgets, html_timeline, html_growth, html_peaks, html_flame,
    html_tables, html_stats;

/* What the page counts time from: the first moment, or an event log's first event. */
int64_t html_begin_time(const struct html_capture *capture);

/* These give NULL when out of memory, and so does json_pack for a NULL in its "o", so one check at the end is enough.
 * UNAVAILABLE becomes null. */
json_t *html_text(const char *text);
json_t *html_text_part(const char *text, size_t length);
json_t *html_quantity(enum quantity quantity, int64_t figure); /* bytes as a figure, and any other as text */
json_t *html_figure(int64_t figure);
json_t *html_time(const struct html_capture *capture, int64_t time); /* in seconds since html_begin_time */
json_t *html_group(size_t group);                                    /* of a summary, as a title: "Default" */

/* Takes both, and gives the array or NULL. */
json_t *html_append(json_t *array, json_t *value);

#endif
