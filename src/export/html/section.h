/* A section of the report has two halves. The half in C sees each snapshot of a capture, and then describes them all as
 * JSON. The half in page/ builds elements from that JSON. html.c and page/page.js list the sections by the same keys.
 * One thread at a time. */
#ifndef EXPORT_HTML_SECTION_H
#define EXPORT_HTML_SECTION_H

#include "budget/budget_result.h"
#include "export/html/moments.h"
#include "export/json_build.h"
#include "source/source.h"

struct html_capture {
    struct source *source;
    const char *target;
    const struct budget_limits *limits; /* or NULL */
    struct capture_summary summary;     /* up to and including `snapshot` */
    struct snapshot snapshot;           /* the source's latest */
    int64_t end;                        /* the time of a file's last snapshot; UNAVAILABLE for a process */
    struct html_moments moments;        /* found once every snapshot has been seen */
};

struct html_section {
    const char *key;
    size_t state_size; /* it starts zeroed */

    /* For each snapshot, oldest first. May be NULL, as may `release`. */
    void (*see)(void *state, const struct html_capture *capture);

    /* Called once, with the last snapshot still in `capture`. JSON's null leaves the section out. The size must have a
     * bound that holds for any length of capture. */
    json_t *(*describe)(void *state, const struct html_capture *capture);

    void (*release)(void *state);
};

extern const struct html_section html_summary, html_owners, html_budgets, html_timeline, html_growth, html_peaks,
    html_flame, html_tables, html_stats;

/* What the page counts time from: the first snapshot, or an event log's first event. */
int64_t html_begin_time(const struct html_capture *capture);

/* In these two, UNAVAILABLE becomes null. */
json_t *html_quantity(enum quantity quantity, int64_t value);        /* bytes as a number, and any other as text */
json_t *html_time(const struct html_capture *capture, int64_t time); /* in seconds since html_begin_time */

/* When the row reached its peak, as html_time gives it. */
json_t *html_peak_time(const struct html_capture *capture, size_t group, const struct capture_summary_row *row);

/* The title of a summary's group: "Default". */
json_t *html_group(size_t group);

/* Why the row's values may be too low, for gapMark in page/peaks.js; null if nothing is known to be missing. */
json_t *html_gap(const struct html_capture *capture, size_t group, const struct capture_summary_row *row);

#endif
