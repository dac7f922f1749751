/* An allocator that comes before the hooks, such as one inside the executable. Its blocks are out of sight, but what it
 * maps is not. It shares its module with the program, so only a mapping's stack tells whose that is. */
#ifndef TRACKER_HEAP_LINKED_ALLOCATOR_H
#define TRACKER_HEAP_LINKED_ALLOCATOR_H

#include "tracker/unwind/unwind.h"

/* Asks the loader, once, as the process starts, and only if there is such an allocator. */
void linked_allocator_identify(void);

/* Whether the address lies in its module. Any thread. */
bool linked_allocator_contains(uintptr_t address);

/* Whether that call of mmap or sbrk is made for it. Any thread that is busy, with a published segment. */
bool linked_allocator_is_calling(const struct call_frame *caller);

#endif
