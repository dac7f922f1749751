/* Hashes for tables and for checksums against accidents. hash_bytes is part of the stored formats: never change it. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HASH_START UINT32_C(2166136261)

/* 32-bit FNV-1a, going on from `hash`. */
static inline uint32_t hash_more(uint32_t hash, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * 16777619U;
    return hash;
}

static inline uint32_t hash_bytes(const void *data, size_t size)
{
    return hash_more(HASH_START, data, size);
}

#define HASH_LONG_START UINT64_C(0xcbf29ce484222325)

/* 64-bit FNV-1a, for a key that stands in for its parts. It goes on from `hash`. */
static inline uint64_t hash_long(uint64_t hash, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    for (size_t i = 0; i < size; i++)
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it cannot follow a number's bytes */
        hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static inline uint32_t hash_word(uint64_t word)
{
    return (uint32_t)(((word ^ word >> 32) * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

/* For tables in memory. It takes a word at a time, so a path costs a quarter of what it does in hash_bytes. */
static inline uint32_t hash_name(const char *text, size_t size)
{
    uint64_t hash = size, word;
    if (size < sizeof word)
        return hash_bytes(text, size);
    for (size_t at = 0; at < size - sizeof word; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        hash = (hash ^ hash >> 29 ^ word) * UINT64_C(0xff51afd7ed558ccd);
    }
    memcpy(&word, text + size - sizeof word, sizeof word);
    hash = (hash ^ hash >> 29 ^ word) * UINT64_C(0xff51afd7ed558ccd);
    return hash_word(hash);
}

#endif
