/* The bytes of the heap's listed blocks that are not resident, by account. One thread at a time. */
#ifndef SEGMENT_RSS_UNTOUCHED_H
#define SEGMENT_RSS_UNTOUCHED_H

#include "base/id_index.h"
#include "segment/section_cache.h"

/* The ids are from the segment, and unchecked. */
struct untouched_account {
    uint32_t account;
    uint32_t tag; /* WIRE_ID_OUTSIDE where it is in no row: an estimate repeats other accounts' blocks */
    uint32_t names[WIRE_SET_COUNT];
    int64_t bytes;
    int64_t listed; /* for untouched_hold_to */
};

/* Zero means empty. */
struct untouched {
    struct untouched_account *items;
    size_t count, capacity;
    struct id_index index;
};

/* Adds to the entry of the same account. False when out of memory. */
bool untouched_add(struct untouched *untouched, const struct untouched_account *entry);

bool untouched_copy(struct untouched *to, const struct untouched *from);

/* Of those that are in rows. */
int64_t untouched_sum(const struct untouched *untouched);

/* Forgets what has been freed: no account keeps more than it has in `listed`, a copy of WIRE_LISTED_BLOCKS. */
void untouched_hold_to(struct untouched *untouched, const struct section_copy *listed);

/* 0 for a free slot, and for one that makes no sense. */
static inline int64_t listed_block_size(const struct wire_listed_block *block)
{
    const uint64_t address = block->address, size = block->size;
    return address != 0 && size <= LARGEST_VALUE && address + size > address ? (int64_t)size : 0;
}

int64_t listed_blocks_size(const struct section_copy *listed);

void untouched_clear(struct untouched *untouched);
void untouched_free(struct untouched *untouched);

#endif
