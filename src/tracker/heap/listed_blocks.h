/* Shows readers where the largest blocks lie (struct wire_listed_block). Any thread that is busy, with a published
 * segment. Without room a block is left out, and readers take it for resident; so that is no loss. */
#ifndef TRACKER_HEAP_LISTED_BLOCKS_H
#define TRACKER_HEAP_LISTED_BLOCKS_H

#include "tracker/heap/sampling.h"
#include "tracker/heap/shadow.h"

/* Before a block is recorded. One that is to be listed needs a `sample`, so that its free takes the slow path. */
static inline void listed_blocks_choose(struct block *block)
{
    if (block->size >= WIRE_LISTED_SIZE && block->sample == 0)
        block->sample = SAMPLE_OF_NOTHING;
}

static inline bool listed_blocks_include(struct block block)
{
    return block.size >= WIRE_LISTED_SIZE && block.sample != 0;
}

/* For blocks of which that holds. */
void listed_blocks_add(uint64_t address, struct block block);
void listed_blocks_remove(uint64_t address);

/* No other thread may use them meanwhile. */
void listed_blocks_clear(void);

bool listed_blocks_publish(void);
void listed_blocks_after_fork(void);

#endif
