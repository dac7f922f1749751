/* Where glibc's allocator has its heaps. It maps them past every hook, so the tracker keeps the address of one block in
 * each MiB that it has seen a block in, and readers give the mappings around those to the allocator.
 * Any thread that is busy, with a published segment. */
#ifndef TRACKER_HEAP_HEAP_ADDRESSES_H
#define TRACKER_HEAP_HEAP_ADDRESSES_H

#include <stdbool.h>

/* It is enough to call this for the blocks that take the slow path, as one in every 64 KiB does. */
void heap_addresses_note(const void *block);

bool heap_addresses_publish(void);
void heap_addresses_after_fork(void);

#endif
