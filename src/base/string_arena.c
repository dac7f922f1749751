#include "base/string_arena.h"

#include "base/mem.h"

#include <stdalign.h>
#include <string.h>

/* Each block is at least twice the one before, so a chain that is filled again soon needs only its newest. */
struct string_arena {
    struct string_arena *older;
    size_t size, used;
    alignas(double) char bytes[];
};

/* `alignment` is a power of two. */
static char *take(struct string_arena **chain, size_t size, size_t alignment)
{
    struct string_arena *block = *chain;
    size_t start = block ? (block->used + alignment - 1) & ~(alignment - 1) : 0;
    if (!block || start + size > block->size) {
        const size_t block_size = (block ? 2 * block->size : 2048) + size;
        block = mem_resize(NULL, sizeof *block + block_size);
        if (!block)
            return NULL;
        *block = (struct string_arena){.older = *chain, .size = block_size};
        *chain = block;
        start = 0;
    }
    block->used = start + size;
    return block->bytes + start;
}

const char *string_arena_keep(struct string_arena **chain, const char *text, size_t length)
{
    char *copy = take(chain, length + 1, 1);
    if (!copy)
        return NULL;
    copy[length] = '\0';
    return memcpy(copy, text, length);
}

void *string_arena_take(struct string_arena **chain, size_t size)
{
    return take(chain, size, alignof(double));
}

void string_arena_clear(struct string_arena *chain)
{
    if (chain) {
        string_arena_free(chain->older);
        chain->older = NULL;
        chain->used = 0;
    }
}

void string_arena_free(struct string_arena *chain)
{
    while (chain) {
        struct string_arena *older = chain->older;
        mem_free(chain);
        chain = older;
    }
}
