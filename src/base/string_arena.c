#include "base/string_arena.h"

#include "base/mem.h"

#include <stdalign.h>
#include <string.h>

/* Each block is at least twice the one before, so a chain that is filled again soon needs only its newest. */
struct text_block {
    struct text_block *older;
    size_t size, used;
    alignas(double) char bytes[];
};

/* `alignment` is a power of two. */
static char *take(struct text_block **chain, size_t size, size_t alignment)
{
    struct text_block *block = *chain;
    size_t start = block ? (block->used + alignment - 1) & ~(alignment - 1) : 0;
    if (!block || start + size > block->size) {
        const size_t block_size = (block ? 2 * block->size : 2048) + size;
        block = mem_resize(NULL, sizeof *block + block_size);
        if (!block)
            return NULL;
        *block = (struct text_block){.older = *chain, .size = block_size};
        *chain = block;
        start = 0;
    }
    block->used = start + size;
    return block->bytes + start;
}

const char *text_blocks_keep(struct text_block **chain, const char *text, size_t length)
{
    char *copy = take(chain, length + 1, 1);
    if (!copy)
        return NULL;
    copy[length] = '\0';
    return memcpy(copy, text, length);
}

void *text_blocks_take(struct text_block **chain, size_t size)
{
    return take(chain, size, alignof(double));
}

void text_blocks_clear(struct text_block *chain)
{
    if (chain) {
        text_blocks_free(chain->older);
        chain->older = NULL;
        chain->used = 0;
    }
}

void text_blocks_free(struct text_block *chain)
{
    while (chain) {
        struct text_block *older = chain->older;
        mem_free(chain);
        chain = older;
    }
}
