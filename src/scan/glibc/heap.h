/* glibc's heap in a frozen image. glibc_heap_read finds its regions, and walks them for the chunks that are marked as
 * in use; the lists of free chunks that malloc leaves so marked then tell which of them are blocks. Every step checks
 * what it reads, and the sums against malloc's own. One thread at a time. */
#ifndef SCAN_GLIBC_HEAP_H
#define SCAN_GLIBC_HEAP_H

#include "scan/glibc/chunk.h"
#include "scan/glibc/glibc.h"
#include "scan/memory/pages.h"
#include "scan/memory/reading.h"

enum region_kind {
    REGION_BREAK,  /* of the main arena, from sbrk. Until it is walked, others' memory may lie inside it. */
    REGION_MAIN,   /* of a main arena that is not contiguous */
    REGION_THREAD, /* one heap of another arena */
    REGION_MAPPED, /* one chunk, mapped by itself */
};

/* Memory with one chunk after another. */
struct region {
    enum region_kind kind;
    const struct arena *arena; /* NULL if it is mapped */
    uint64_t start, end;
    uint64_t first_chunk;
    uint64_t chunks_end; /* where the fence begins, if it has one */
};

struct regions {
    struct region *items;
    size_t count, capacity;
};

/* Kept in the low bits of an address in `chunks`. */
enum chunk_state {
    CHUNK_LIVE,
    CHUNK_IN_FASTBIN,
    CHUNK_IN_TCACHE,
    CHUNK_IS_TCACHE,
    CHUNK_STATE_MASK = 3,
};

/* A small chunk that starts with what may be a fastbin's link. Keeping these spares a read for each free chunk. */
struct fast_link {
    uint64_t chunk, stored;
    size_t index; /* in `chunks` */
};

struct glibc_heap {
    const struct glibc *glibc;
    const struct image *image;
    const struct wire_block_map *map; /* or NULL */
    struct job *job;
    struct error *error;

    uint64_t page_size;
    struct arena *arenas;
    size_t arena_count;
    struct malloc_parameters parameters;
    struct regions regions;     /* by address, once all are found */
    struct range_list resident; /* their pages, before any was read */
    struct heap_blocks *chunks; /* with the addresses and the usable sizes of their blocks */
    struct window *window;

    bool has_safe_links;
    struct fast_link *fast_links;
    size_t fast_link_count, fast_link_capacity;
    size_t *tcaches; /* the chunks that look like one with something in it */
    size_t tcache_count, tcache_capacity;
};

/* Set the first five fields and `chunks`, and zero the rest. Free it after a failure too. */
bool glibc_heap_read(struct glibc_heap *heap);
void glibc_heap_free(struct glibc_heap *heap);

/* The steps, in order. */
bool glibc_find_arena_regions(struct glibc_heap *heap);
bool glibc_find_mapped_chunks(struct glibc_heap *heap);
bool glibc_find_scattered_regions(struct glibc_heap *heap);
bool glibc_walk_regions(struct glibc_heap *heap);
bool glibc_mark_cached_chunks(struct glibc_heap *heap);

/* Always false. `what` is wrong at that address. */
bool glibc_refuse_damage(const struct glibc_heap *heap, const char *what, uint64_t address);

void regions_add(struct regions *regions, struct region region);

/* The private, anonymous, writable memory that belongs to no region yet. It sorts the regions. Free `items`. */
struct range_list glibc_unclaimed_memory(struct glibc_heap *heap);

/* Follows the chunks of a main arena's region without keeping them, and sets its ends. Returns how many it has passed,
 * and whether they lead to a fence or the top. */
bool glibc_measure_region(struct glibc_heap *heap, struct region *region, size_t *passed);

/* Whether a chunk with so many usable bytes is worth a look by glibc_may_be_used_tcache. */
enum { TCACHE_MIN_SIZE = 576, TCACHE_MAX_SIZE = 800 };
bool glibc_may_be_used_tcache(const struct glibc_heap *heap, const void *block, uint64_t usable);

/* Safe-linking came with glibc 2.32, and Red Hat has added it to 2.28. */
static inline bool glibc_may_have_plain_links(const struct glibc_heap *heap)
{
    return heap->glibc->version < 32;
}

static inline enum chunk_state glibc_chunk_state(const struct glibc_heap *heap, size_t index)
{
    return heap->chunks->addresses[index] & CHUNK_STATE_MASK;
}

static inline bool region_has_top(const struct region *region)
{
    return region->arena && region->arena->top >= region->first_chunk && region->arena->top < region->end;
}

#endif
