#include "tracker/palette.h"

#include "base/hash.h"
#include "tracker/index.h"
#include "tracker/lock.h"

uint32_t palette[UINT16_MAX + 1];

static struct {
    struct lock lock;
    struct index index;
    _Atomic uint32_t last, highest_record;
} colours;

static bool matches(uint32_t colour, const void *record)
{
    return palette[colour] == *(const uint32_t *)record;
}

static bool is_full(void)
{
    return colours.last == COLOUR_WIDE - 1;
}

uint16_t palette_colour(uint32_t record)
{
    /* Accounts rise, so those that came too late are known without a search, which would miss the processor's cache. */
    if (is_full() && record > colours.highest_record)
        return COLOUR_WIDE;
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
    return colour == COLOUR_NONE ? COLOUR_WIDE : (uint16_t)colour;
}

void palette_after_fork(void)
{
    lock_after_fork(&colours.lock);
}
