/* Reads DWARF's little-endian numbers, and never past the end. */
#ifndef TRACKER_UNWIND_DWARF_BYTES_H
#define TRACKER_UNWIND_DWARF_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Once it has failed it is empty, and every number reads as 0. */
struct bytes {
    const uint8_t *at, *end;
    bool failed;
};

static inline bool bytes_remain(const struct bytes *in)
{
    return in->at < in->end;
}

static inline struct bytes bytes_take(struct bytes *in, uint64_t size)
{
    const uint8_t *start = in->at;
    in->failed |= size > (uintptr_t)in->end - (uintptr_t)in->at;
    in->at = in->failed ? in->end : in->at + size;
    return (struct bytes){in->failed ? in->end : start, in->at, in->failed};
}

static inline uint64_t bytes_fixed(struct bytes *in, size_t size)
{
    uint64_t value = 0;
    const struct bytes field = bytes_take(in, size);
    if (!field.failed)
        memcpy(&value, field.at, size);
    return value;
}

static inline uint8_t bytes_next(struct bytes *in)
{
    return (uint8_t)bytes_fixed(in, 1);
}

static inline uint64_t sign_extended(uint64_t value, size_t bits)
{
    return bits < 64 && value >> (bits - 1) & 1 ? value | UINT64_MAX << bits : value;
}

/* A signed one comes in two's complement, so that no arithmetic on it can overflow. */
static inline uint64_t bytes_leb(struct bytes *in, bool is_signed)
{
    uint64_t value = 0;
    size_t bits = 0;
    uint8_t byte;
    do {
        byte = bytes_next(in);
        value |= (uint64_t)(byte & 0x7f) << bits;
        bits += 7;
    } while (byte & 0x80 && bits < 64);
    return is_signed ? sign_extended(value, bits) : value;
}

/* A length, and so many bytes. */
static inline struct bytes bytes_block(struct bytes *in)
{
    return bytes_take(in, bytes_leb(in, false));
}

#endif
