/* A thread's active tags and pauses, in one word: a scope saves it with one load, and the fast path compares it once.
 */
#ifndef TRACKER_HEAP_CONTEXT_H
#define TRACKER_HEAP_CONTEXT_H

#include "wire/layout.h"

enum { CONTEXT_TAG_BITS = 13, CONTEXT_NAME_BITS = 17, CONTEXT_PAUSE_BITS = 4 };

/* Each field is known by its lowest bit. */
enum context_field {
    CONTEXT_TAG = 0,
    CONTEXT_ASSET = CONTEXT_TAG + CONTEXT_TAG_BITS,
    CONTEXT_ASSET_CLASS = CONTEXT_ASSET + CONTEXT_NAME_BITS,
    CONTEXT_PAUSES = CONTEXT_ASSET_CLASS + CONTEXT_NAME_BITS, /* a set of llm_kind */
    CONTEXT_PLATFORM_TAG = CONTEXT_PAUSES + CONTEXT_PAUSE_BITS,
};

static_assert(CONTEXT_PLATFORM_TAG + CONTEXT_TAG_BITS == 64, "one word");
static_assert(WIRE_ID_FIRST + WIRE_MAX_TAGS <= 1 << CONTEXT_TAG_BITS, "every tag fits");
static_assert(WIRE_ID_FIRST + WIRE_MAX_SET_NAMES <= 1 << CONTEXT_NAME_BITS, "every name fits");

static inline enum context_field context_field_of_set(enum wire_set set)
{
    return CONTEXT_ASSET + set * CONTEXT_NAME_BITS;
}

static inline uint64_t context_mask(enum context_field field)
{
    const unsigned bits = field == CONTEXT_TAG || field == CONTEXT_PLATFORM_TAG ? CONTEXT_TAG_BITS
                          : field == CONTEXT_PAUSES                             ? CONTEXT_PAUSE_BITS
                                                                                : CONTEXT_NAME_BITS;
    return ((UINT64_C(1) << bits) - 1) << field;
}

static inline uint32_t context_get(uint64_t context, enum context_field field)
{
    return (uint32_t)((context & context_mask(field)) >> field);
}

static inline uint64_t context_with(uint64_t context, enum context_field field, uint32_t value)
{
    return (context & ~context_mask(field)) | ((uint64_t)value << field & context_mask(field));
}

/* The heap has no use for the platform tag, so a block that is reported by hand has one there that no scope can set. */
static inline uint64_t context_of_pool(uint64_t context)
{
    return context_with(context, CONTEXT_PLATFORM_TAG, WIRE_ID_OUTSIDE);
}

/* Ones in the fields of the sets that are off. Laid over a context, they make all scopes of those sets look alike. */
static inline uint64_t context_of_sets_off(uint32_t sets_on)
{
    uint64_t ones = 0;
    for (enum wire_set set = 0; set < WIRE_SET_COUNT; set++)
        ones |= (sets_on & 1U << set) ? 0 : context_mask(context_field_of_set(set));
    return ones;
}

#endif
