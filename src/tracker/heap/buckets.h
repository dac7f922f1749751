/* A bucket is a 16-bit id for one pair of account and size. That pair, a small block's record, takes 31 bits, but a
 * program uses few distinct ones, so storing the id halves shadow memory. Any thread; only a new pair takes a lock. */
#ifndef TRACKER_HEAP_BUCKETS_H
#define TRACKER_HEAP_BUCKETS_H

#include "tracker/os/os.h"
#include "wire/shadow.h"

#include <stdatomic.h>

/* What each bucket stands for, unpacked for the fast path. The account is 0 for BUCKET_NONE and BUCKET_WIDE, so that
 * one test rules out both. */
INTERNAL struct bucket bucket_table[UINT16_MAX + 1];

static inline uint32_t buckets_record(uint16_t bucket)
{
    return record_make(bucket_table[bucket].account, bucket_table[bucket].size);
}

/* A cached bucket id for each size of an account. The arrays of different accounts overlap, and any thread may
 * overwrite an entry, so a hint is checked against bucket_table before it is used. That way a call site needs one entry
 * in a thread's cache however many sizes it asks for, unless the set Sizes is on. */
typedef _Atomic uint16_t bucket_hint;

const bucket_hint *buckets_hints(uint32_t account);

/* Hints that always fail the check. */
const bucket_hint *buckets_no_hints(void);

/* The fast path of buckets_find. */
ALWAYS_INLINE bool buckets_try(const bucket_hint *hints, uint32_t account, uint64_t size, uint16_t *bucket)
{
    *bucket = atomic_load_explicit(&hints[size], memory_order_acquire);
    return LIKELY(bucket_table[*bucket].account == account) && LIKELY(bucket_table[*bucket].size == size);
}

uint16_t buckets_find(uint32_t account, uint64_t size);
void buckets_after_fork(void);

#endif
