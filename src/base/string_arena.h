/* Copies of text that never move, in a chain of blocks that starts as NULL. One thread at a time. */
#ifndef BASE_STRING_ARENA_H
#define BASE_STRING_ARENA_H

#include <stddef.h>

struct text_block;

/* The copy has a terminator. NULL when out of memory. */
const char *text_blocks_keep(struct text_block **chain, const char *text, size_t length);

/* Room among the text for pointers and numbers. NULL when out of memory. */
void *text_blocks_take(struct text_block **chain, size_t size);

/* Forgets all the text, and keeps the largest block for the next. */
void text_blocks_clear(struct text_block *chain);

void text_blocks_free(struct text_block *chain);

#endif
