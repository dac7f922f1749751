#include "tracker/heap/buckets.h"

#include "base/hash.h"
#include "tracker/memory/index.h"
#include "tracker/os/lock.h"

/* The stride is odd, so that neighbours' round sizes fall between one another's. */
enum { SIZES = 1 << RECORD_SIZE_BITS, HINT_STARTS = 1 << 15, HINT_STRIDE = 521 };

SPARSE struct bucket bucket_table[UINT16_MAX + 1];

static struct {
    struct lock lock;
    struct index index;
    _Atomic uint32_t last, highest_record;
} buckets;

SPARSE static bucket_hint hints[HINT_STARTS + SIZES], no_hints[SIZES];

static bucket_hint *hints_of(uint32_t account)
{
    return &hints[account * HINT_STRIDE % HINT_STARTS];
}

const bucket_hint *buckets_hints(uint32_t account)
{
    return hints_of(account);
}

const bucket_hint *buckets_no_hints(void)
{
    return no_hints;
}

static bool matches(uint32_t bucket, const void *record)
{
    return buckets_record((uint16_t)bucket) == *(const uint32_t *)record;
}

static bool is_full(void)
{
    return buckets.last == BUCKET_WIDE - 1;
}

static NEVER_INLINE uint16_t find_or_add(uint32_t record)
{
    const uint32_t hash = hash_word(record);
    uint32_t bucket = index_find(&buckets.index, hash, matches, &record);
    if (bucket == BUCKET_NONE && !is_full()) {
        lock_take(&buckets.lock);
        bucket = index_find(&buckets.index, hash, matches, &record);
        if (bucket == BUCKET_NONE && !is_full() && index_reserve(&buckets.index)) {
            if (record > buckets.highest_record)
                buckets.highest_record = record;
            bucket = ++buckets.last;
            bucket_table[bucket] = (struct bucket){record_account(record), record_size(record)};
            index_add(&buckets.index, hash, bucket);
        }
        lock_drop(&buckets.lock);
    }
    if (bucket == BUCKET_NONE)
        return BUCKET_WIDE;
    atomic_store_explicit(&hints_of(record_account(record))[record_size(record)], (uint16_t)bucket,
                          memory_order_release);
    return (uint16_t)bucket;
}

uint16_t buckets_find(uint32_t account, uint64_t size)
{
    /* Account ids only rise, so an account that is newer than the full table is known without a search, which would
     * miss the processor's cache. */
    if (is_full() && record_make(account, size) > buckets.highest_record)
        return BUCKET_WIDE;
    uint16_t bucket;
    return buckets_try(hints_of(account), account, size, &bucket) ? bucket : find_or_add(record_make(account, size));
}

void buckets_after_fork(void)
{
    lock_after_fork(&buckets.lock);
}
