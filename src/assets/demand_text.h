/* Parts of the sentences about demands. Safe on any thread. */
#ifndef ASSETS_DEMAND_TEXT_H
#define ASSETS_DEMAND_TEXT_H

#include "assets/demand.h"

/* Longer than a struct text, since it holds several names. Zeroed, it is empty. A part that does not fit is left out.
 */
struct demand_text {
    char text[2400];
};

/* The separator goes before each part but the first. */
__attribute__((format(printf, 3, 4))) void demand_text_add(struct demand_text *text, const char *separator,
                                                           const char *format, ...);

/* "r12 for android". */
struct demand_text demand_text_artifact(const char *revision, const char *target);

/* "demand 7 in Lobby". */
struct demand_text demand_text_name(const struct demand *demand);

/* "Failed (ChecksumMismatch)". */
struct demand_text demand_text_state(const struct demand_event *event);

#endif
