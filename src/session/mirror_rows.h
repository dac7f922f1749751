/* Lets the measured rows open in every group that has them. One thread at a time. */
#ifndef SESSION_MIRROR_ROWS_H
#define SESSION_MIRROR_ROWS_H

#include "snapshot/snapshot.h"

bool mirror_rows_needed(const struct snapshot *snapshot);

/* Repeats Platform's code rows under Default's parts, and Default's parts in Summary. For a source's snapshot, use
 * session/overlay.h. */
void mirror_rows_add(struct snapshot *snapshot);

/* The name in Platform of Default's or Summary's row Mappings, which is "", or of a row under it. Otherwise NULL. */
const char *mirror_rows_platform_name(const char *name);

#endif
