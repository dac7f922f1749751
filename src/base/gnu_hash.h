/* The table by which an ELF file's exports are found. Each bucket names the first of a run of symbols, and an odd hash
 * marks the last. The buckets follow the filter, and each symbol's hash follows them. */
#ifndef BASE_GNU_HASH_H
#define BASE_GNU_HASH_H

#include <stdint.h>

struct gnu_hash {
    uint32_t bucket_count, first_hashed, filter_words, filter_shift;
    uintptr_t filter[];
};

static inline uint32_t gnu_hash_of(const char *name)
{
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (uint8_t)*name;
    return hash;
}

#endif
