#include "export/pprof/protobuf.h"

#include "base/varint.h"
#include "base/xalloc.h"

#include <string.h>

enum wire_type { WIRE_TYPE_VARINT = 0, WIRE_TYPE_BYTES = 2 };

void protobuf_add_varint(struct buffer *out, uint64_t value)
{
    if (out->capacity - out->size < VARINT_MAX_SIZE)
        XRESERVE(out->bytes, out->capacity, out->size + VARINT_MAX_SIZE);
    out->size = (size_t)((char *)varint_put_unsigned((uint8_t *)out->bytes + out->size, value) - out->bytes);
}

static void add_key(struct buffer *message, uint32_t field, enum wire_type type)
{
    protobuf_add_varint(message, field << 3 | type);
}

static void add_bytes(struct buffer *message, uint32_t field, const char *bytes, size_t size)
{
    add_key(message, field, WIRE_TYPE_BYTES);
    protobuf_add_varint(message, size);
    buffer_add(message, bytes, size);
}

void protobuf_add_number(struct buffer *message, uint32_t field, uint64_t value)
{
    if (value == 0)
        return;
    add_key(message, field, WIRE_TYPE_VARINT);
    protobuf_add_varint(message, value);
}

void protobuf_add_text(struct buffer *message, uint32_t field, const char *text)
{
    add_bytes(message, field, text, strlen(text));
}

void protobuf_move(struct buffer *message, uint32_t field, struct buffer *contents)
{
    add_bytes(message, field, contents->bytes, contents->size);
    buffer_clear(contents);
}
