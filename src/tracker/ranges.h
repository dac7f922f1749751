/* Who owns which pages of the address space, for readers to match against /proc. Sizes are rounded up to whole pages.
 * Any thread, any time, also in a signal handler. A call makes no system call as a rule, and never waits for long. */
#ifndef TRACKER_RANGES_H
#define TRACKER_RANGES_H

#include "base/address_range.h"
#include "wire/layout.h"

#include <stdbool.h>
#include <stddef.h>

/* Replaces whatever was recorded there. */
void ranges_add_charged(const void *start, size_t size, enum wire_owner owner, uint32_t id, uint32_t account);

static inline void ranges_add(const void *start, size_t size, enum wire_owner owner, uint32_t id)
{
    ranges_add_charged(start, size, owner, id, 0);
}

/* Take a ticket before the pages are given back, and remove them once that has succeeded. Another thread may have
 * mapped the same addresses in between: what was added after the ticket stays. */
uint64_t ranges_ticket(void);
void ranges_remove(const void *start, size_t size, uint64_t ticket);

/* Before a call that moves resident pages, which have no owner until it has returned. */
void ranges_note_change(void);

bool ranges_find_owner(const void *address, enum wire_owner *owner);

/* The lowest of the tracker's own that overlaps those addresses; or an empty one at their end. */
struct address_range ranges_next_of_tracker(uint64_t start, uint64_t end);

/* Removes all but the tracker's. */
void ranges_keep_only_tracker(void);

/* In a forked child: whether the fork may have come from a handler that has interrupted one of these calls, which may
 * yet write to the segment. */
bool ranges_are_interrupted(void);

/* Brings a new segment up to date, and keeps it so. */
void ranges_publish(void);
void ranges_after_fork(void);

#endif
