#include "base/buffer.h"

#include "base/mem.h"

#include <stdarg.h>
#include <stdio.h>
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

/* Text that fits the spare room is formatted only once. */
void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    const size_t spare = buffer->capacity - buffer->size;
    const size_t length = (size_t)vsnprintf(spare > 0 ? buffer->bytes + buffer->size : NULL, spare, format, arguments);
    char *room = buffer_extend(buffer, length);
    if (room && length >= spare)
        vsnprintf(room, length + 1, format, again);
    va_end(again);
    va_end(arguments);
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
