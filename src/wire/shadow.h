/* How the tracker keeps the record of each heap block in the host's private memory, as far as a scan must know to read
 * it. tracker/heap/shadow.h explains the design. A change needs a new WIRE_VERSION. */
#ifndef WIRE_SHADOW_H
#define WIRE_SHADOW_H

#include "wire/layout.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    ACCOUNT_NONE,
    ACCOUNT_SAMPLED, /* only in shadow memory: the record is in a hash table */
    ACCOUNT_PAUSED,  /* recorded, so that its free is known, and counted in no gauge */
};

/* The `busy` word of a thread that is inside the tracker, yet changes no record. */
#define WIRE_BUSY_WITHOUT_BLOCKS UINTPTR_MAX

struct block {
    uint32_t account;
    uint32_t sample; /* see tracker/heap/sampling.h; shadow memory does not keep it */
    uint64_t size;
};

enum { SAMPLE_WINDOW_BITS = 6 };

/* The account of its estimate, or 0. */
static inline uint32_t sample_account(uint32_t sample)
{
    return sample >> SAMPLE_WINDOW_BITS;
}

/* A hash table is its number of slots less one, and then the slots. The key 0 marks a free one. */
enum { WIRE_HASH_TABLES = 8 };

struct hashed_block {
    uint64_t address;
    struct block block;
};

/* A small block's record is its account and its size. A bucket is a 16-bit id for a record. */
enum {
    RECORD_SIZE_BITS = 10,
    BUCKET_NONE = 0,
    BUCKET_WIDE = UINT16_MAX, /* no id was left: the whole record is in LEVEL_WIDE */
};

struct bucket {
    uint32_t account, size;
};

static inline uint32_t record_make(uint32_t account, uint64_t size)
{
    return account << RECORD_SIZE_BITS | (uint32_t)size;
}

static inline uint32_t record_account(uint32_t record)
{
    return record >> RECORD_SIZE_BITS;
}

static inline uint32_t record_size(uint32_t record)
{
    return record & ((1U << RECORD_SIZE_BITS) - 1);
}

static inline struct block shadow_block_of(uint32_t record)
{
    return (struct block){.account = record_account(record), .size = record_size(record)};
}

enum shadow_level {
    LEVEL_BUCKETS, /* blocks under SHADOW_LARGE bytes: a bucket for each 32 */
    LEVEL_WIDE,    /* the record, where that bucket is BUCKET_WIDE */
    LEVEL_LARGE,   /* 8 bytes for each 1,024; with buckets, whole pages would be almost empty */
    LEVEL_COUNT,
};

enum {
    SHADOW_ALIGNMENT_BITS = 3,
    SHADOW_GRANULE_BITS = 5,
    SHADOW_SUBSLOTS = 1 << (SHADOW_GRANULE_BITS - SHADOW_ALIGNMENT_BITS),
    SHADOW_LARGE = 1 << RECORD_SIZE_BITS,
    SHADOW_LEAF_BITS = 24, /* a leaf shadows 16 MiB, so little address space is reserved */
    SHADOW_SUBSLOT_CELLS = 1 << (SHADOW_LEAF_BITS - SHADOW_GRANULE_BITS),
    SHADOW_FANOUT_BITS = 12,
    SHADOW_FANOUT = 1 << SHADOW_FANOUT_BITS,
    SHADOW_ADDRESS_BITS = SHADOW_LEAF_BITS + 2 * SHADOW_FANOUT_BITS,
};

/* A leaf is never unmapped, since any thread may be reading it. One that is found to be empty is only unlinked. */
struct shadow_leaf {
    void *_Atomic cells, *_Atomic mapping;
};

struct shadow_branch {
    struct shadow_leaf leaves[SHADOW_FANOUT][LEVEL_COUNT];
};

static inline size_t shadow_cell_size(enum shadow_level level)
{
    return level == LEVEL_BUCKETS ? sizeof(uint16_t) : level == LEVEL_WIDE ? sizeof(uint32_t) : sizeof(uint64_t);
}

/* A large cell holds the account, the block's place in its granule, and its size. The place tells the block from a
 * neighbour that was never recorded. A size that does not fit is 0 here and stands, in halves, in the next two cells,
 * above the account bits: those cells lie inside the block, and with no account they are nobody's record. */
enum {
    LARGE_PLACE_SHIFT = WIRE_ACCOUNT_BITS,
    LARGE_SIZE_SHIFT = LARGE_PLACE_SHIFT + RECORD_SIZE_BITS - SHADOW_ALIGNMENT_BITS,
};

static inline uint64_t shadow_large_place(uint64_t address)
{
    return address % SHADOW_LARGE >> SHADOW_ALIGNMENT_BITS << LARGE_PLACE_SHIFT;
}

static inline bool shadow_large_holds(uint64_t size)
{
    return size >> (64 - LARGE_SIZE_SHIFT) == 0;
}

static inline uint64_t shadow_large_make(uint64_t address, struct block block)
{
    return block.size << LARGE_SIZE_SHIFT | shadow_large_place(address) | block.account;
}

static inline struct block shadow_large_read(uint64_t cell)
{
    return (struct block){.account = cell % (1U << WIRE_ACCOUNT_BITS), .size = cell >> LARGE_SIZE_SHIFT};
}

static inline bool shadow_large_is_at(uint64_t cell, uint64_t address)
{
    return (cell & shadow_large_place(SHADOW_LARGE - 1)) == shadow_large_place(address);
}

/* The address of the block that a large cell stands for, from any in its granule. */
static inline uint64_t shadow_large_address(uint64_t cell, uint64_t address)
{
    const uint64_t place = (cell & shadow_large_place(SHADOW_LARGE - 1)) >> LARGE_PLACE_SHIFT;
    return address / SHADOW_LARGE * SHADOW_LARGE + (place << SHADOW_ALIGNMENT_BITS);
}

static inline uint64_t shadow_huge_size(uint64_t low, uint64_t high)
{
    return high | low >> 32;
}

#endif
