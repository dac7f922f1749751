#include "sample/text_blocks.h"

#include "base/mem.h"

#include <string.h>

/* Each block is at least twice the one before, so a chain that is filled again soon needs only its newest. */
struct text_block {
    struct text_block *older;
    size_t size, used;
    char bytes[];
};

const char *text_blocks_keep(struct text_block **chain, const char *text, size_t length)
{
    struct text_block *block = *chain;
    if (!block || block->size - block->used <= length) {
        const size_t size = (block ? 2 * block->size : 2048) + length;
        block = mem_resize(NULL, sizeof *block + size);
        if (!block)
            return NULL;
        *block = (struct text_block){.older = *chain, .size = size};
        *chain = block;
    }
    char *copy = memcpy(block->bytes + block->used, text, length);
    copy[length] = '\0';
    block->used += length + 1;
    return copy;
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
