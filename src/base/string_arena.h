/* Copies of text that never move, in a chain of blocks that starts as NULL. One thread at a time. */
#ifndef BASE_STRING_ARENA_H
#define BASE_STRING_ARENA_H

#include <stddef.h>

struct string_arena;

/* The copy has a terminator. NULL when out of memory. */
const char *string_arena_keep(struct string_arena **chain, const char *text, size_t length);

/* Room among the text for pointers and numbers. NULL when out of memory. */
void *string_arena_take(struct string_arena **chain, size_t size);

/* Forgets all the text, and keeps the largest block for the next. */
void string_arena_clear(struct string_arena *chain);

void string_arena_free(struct string_arena *chain);

#endif
