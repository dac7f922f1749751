/* The last stage of a snapshot: what the session adds for showing it, laid over what the source gave, which stays as it
 * is. Only the groups that gain something are copied. A zeroed overlay is ready for use. One thread at a time. */
#ifndef SESSION_OVERLAY_H
#define SESSION_OVERLAY_H

#include "session/trends.h"

struct overlay {
    struct snapshot view; /* borrows from the snapshot below, so it is valid only until that changes; never free it */
    struct group copies[GROUP_COUNT];
    struct string_arena *text;
};

/* Lays it over another snapshot, with rows for libraries and functions (session/code_rows.h) and parts
 * (session/mirror_rows.h). Returns the view. */
const struct snapshot *overlay_show(struct overlay *overlay, const struct snapshot *snapshot);

/* Peaks that are sampled while reading miss whatever a jump skipped. This raises them to what the trends have seen. */
void overlay_raise_peaks(struct overlay *overlay, const struct trends *trends);

void overlay_free(struct overlay *overlay);

#endif
