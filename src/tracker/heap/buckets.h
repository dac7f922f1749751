/* A small block's record, its account and size, takes 30 bits. A program uses few distinct ones, so the map stores a
 * 16-bit bucket in its place, and that halves the map. Any thread; only a record that is new takes a lock. */
#ifndef TRACKER_HEAP_BUCKETS_H
#define TRACKER_HEAP_BUCKETS_H

#include "tracker/os/os.h"

#include <stdatomic.h>

enum {
    RECORD_SIZE_BITS = 10,
    BUCKET_NONE = 0,
    BUCKET_WIDE = UINT16_MAX, /* the bucket table is full: the map keeps the whole record elsewhere */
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

/* The record of each bucket; 0 for BUCKET_NONE and BUCKET_WIDE, so that one test rules out both. */
INTERNAL uint32_t bucket_table[UINT16_MAX + 1];

/* For each size of an account, the bucket that it is likely to have. Accounts overlap, and any thread may overwrite a
 * hint, so it counts only if the bucket table agrees. That way a site needs one entry in a thread's cache however many
 * sizes it asks for, unless the set Sizes is on. */
typedef _Atomic uint16_t bucket_hint;

const bucket_hint *buckets_hints(uint32_t account);

/* Hints that never hold. */
const bucket_hint *buckets_no_hints(void);

/* The fast path of buckets_find. */
ALWAYS_INLINE bool buckets_try(const bucket_hint *hints, uint32_t account, uint64_t size, uint16_t *bucket)
{
    *bucket = atomic_load_explicit(&hints[size], memory_order_acquire);
    return bucket_table[*bucket] == record_make(account, size);
}

uint16_t buckets_find(uint32_t account, uint64_t size);
void buckets_after_fork(void);

#endif
