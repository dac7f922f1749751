/* What the stages of a scan work on, each after the one before. On the scan's thread only.
 *
 * The graph's nodes are the blocks, then the roots, and at the end one node that holds the lost blocks and one that
 * holds all the roots. */
#ifndef SCAN_MARKING_MARKING_H
#define SCAN_MARKING_MARKING_H

#include "scan/graph/graph.h"
#include "scan/reading/classes.h"
#include "scan/scan.h"

/* An enum reach in more detail, with the firmest hold first. */
enum mark {
    MARK_NONE,
    MARK_HELD,
    MARK_HELD_SIDEWAYS, /* through a pointer into the middle of a list, from a block that may have stale ones */
    MARK_HELD_WEAKLY,   /* by a stack or by the kernel */
    MARK_POSSIBLY_LOST,
    MARK_LOST_INDIRECTLY,
    MARK_LOST,
};

/* In one byte, since most edges need their target's. */
struct block_state {
    uint8_t mark : 3;
    bool is_dead_tls : 1; /* so its words are not followed */
    bool has_bases : 1;   /* an object with several vtables, which a pointer to any of its bases keeps */
    bool has_doubts : 1;  /* some of its words point into or between blocks, as stale ones do */
    bool is_in_list : 1;  /* a block of its own size points to it */
    bool is_tangled : 1;  /* see tangles.h */
};

static inline void set_mark(struct block_state *state, enum mark mark)
{
    state->mark = mark & 7;
}

/* What a node is shown as: a kind in the top bits, and the index of an origin, a class or a root. */
enum label_kind { LABEL_ORIGIN, LABEL_CLASS, LABEL_ROOT, LABEL_SHARED };
enum { LABEL_INDEX_BITS = 30 };

static inline uint32_t label_of(enum label_kind kind, size_t index)
{
    return (uint32_t)kind << LABEL_INDEX_BITS | (uint32_t)index;
}

static inline enum label_kind label_kind(uint32_t label)
{
    return (enum label_kind)(label >> LABEL_INDEX_BITS);
}

static inline uint32_t label_index(uint32_t label)
{
    return label & ((1U << LABEL_INDEX_BITS) - 1);
}

struct marking {
    struct scan *scan; /* the result so far */
    struct heap_blocks blocks;
    uint32_t block_count;
    struct graph graph;
    struct holder *roots;
    size_t root_count, root_capacity;

    /* For each block. */
    struct block_state *states;
    uint32_t *labels; /* until the classes are named, the result of classes_find_vtable */

    uint32_t *first_origins; /* for each origin, the one that stands for its account */
};

static inline bool is_block(const struct marking *marking, uint32_t node)
{
    return node < marking->block_count;
}

/* glibc adds a remainder to a block if it is too small for a chunk of its own. */
static inline bool have_one_size(const struct heap_blocks *blocks, uint32_t a, uint32_t b)
{
    enum { LARGEST_REMAINDER = 16 };
    return blocks->sizes[a] - blocks->sizes[b] + LARGEST_REMAINDER <= 2 * LARGEST_REMAINDER;
}

/* glibc's links between free chunks point at headers, of which one overlaps the last word of the block before. They
 * stay behind in memory that is reused. But a program may point at that word too. */
static inline bool may_be_next_header(const struct heap_blocks *blocks, uint32_t block, uint64_t address)
{
    const uint64_t offset = address - blocks->addresses[block];
    return blocks->is_glibc && offset > 0 && address % 16 == 0 &&
           offset + sizeof(uint64_t) >= heap_block_size(blocks, block);
}

#endif
