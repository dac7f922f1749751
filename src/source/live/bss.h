/* Where each bss of an untracked process ends. The kernel merges a bss with the anonymous memory above it, and without
 * the tracker's ranges only the image's own headers can tell the two apart. One thread at a time. */
#ifndef SOURCE_LIVE_BSS_H
#define SOURCE_LIVE_BSS_H

#include "segment/rss/owned_ranges.h"

/* Fills `ranges` with what lies past the end of a bss in the same mapping, as memory of no known owner. That is the
 * whole mapping where the image cannot be read. */
void bss_range_excess(int32_t pid, const char *proc, struct owned_ranges *ranges);

#endif
