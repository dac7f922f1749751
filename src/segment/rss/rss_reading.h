/* One reading of a process's resident memory, with the peaks of all readings so far, and its form in the segment. One
 * thread at a time. stored_reading.c has that form. */
#ifndef SEGMENT_RSS_RSS_READING_H
#define SEGMENT_RSS_RSS_READING_H

#include "segment/heap/tag_names.h"
#include "segment/rss/file_rss.h"
#include "segment/rss/mapping_rss.h"
#include "segment/rss/untouched.h"

/* These ids are stored: add to the end, and never reuse one. */
enum rss_metric_id {
    METRIC_RSS,
    METRIC_ALLOCATOR,
    METRIC_PROGRAM,
    METRIC_STACKS,
    METRIC_FILES,
    METRIC_MAPPINGS, /* the platform tags together */
    METRIC_OVERHEAD, /* the parts together */
    METRIC_TRACKED,
    METRIC_UNTRACKED,
    METRIC_OWN_RSS,     /* without the overhead */
    METRIC_OWN_TRACKED, /* likewise */
    METRIC_UNUSED,      /* the allocator's pages minus the heap */
    METRIC_VIRTUAL,
    METRIC_WORKING_SET, /* RSS again, with the kernel's own peak */
    METRIC_PAGEFILE,
    METRIC_SWAP,
    METRIC_AVAILABLE,
    METRIC_CGROUP_LIMIT,
    METRIC_HUGE_TLB,
    METRIC_PART_MAP, /* and on, in the order of enum wire_part */
    /* RSS by the kernel's counters, which statm shows too. Before Linux 6.16 they lag behind smaps on many cores. */
    METRIC_COUNTED_RSS = METRIC_PART_MAP + WIRE_PART_COUNT,
    METRIC_DALVIK_HEAP,
    METRIC_DALVIK_OTHER,
    METRIC_ART_CODE,
    METRIC_ASHMEM,
    METRIC_GRAPHICS,
    METRIC_UNCOUNTED_GRAPHICS, /* the size of the graphics mappings for which the kernel keeps no Rss */
    /* From here on, only where the host lists its large blocks. */
    METRIC_LISTED,          /* the size of those blocks */
    METRIC_UNTOUCHED,       /* the bytes of the heap that lie in them and are not resident */
    METRIC_UNTOUCHED_DOUBT, /* how many of those may be another block's */
    METRIC_ARENAS,          /* the allocator's pages that the program mapped under the tag FMalloc */
    METRIC_POOL_SPARE,      /* those and the paused blocks, less the pools' blocks; UNAVAILABLE without pools */
    METRIC_PAUSED,          /* the paused blocks, where there are no pools */
    METRIC_FREE,            /* what these leave of METRIC_UNUSED */
    /* Only under a limit, and stored only then. The first is the sum of the others. */
    METRIC_CGROUP_USED,
    METRIC_CGROUP_OWN,
    METRIC_CGROUP_OTHERS,
    METRIC_CGROUP_TMPFS,
    METRIC_CGROUP_CACHE,
    METRIC_CGROUP_KERNEL,
    METRIC_CGROUP_REST,
    METRIC_COUNT,
};

/* Such an owner has a row, and is stored, only once it has had something. */
static inline bool rss_metric_is_android(enum rss_metric_id id)
{
    return id >= METRIC_DALVIK_HEAP && id <= METRIC_GRAPHICS;
}

static inline bool rss_metric_is_cgroup_usage(enum rss_metric_id id)
{
    return id >= METRIC_CGROUP_USED && id <= METRIC_CGROUP_REST;
}

/* Whether it is measured from mappings of its own, as a tag is. */
static inline bool rss_metric_is_owner(enum rss_metric_id id)
{
    return (id >= METRIC_ALLOCATOR && id <= METRIC_FILES) || (id >= METRIC_PART_MAP && id < METRIC_COUNTED_RSS) ||
           rss_metric_is_android(id);
}

static inline enum rss_metric_id rss_metric_of_files(enum file_kind kind)
{
    return kind == FILE_LIBRARY ? METRIC_PROGRAM : METRIC_FILES;
}

/* Any of the four may be UNAVAILABLE. */
struct rss_metric {
    int64_t bytes, peak;
    int64_t reserved, mappings;
    bool estimate;
};

struct rss_reading {
    int64_t time; /* clock_now(); UNAVAILABLE if nothing was measured */
    struct rss_metric metrics[METRIC_COUNT];
    struct rss_metric *tags; /* by id, with their descendants; a later tag had nothing mapped */
    size_t tag_count, tag_capacity;
    struct mapping_rss mapping_rss;
    struct untouched untouched;
    struct file_list files; /* of each kind none, or all of its metric */
    uint8_t *stored;        /* room for its stored form */
    size_t stored_capacity;
};

/* Makes every metric UNAVAILABLE, and `tag_count` tags zero. The first time, the struct must be zeroed. */
bool rss_reading_reset(struct rss_reading *reading, size_t tag_count);
void rss_reading_free(struct rss_reading *reading);
bool rss_reading_copy(struct rss_reading *to, const struct rss_reading *from);
void rss_reading_swap(struct rss_reading *a, struct rss_reading *b);

/* Whether it says who owns the memory, and not only how much there is. */
static inline bool rss_reading_has_owners(const struct rss_reading *reading)
{
    return reading->metrics[METRIC_ALLOCATOR].bytes != UNAVAILABLE;
}

/* The heap's size at the time, or UNAVAILABLE. */
static inline int64_t rss_reading_heap(const struct rss_reading *reading)
{
    const int64_t held = reading->metrics[METRIC_ALLOCATOR].bytes, unused = reading->metrics[METRIC_UNUSED].bytes;
    return held == UNAVAILABLE || unused == UNAVAILABLE ? UNAVAILABLE : held - unused;
}

/* Whether a heap of this size is more than `tolerance` away from its size at the reading. */
static inline bool rss_reading_heap_has_moved(const struct rss_reading *reading, int64_t heap, int64_t tolerance)
{
    const int64_t then = rss_reading_heap(reading);
    return then != UNAVAILABLE && (heap > then + tolerance || heap < then - tolerance);
}

/* Whether an account that mapping_rss lacks had nothing resident. */
static inline bool rss_reading_has_all_mapping_rss(const struct rss_reading *reading)
{
    return reading->mapping_rss.bytes == reading->metrics[METRIC_MAPPINGS].bytes;
}

/* Adds empty tags up to that count. */
bool rss_reading_grow_tags(struct rss_reading *reading, size_t count);

/* Turns each tag's own values into those with its descendants. */
void rss_reading_roll_up(struct rss_reading *reading, const struct tag_names *names);

/* Works out the sums and the remainder, and raises each peak to its current value. */
void rss_reading_add_up(struct rss_reading *reading, const struct tag_names *names);

bool rss_reading_merge_peaks(struct rss_reading *into, const struct rss_reading *from);

/* From a struct wire_reading and its body. False if that is empty, torn, or has tags that `names` lacks. */
bool rss_reading_decode(struct rss_reading *reading, const struct tag_names *names, const uint8_t *bytes, size_t size);

/* The same from the segment's READING section. */
bool rss_reading_load(struct rss_reading *reading, const struct tag_names *names, const struct section_cache *sections);

/* A segment that cannot be written just goes without. */
void rss_reading_store(struct rss_reading *reading, const struct section_cache *sections);

#endif
