#include "scan/blocks/block_list.h"

#include "base/xalloc.h"

/* Spare room is never touched, so it takes no memory. */
void block_list_grow(struct heap_blocks *blocks)
{
    blocks->capacity = blocks->capacity ? 2 * blocks->capacity : 1024;
    blocks->addresses = xresize(blocks->addresses, blocks->capacity * sizeof *blocks->addresses);
    blocks->sizes = xresize(blocks->sizes, blocks->capacity * sizeof *blocks->sizes);
    if (blocks->origin_of)
        block_list_keep_origins(blocks);
}

void block_list_add_huge(struct heap_blocks *blocks, uint64_t size)
{
    blocks->huge = xresize(blocks->huge, (blocks->huge_count + 1) * sizeof *blocks->huge);
    blocks->huge[blocks->huge_count++] = (struct huge_block){blocks->count, size};
}

void block_list_keep_origins(struct heap_blocks *blocks)
{
    blocks->origin_of = xresize(blocks->origin_of, (blocks->capacity + 1) * sizeof *blocks->origin_of);
}
