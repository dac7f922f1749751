/* Where each thread's stack and thread-local storage lie, and what dead threads have left behind. Whatever cannot be
 * proved to be dead is left out here, and so stays a root. One thread at a time. */
#ifndef SCAN_READING_THREADS_H
#define SCAN_READING_THREADS_H

#include "scan/blocks/blocks.h"

/* Of parts that overlap, the earlier in this list counts. */
enum thread_part_kind {
    THREAD_PART_TLS,
    THREAD_PART_STACK,
    THREAD_PART_KEPT,     /* by libc, for a dead thread */
    THREAD_PART_DEAD,     /* nothing will read it again */
    THREAD_PART_DEAD_TLS, /* the same, in a block that libc has yet to free */
};

struct thread_part {
    struct address_range range;
    enum thread_part_kind kind;
    size_t thread; /* among the image's, for a live one */
};

struct thread_parts {
    struct thread_part *items; /* in order of address, with no overlap */
    size_t count, capacity;
};

void thread_parts_find(struct thread_parts *parts, const struct image *image);

/* The index of the first part that ends after the address. */
size_t thread_parts_after(const struct thread_parts *parts, uint64_t address);

#endif
