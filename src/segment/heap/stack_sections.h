/* Reads a segment's modules, sites, frames and stacks. One thread at a time. */
#ifndef SEGMENT_HEAP_STACK_SECTIONS_H
#define SEGMENT_HEAP_STACK_SECTIONS_H

#include "segment/section_cache.h"
#include "snapshot/stack_builder.h"

/* Adds what is new, so `stacks` then explains every id that was copied before. */
bool stack_sections_read(struct stack_builder *stacks, struct section_cache *sections, struct error *error);

#endif
