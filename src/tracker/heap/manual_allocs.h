/* Blocks that the program reports by hand. They are kept apart from the hooks' blocks, since a pool's first block has
 * the address of the pool. Call these between tracker_enter and tracker_leave; `kind` is LLM_KIND_POOL or
 * LLM_KIND_EXTERNAL, and no address is 0. */
#ifndef TRACKER_HEAP_MANUAL_ALLOCS_H
#define TRACKER_HEAP_MANUAL_ALLOCS_H

#include "tracker/heap/block_table.h"
#include "tracker/unwind/unwind.h"

void manual_allocs_add(uint32_t kind, uint64_t address, uint64_t size, uint32_t default_tag,
                       const struct call_frame *caller);
void manual_allocs_remove(uint32_t kind, uint64_t address);
void manual_allocs_move(uint32_t kind, uint64_t from, uint64_t to);

/* As llm_estimate_set and llm_estimate_remove. */
void manual_allocs_estimate(uint64_t handle, uint64_t size, uint32_t tag, const struct call_frame *caller);
void manual_allocs_remove_estimate(uint64_t handle);

/* No other thread may report meanwhile. */
void manual_allocs_visit(block_table_walk *walk, block_visitor *visit, void *context);
void manual_allocs_clear(void);
void manual_allocs_after_fork(void);

#endif
