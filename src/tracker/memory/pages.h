/* The tracker's own memory. It never comes from malloc, and readers show all of it as LLMOverhead. Any thread. */
#ifndef TRACKER_MEMORY_PAGES_H
#define TRACKER_MEMORY_PAGES_H

#include "wire/layout.h"

#include <stddef.h>

/* Zeroed, or NULL. Only the pages that are written become resident. */
void *pages_new(size_t size, enum wire_part part);
void pages_free(void *pages, size_t size);

/* The same for an item that is never freed. It has cache lines of its own, but may share its pages. */
void *pages_carve(size_t size, enum wire_part part);

#endif
