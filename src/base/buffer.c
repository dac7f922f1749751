#include "base/buffer.h"

#include "base/mem.h"

#include <string.h>

char *buffer_extend(struct buffer *buffer, size_t size)
{
    /* The spare byte means that even an empty addition leaves `bytes` a real pointer. */
    if (buffer->failed || !MEM_RESERVE(buffer->bytes, buffer->capacity, buffer->size + size + 1)) {
        buffer->failed = true;
        return NULL;
    }
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
    char *room = buffer_extend(buffer, size);
    if (room && size > 0)
        memcpy(room, bytes, size);
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_repeat(struct buffer *buffer, const char *text, size_t times)
{
    const size_t length = strlen(text);
    for (size_t i = 0; i < times; i++)
        buffer_add(buffer, text, length);
}

void buffer_clear(struct buffer *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
}

void buffer_free(struct buffer *buffer)
{
    mem_free(buffer->bytes);
    *buffer = (struct buffer){0};
}
