/* Spares the children of a shell or a fork server the segment, which costs more than all that they do.
 *
 * A brief child keeps its records and its totals in private memory. It makes its segment as soon as it grows past what
 * its parent's peaks allow for, waits, lives on, starts a thread or does anything but allocate. One that sleeps where
 * no hook sees it would stay unlisted, so a child may be brief only in the place of an earlier one that has ended
 * briefly: the parent's header counts those. One thread, in a forked child that is not busy. */
#ifndef TRACKER_BRIEF_CHILD_H
#define TRACKER_BRIEF_CHILD_H

#include "tracker/segment/segment.h"

/* Before a fork, in a process that has its own segment. */
void brief_child_prepare(void);

/* At a child's first call. Returns whether it may be brief, and if so leaves the parent's segment alone from now on. */
bool brief_child_begin(void);

/* At each later one. */
bool brief_child_may_go_on(void);

/* At its end, with the kernel's high-water mark: it may have touched memory without allocating. */
bool brief_child_has_grown(int64_t peak_rss);

/* When any child has made its segment, with its parent's still mapped and in that folder. */
void brief_child_note_segment(const struct wire_header *parent, const char *folder);

/* Before any child's exit or exec. Safe in a signal handler. */
void brief_child_note_end(void);

#endif
