/* The live heap blocks in an image of a process: from the tracker's map under any allocator, and from a walk of glibc's
 * heap, which also finds the blocks that the tracker never saw. One thread at a time. */
#ifndef SCAN_BLOCKS_H
#define SCAN_BLOCKS_H

#include "base/job.h"
#include "scan/block_map.h"

struct address_range {
    uint64_t start, end;
};

/* What the allocator keeps resident beyond the blocks. */
struct unused_memory {
    bool is_known; /* only for glibc's heap */
    int64_t releasable, pinned, headers;
    int64_t *pinned_by; /* bytes, for each origin */
};

/* Who allocated a block. Origin 0 is unknown: there is no tracker, or the block is older than the tracking. */
struct block_origin {
    uint32_t account, estimate; /* as in struct block_record */
};

struct heap_blocks {
    /* In order of address, with no overlap. Sizes are the requested ones where the tracker knows them. */
    uint64_t *addresses, *sizes;
    uint32_t *origin_of;
    size_t count;

    struct block_origin *origins;
    size_t origin_count;

    /* The allocator's memory, its state in libc included, where no word outside a block is a root. In order. */
    struct address_range *allocator_ranges;
    size_t allocator_range_count;

    struct unused_memory unused;
};

/* What is known of the allocator before the process is stopped. */
struct heap_layout;

/* `map` is NULL without the tracker. Fails, with the remedy, for an allocator that it cannot read. */
struct heap_layout *heap_layout_find(const struct image *image, const struct wire_block_map *map, struct error *error);
struct image_rules heap_layout_rules(struct heap_layout *layout);
void heap_layout_free(struct heap_layout *layout);

bool heap_blocks_read(struct heap_blocks *blocks, const struct heap_layout *layout, const struct image *frozen,
                      struct job *job, struct error *error);
void heap_blocks_free(struct heap_blocks *blocks);

#endif
