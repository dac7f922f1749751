/* Why a row's figures may be too low, for gapMark in page/peaks.js. One thread at a time. */
#ifndef EXPORT_HTML_GAP_H
#define EXPORT_HTML_GAP_H

#include "budget/upper_bound.h"
#include "export/html/section.h"

/* JSON's null if nothing is known to be missing. */
static inline json_t *html_gap(const struct html_capture *capture, size_t group, const struct capture_summary_row *row)
{
    const struct gap gap = ceiling_by_gaps(&capture->summary, group, row);
    return gap.cause && row->peak != UNAVAILABLE ? html_text(gap.cause->text) : json_null();
}

#endif
