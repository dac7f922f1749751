/* malloc's own variables, which have no symbols. They are known by their shape, since distributions move changes
 * between versions. Any thread. */
#ifndef SCAN_GLIBC_ARENA_H
#define SCAN_GLIBC_ARENA_H

#include "scan/blocks/blocks.h"

enum { FASTBIN_COUNT = 10 };

/* From struct malloc_state. */
struct arena {
    uint64_t address, size, next;
    uint64_t top;        /* the free chunk at the end of its newest memory */
    uint64_t system_mem; /* all its memory */
    uint64_t fastbins[FASTBIN_COUNT];
    bool is_locked, is_contiguous;
};

struct main_arena {
    uint64_t address;
    bool has_fastbins; /* until glibc 2.42 */
};

/* From struct malloc_par. */
struct malloc_parameters {
    uint64_t sbrk_base; /* where the main arena's first memory begins */
    uint64_t mapped_count, mapped_bytes;
    uint64_t tcache_count;
    uint64_t thp_size, huge_page_size; /* 0 unless it uses them */
};

/* `data` has libc's variables. The process may be running. */
bool arena_find_main(const struct image *image, struct address_range data, struct main_arena *main_arena);

/* The main one is first. Free the result. NULL if their ring is broken. */
struct arena *arena_read_all(const struct image *image, struct main_arena main_arena, size_t *count);

bool arena_find_parameters(const struct image *frozen, struct address_range data, const struct arena *main_arena,
                           struct malloc_parameters *parameters);

#endif
