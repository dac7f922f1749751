/* Signed integers in one to ten bytes: zigzag, then seven bits a byte, lowest first. */
#ifndef BASE_VARINT_H
#define BASE_VARINT_H

#include <stdbool.h>
#include <stdint.h>

enum { VARINT_MAX_SIZE = 10 };

/* Both return the byte after the number. The first leaves out the zigzag. */
static inline uint8_t *varint_put_unsigned(uint8_t *out, uint64_t bits)
{
    for (; bits >= 0x80; bits >>= 7)
        *out++ = (uint8_t)(bits | 0x80);
    *out++ = (uint8_t)bits;
    return out;
}

static inline uint8_t *varint_put(uint8_t *out, int64_t value)
{
    return varint_put_unsigned(out, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

/* Reads bytes that nobody vouches for. After a bad number `failed` is set and every read gives 0, so check it once. */
struct varint_reader {
    const uint8_t *at, *end;
    bool failed;
};

static inline int64_t varint_accept(struct varint_reader *reader, unsigned size, uint64_t bits)
{
    reader->at += size;
    return (int64_t)(bits >> 1 ^ (bits & 1 ? UINT64_MAX : 0));
}

static inline int64_t varint_get(struct varint_reader *reader)
{
    /* Most numbers are short and far from the end, and these need no check for each byte. */
    const uint8_t *at = reader->at;
    if (!reader->failed && reader->end - at >= 3) {
        if (at[0] < 0x80)
            return varint_accept(reader, 1, at[0]);
        if (at[1] < 0x80)
            return varint_accept(reader, 2, (at[0] & 0x7fU) | (uint64_t)at[1] << 7);
        if (at[2] < 0x80)
            return varint_accept(reader, 3, (at[0] & 0x7fU) | (at[1] & 0x7fU) << 7 | (uint64_t)at[2] << 14);
    }
    uint64_t bits = 0;
    for (unsigned shift = 0; !reader->failed && shift < 64 && reader->at < reader->end; shift += 7) {
        const uint8_t byte = *reader->at++;
        bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return varint_accept(reader, 0, bits);
    }
    reader->failed = true;
    return 0;
}

#endif
