/* Divides the resident memory of glibc's heap that is in no block. One thread at a time. */
#ifndef SCAN_GLIBC_UNUSED_H
#define SCAN_GLIBC_UNUSED_H

#include "scan/glibc/heap.h"

enum { NO_ORIGIN = UINT32_MAX };

struct unused_count {
    const struct glibc_heap *heap;
    struct unused_memory *sums;
    size_t origin_capacity;

    size_t region;
    uint64_t gap_start;     /* the end of the last chunk that is in use */
    uint64_t run_start;     /* the same, or the end of a later one that is in a tcache */
    int64_t gap_releasable; /* so far */
    uint32_t origin_before; /* of that chunk in use */
};

void unused_begin(struct unused_count *count, const struct glibc_heap *heap, struct unused_memory *sums);

/* Each chunk of the heap's list must be given, in order. `size` and `origin` are only for a live one. */
void unused_add(struct unused_count *count, uint64_t block, uint64_t usable, enum chunk_state state, uint64_t size,
                uint32_t origin);

void unused_end(struct unused_count *count, size_t origin_count);

#endif
