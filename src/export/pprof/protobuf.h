/* Writes the fields of a protocol buffer's message, in its wire format. Safe on any thread. */
#ifndef EXPORT_PPROF_PROTOBUF_H
#define EXPORT_PPROF_PROTOBUF_H

#include "base/buffer.h"

#include <stdint.h>

/* A bare number, as an item of a packed field. A negative one is cast, and takes ten bytes. */
void protobuf_add_varint(struct buffer *out, uint64_t value);

/* Zero is every field's default, and so is left out. */
void protobuf_add_number(struct buffer *message, uint32_t field, uint64_t value);

void protobuf_add_text(struct buffer *message, uint32_t field, const char *text);

/* Adds a nested message or packed numbers, and empties `contents` for the next. */
void protobuf_move(struct buffer *message, uint32_t field, struct buffer *contents);

#endif
