#include "tracker/heap/buckets.h"

#include "base/hash.h"
#include "tracker/memory/index.h"
#include "tracker/os/lock.h"

/* The stride is odd, so that neighbours' round sizes fall between one another's. */
enum { SIZES = 1 << RECORD_SIZE_BITS, HINT_STARTS = 1 << 15, HINT_STRIDE = 521 };

uint32_t palette[UINT16_MAX + 1];

static struct {
    struct lock lock;
    struct index index;
    _Atomic uint32_t last, highest_record;
    colour_hint hints[HINT_STARTS + SIZES], no_hints[SIZES];
} colours;

static colour_hint *hints_of(uint32_t account)
{
    return &colours.hints[account * HINT_STRIDE % HINT_STARTS];
}

const colour_hint *palette_hints(uint32_t account)
{
    return hints_of(account);
}

const colour_hint *palette_no_hints(void)
{
    return colours.no_hints;
}

static bool matches(uint32_t colour, const void *record)
{
    return palette[colour] == *(const uint32_t *)record;
}

static bool is_full(void)
{
    return colours.last == COLOUR_WIDE - 1;
}

static NEVER_INLINE uint16_t find_or_add(uint32_t record)
{
    const uint32_t hash = hash_word(record);
    uint32_t colour = index_find(&colours.index, hash, matches, &record);
    if (colour == COLOUR_NONE && !is_full()) {
        lock_take(&colours.lock);
        colour = index_find(&colours.index, hash, matches, &record);
        if (colour == COLOUR_NONE && !is_full() && index_reserve(&colours.index)) {
            if (record > colours.highest_record)
                colours.highest_record = record;
            colour = ++colours.last;
            palette[colour] = record;
            index_add(&colours.index, hash, colour);
        }
        lock_drop(&colours.lock);
    }
    if (colour == COLOUR_NONE)
        return COLOUR_WIDE;
    atomic_store_explicit(&hints_of(record_account(record))[record_size(record)], (uint16_t)colour,
                          memory_order_release);
    return (uint16_t)colour;
}

uint16_t palette_colour(uint32_t account, uint64_t size)
{
    /* Accounts rise, so those that came too late are known without a search, which would miss the processor's cache. */
    if (is_full() && record_make(account, size) > colours.highest_record)
        return COLOUR_WIDE;
    uint16_t colour;
    return palette_try(hints_of(account), account, size, &colour) ? colour : find_or_add(record_make(account, size));
}

void palette_after_fork(void)
{
    lock_after_fork(&colours.lock);
}
