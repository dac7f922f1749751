/* Bytes gathered for one write. Uses libc alone. A zeroed buffer is empty. One thread at a time. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

struct buffer {
    char *bytes; /* with no terminator */
    size_t size, capacity;
    bool failed; /* memory ran out and something is missing, so check it once, before use */
};

/* Adds `size` bytes for the caller to fill. NULL when out of memory. */
char *buffer_extend(struct buffer *buffer, size_t size);

void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_repeat(struct buffer *buffer, const char *text, size_t times);

/* A terminator follows the text until the next addition, and is not counted. */
__attribute__((format(printf, 2, 3))) void buffer_format(struct buffer *buffer, const char *format, ...);

/* Empties it, forgets a failure, and keeps the memory. */
void buffer_clear(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

#endif
