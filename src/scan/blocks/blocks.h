/* The live heap blocks in an image of a process: from the tracker's map under any allocator, and from a walk of glibc's
 * heap, which also finds the blocks that the tracker never saw. One thread at a time. */
#ifndef SCAN_BLOCKS_BLOCKS_H
#define SCAN_BLOCKS_BLOCKS_H

#include "base/job.h"
#include "base/order.h"
#include "scan/blocks/block_map.h"
#include "scan/memory/ranges.h"

/* What the allocator keeps resident beyond the blocks. */
struct unused_memory {
    bool is_known;      /* only for glibc's heap */
    int64_t releasable; /* by malloc_trim(0) */
    int64_t pinned;     /* free, but not releasable */
    int64_t headers;    /* with the allocator's own tables, and with rounding where the requested size is known */
    int64_t
        *pinned_by; /* for each origin. The rest of `pinned` is beside no block, as at the end of a thread's heap. */
};

/* Who allocated a block. Origin 0 is unknown: there is no tracker, or the block is older than the tracking. */
struct block_origin {
    uint32_t account, estimate; /* as in struct block_record */
};

struct huge_block {
    size_t index;
    uint64_t size;
};

struct heap_blocks {
    uint64_t *addresses; /* in order, and the blocks do not overlap */
    uint32_t *sizes;     /* for heap_block_size */
    uint32_t *origin_of; /* for heap_block_origin */
    size_t count, capacity;

    struct huge_block *huge; /* those whose `sizes` are UINT32_MAX */
    size_t huge_count;

    /* A block may then end with the first 8 bytes of the next chunk's header, which old links of free lists point to.
     */
    bool is_glibc;

    /* The program calls malloc_usable_size, so it may keep pointers beyond the size that it has requested. */
    bool may_use_slack;

    struct block_origin *origins;
    size_t origin_count;

    /* The allocator's memory, its state in libc included, where no word outside a block is a root. Only for glibc. */
    struct range_list allocator_ranges;

    struct unused_memory unused;
};

/* As requested where the tracker knows it, and otherwise what the allocator has made usable. */
static inline uint64_t heap_block_size(const struct heap_blocks *blocks, size_t index)
{
    if (blocks->sizes[index] != UINT32_MAX)
        return blocks->sizes[index];
    return blocks->huge[PARTITION_POINT(i, blocks->huge_count, blocks->huge[i].index < index)].size;
}

static inline uint32_t heap_block_origin(const struct heap_blocks *blocks, size_t index)
{
    return blocks->origin_of ? blocks->origin_of[index] : 0;
}

/* Where the words end that the program may have written, in that block or its slack. Not beyond the next block. */
uint64_t heap_block_usable_end(const struct heap_blocks *blocks, size_t index);

/* What is known of the allocator before the process is stopped. */
struct heap_layout;

/* `map` is NULL without the tracker. Fails, with the remedy, for an allocator that it cannot read. */
struct heap_layout *heap_layout_find(const struct image *image, const struct wire_block_map *map, struct error *error);
struct image_rules heap_layout_rules(struct heap_layout *layout);
void heap_layout_free(struct heap_layout *layout);

enum { BLOCKS_SHARE_OF_SCAN = 3 }; /* it reports the first third of a job's progress */

/* After a failure there is nothing to free. */
bool heap_blocks_read(struct heap_blocks *blocks, const struct heap_layout *layout, const struct image *frozen,
                      struct job *job, struct error *error);
void heap_blocks_free(struct heap_blocks *blocks);

#endif
