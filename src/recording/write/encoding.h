/* Writes the small parts of a recording (recording/format.h). Safe on any thread. */
#ifndef RECORDING_WRITE_ENCODING_H
#define RECORDING_WRITE_ENCODING_H

#include "base/buffer.h"
#include "base/name_map.h"
#include "base/varint.h"
#include "recording/format.h"

static inline void put_number(struct buffer *out, int64_t number)
{
    uint8_t bytes[VARINT_MAX_SIZE];
    buffer_add(out, bytes, (size_t)(varint_put(bytes, number) - bytes));
}

static inline void put_size(struct buffer *out, size_t size)
{
    put_number(out, (int64_t)size);
}

static inline void put_string(struct buffer *out, const char *text)
{
    put_size(out, strlen(text));
    buffer_add_text(out, text);
}

/* Leaves `from` empty. */
static inline void move_bytes(struct buffer *out, struct buffer *from)
{
    buffer_add(out, from->bytes, from->size);
    buffer_clear(from);
}

/* The size of `from` and then its bytes, as get_bytes reads them. Leaves `from` empty. */
static inline void put_bytes(struct buffer *out, struct buffer *from)
{
    put_size(out, from->size);
    move_bytes(out, from);
}

/* For content that is stored only when it has changed. `last` becomes a copy of it. */
static inline bool has_changed(struct buffer *last, const struct buffer *content)
{
    if (last->size == content->size && (last->size == 0 || memcmp(last->bytes, content->bytes, last->size) == 0))
        return false;
    buffer_clear(last);
    buffer_add(last, content->bytes, content->size);
    return true;
}

static inline void put_record(struct buffer *out, enum recording_record type, struct buffer *content)
{
    struct record_header header = {
        .type = type, .size = (uint32_t)content->size, .content_hash = hash_bytes(content->bytes, content->size)};
    header.header_hash = record_header_hash(&header);
    buffer_add(out, &header, sizeof header);
    move_bytes(out, content);
}

/* The text's number plus one, or 0 for NULL. */
static inline int64_t optional_text(struct name_map *texts, const char *text)
{
    size_t number = 0;
    if (!text)
        return 0;
    name_map_number(texts, text, &number);
    return (int64_t)number + 1;
}

/* Adds an entry to a list of changes if any field differs from `last`, and updates `last`. `previous` is the number of
 * the list's last entry, and starts at 0. */
static inline void put_change(struct buffer *out, int64_t *previous, size_t number, const int64_t *fields,
                              int64_t *last, size_t field_count)
{
    int64_t mask = 0;
    for (size_t field = 0; field < field_count; field++)
        mask |= (int64_t)(fields[field] != last[field]) << field;
    if (mask == 0)
        return;

    put_number(out, (int64_t)number - *previous);
    put_number(out, mask);
    for (size_t field = 0; field < field_count; field++)
        if (fields[field] != last[field])
            put_number(out, recording_difference(fields[field], last[field]));
    memcpy(last, fields, field_count * sizeof *fields);
    *previous = (int64_t)number;
}

#endif
