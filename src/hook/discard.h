/* Calls that end all the blocks of a heap at once. Each of these comes before the allocator's own function. */
#ifndef HOOK_DISCARD_H
#define HOOK_DISCARD_H

#include "tracker/modules/module.h"

#include <stddef.h>

/* Once, before the others. */
void discard_prepare(const struct module *allocator);

/* For mi_heap_destroy. */
void discard_heap(void *heap);

/* For jemalloc's mallctl and mallctlbymib. It has no call that lists an arena's blocks, so a reset is a blind spot. */
void discard_if_named(const char *name);
void discard_if_numbered(const size_t *numbers, size_t count);

#endif
