/* Where a segment of version 1 differs from wire/layout.h. Its accounts end before `allocations`. */
#ifndef WIRE_VERSION1_H
#define WIRE_VERSION1_H

#include "wire/layout.h"

struct wire_v1_thread {
    uint32_t epoch;
    uint32_t spare[15];
    uint64_t deltas[WIRE_DELTAS]; /* account + (blocks << 20) + (bytes << 40), where the last two are signed */
};

/* As wire_thread_pending. Calls were not counted, so a fall in blocks is negative allocations. */
static inline uint32_t wire_v1_thread_pending(const struct wire_v1_thread *thread, uint32_t entry,
                                              struct wire_change *change)
{
    const uint64_t delta = entry < WIRE_DELTAS ? thread->deltas[entry] : 0;
    const int64_t blocks = (int64_t)(delta << 24) >> 44;
    *change = (struct wire_change){.bytes = (int64_t)(delta - ((uint64_t)blocks << 20)) >> 40, .allocations = blocks};
    return delta % (1U << 20);
}

#endif
