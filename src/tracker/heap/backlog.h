/* The first calls of a brief child, noted and not yet counted. Counting one block copies a page of each of a dozen
 * tables, which a child that soon exits or calls exec need not pay for. For the thread of such a child, while it is
 * busy.
 *
 * Until the backlog has been counted, shadow memory and the inherited totals are as the parent left them. */
#ifndef TRACKER_HEAP_BACKLOG_H
#define TRACKER_HEAP_BACKLOG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Before a fork, in a process that has its own segment. */
void backlog_prepare(void);

/* Each notes the call, or else counts the earlier calls and returns false. */
bool backlog_add(const void *address, size_t size, uintptr_t caller);
bool backlog_remove(const void *address);

/* Before anything else reads or changes the records, in any child. */
void backlog_count(void);

#endif
