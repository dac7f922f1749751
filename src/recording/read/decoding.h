/* Reads the small parts of a recording (recording/format.h). A part that makes no sense sets the reader's `failed`.
 * Safe on any thread. */
#ifndef RECORDING_READ_DECODING_H
#define RECORDING_READ_DECODING_H

#include "base/text_sanitize.h"
#include "base/varint.h"
#include "base/xalloc.h"
#include "recording/format.h"
#include "recording/read/quota.h"

#include <string.h>

/* Twice the longest name once it is escaped. Longer text is cut. */
enum { RECORDING_TEXT_SIZE = 2048 };

/* The safe text of the TEXTS records so far. */
struct decoded_texts {
    const char **items;
    size_t count, capacity;
};

/* Fills an array that XRESERVE looks after. */
#define COPY_ITEMS(to, capacity, from, count) \
    (XRESERVE(to, capacity, count),           \
     (count) > 0 ? (void)memcpy((void *)(to), (const void *)(from), (count) * sizeof *(to)) : (void)0)

/* A number from 0 to just under `limit`. After a failure it is 0, which need not be a valid index. */
static inline size_t get_below(struct varint_reader *reader, size_t limit)
{
    const int64_t number = varint_get(reader);
    reader->failed |= number < 0 || (uint64_t)number >= limit;
    return reader->failed ? 0 : (size_t)number;
}

/* A count of items that follow. Each takes at least a byte, so a count above the bytes that are left is damage. */
static inline size_t get_count(struct varint_reader *reader)
{
    const size_t count = get_below(reader, SIZE_MAX);
    reader->failed |= count > (size_t)(reader->end - reader->at);
    return reader->failed ? 0 : count;
}

static inline struct varint_reader get_bytes(struct varint_reader *reader)
{
    const size_t size = get_count(reader);
    reader->at += size;
    return (struct varint_reader){.at = reader->at - size, .end = reader->at, .failed = reader->failed};
}

static inline size_t get_string(struct varint_reader *reader, char *text, size_t size)
{
    const struct varint_reader string = get_bytes(reader);
    return text_sanitize(text, size, (const char *)string.at, (size_t)(string.end - string.at));
}

static inline bool has_more(const struct varint_reader *reader)
{
    return !reader->failed && reader->at < reader->end;
}

/* A text that is given by its number plus one. NULL for 0, and for a number that is out of range. */
static inline const char *optional_text(const struct decoded_texts *texts, int64_t number)
{
    return number > 0 && (uint64_t)number <= texts->count ? texts->items[number - 1] : NULL;
}

/* The next number in a list of changes, given the one before. */
static inline size_t get_changed(struct varint_reader *reader, size_t previous, size_t limit)
{
    const int64_t number = recording_sum((int64_t)previous, varint_get(reader));
    reader->failed |= (uint64_t)number >= limit;
    return (size_t)number;
}

/* The mask and the differences that follow it. */
static inline void get_differences(struct varint_reader *reader, int64_t *fields, size_t field_count)
{
    for (size_t mask = get_below(reader, (size_t)1 << field_count); mask != 0; mask &= mask - 1) {
        int64_t *field = &fields[__builtin_ctzll(mask)];
        *field = recording_sum(*field, varint_get(reader));
    }
}

#endif
