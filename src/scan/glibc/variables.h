/* How glibc lays out malloc's variables on 64-bit machines. */
#ifndef SCAN_GLIBC_VARIABLES_H
#define SCAN_GLIBC_VARIABLES_H

#include "scan/glibc/arena.h"

enum { NONCONTIGUOUS = 2, BIN_COUNT = 127 };

/* struct malloc_state, in two parts. */
struct state_start {
    uint32_t lock, flags;
    uint64_t has_fast_chunks, fastbins[FASTBIN_COUNT]; /* in those versions that have them */
};

struct state_rest {
    uint64_t top, last_remainder, bins[BIN_COUNT][2], bin_map[2];
    uint64_t next, next_free, attached_threads, system_mem, max_system_mem;
};

struct mapped_counts {
    int32_t count, limit, highest, is_threshold_fixed;
};

/* The end of struct malloc_par. glibc 2.35 put the fields for huge pages where there had been others. */
struct newer_parameters {
    uint64_t thp_size, huge_page_size;
    int32_t huge_page_flags;
    struct mapped_counts mapped;
};

struct older_parameters {
    uint64_t mmap_threshold, arena_test, arena_max;
    struct mapped_counts mapped;
};

struct parameters {
    union {
        struct newer_parameters newer;
        struct older_parameters older;
    };
    uint64_t mapped_bytes, highest_mapped_bytes, sbrk_base;
    uint64_t tcache_bins, tcache_max_bytes, tcache_count;
};

#endif
