/* One look at a live heap: what is lost, who holds the rest, and why the allocator keeps more. A result has counts and
 * the names of symbols, and none of the program's data. A scan runs on one thread, which may be a job's. */
#ifndef SCAN_SCAN_H
#define SCAN_SCAN_H

#include "scan/blocks/blocks.h"

struct search_paths;
struct string_arena;

struct scan_request {
    int32_t pid;
    const struct wire_block_map *map; /* NULL without the tracker */
    const struct wire_range *ranges;  /* the tracker's, which tell its own memory and the allocator's */
    size_t range_count;
    const struct search_paths *search_paths; /* or NULL; the scan brings its own `code` and `pid` */
    bool is_waiting;                         /* at its exit, so it needs no copy */
};

struct block_sum {
    int64_t bytes, blocks;
};

enum reach {
    REACH_HELD,
    REACH_POSSIBLY_LOST,   /* only doubtful pointers lead to it */
    REACH_LOST_INDIRECTLY, /* only lost blocks point to it */
    REACH_LOST,
    REACH_COUNT,
};

enum holder_kind {
    HOLDER_GLOBAL,
    HOLDER_STACK,
    HOLDER_TLS,
    HOLDER_MAPPING,
    HOLDER_KERNEL,
    HOLDER_SHARED,
    HOLDER_CLASS,
    HOLDER_BLOCKS
};

/* A node in the tree of who keeps what alive. Those at the top are roots; the others stand for blocks of one class, or
 * else of one origin. Under HOLDER_SHARED, blocks with neither are listed by their nearest root. A parent comes before
 * its children, and the largest sibling first. The smallest nodes are left out, so children may add up to less. */
struct holder {
    enum holder_kind kind;
    const char *name;          /* safe text, such as "history" or "stack of worker (4123)"; NULL for HOLDER_BLOCKS */
    const char *module;        /* of a global */
    uint32_t origin;           /* of HOLDER_BLOCKS, which stands for all origins of that one's account */
    int32_t parent;            /* -1 at the top */
    struct block_sum retained; /* what would be lost without it */
};

struct class_sum {
    const char *name;
    struct block_sum own, lost; /* all its objects, and those of them that are lost, directly or not */
    int64_t retained;
};

struct origin_sum {
    struct block_origin origin;
    struct block_sum sums[REACH_COUNT];
    int64_t pinned;
    const struct holder *path; /* from a root to one of its blocks; a hint, as there may be many */
    size_t path_length;
};

struct scan {
    int32_t pid;
    int64_t moment; /* by clock_wall() */
    int64_t pause, duration;
    const char *why_no_copy;
    bool omits_earlier; /* blocks from before the tracking, which only a walk of glibc's heap finds; the caller's */

    struct origin_sum *origins;
    struct holder *holders;
    struct class_sum *classes;
    size_t origin_count, holder_count, class_count;
    struct unused_memory unused;
    struct string_arena *arena; /* of the names and paths */
};

/* `job` is NULL in the foreground. */
struct scan *scan_process(const struct scan_request *request, struct job *job, struct error *error);
void scan_free(struct scan *scan);

#endif
