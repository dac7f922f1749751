/* One reading of a process's resident memory, with the peaks of all readings so far, and its form in the segment.
 * One thread at a time.
 *
 * The stored body is a list of entries in varints: a kind (0 for a figure, 1 for a tag), an id, the number of fields,
 * and then the fields: bytes, peak, reserved, mappings, and 1 for an estimate. Kind 2 is a holding, whose id is its
 * account and whose fields are bytes, tag, and 1 for an estimate; the smallest are left out where room is short.
 * Readers skip the kinds, ids and fields that they do not know. */
#ifndef SEGMENT_RSS_RSS_READING_H
#define SEGMENT_RSS_RSS_READING_H

#include "segment/heap/tag_names.h"
#include "segment/rss/mapping_rss.h"

/* These ids are stored: add to the end, and never reuse one. */
enum figure_id {
    FIGURE_RSS,
    FIGURE_ALLOCATOR,
    FIGURE_PROGRAM,
    FIGURE_STACKS,
    FIGURE_FILES,
    FIGURE_MAPPINGS, /* the platform tags together */
    FIGURE_OVERHEAD, /* the parts together */
    FIGURE_TRACKED,
    FIGURE_UNTRACKED,
    FIGURE_OWN_RSS,     /* without the overhead */
    FIGURE_OWN_TRACKED, /* likewise */
    FIGURE_UNUSED,      /* the allocator's less the heap */
    FIGURE_VIRTUAL,
    FIGURE_WORKING_SET, /* RSS again, with the kernel's own peak */
    FIGURE_PAGEFILE,
    FIGURE_SWAP,
    FIGURE_AVAILABLE,
    FIGURE_CGROUP_LIMIT,
    FIGURE_HUGE_TLB,
    FIGURE_PART_MAP, /* and on, in the order of enum wire_part */
    /* RSS by the kernel's counters, which statm shows too. Before Linux 6.16 they lag behind smaps on many cores. */
    FIGURE_COUNTED_RSS = FIGURE_PART_MAP + WIRE_PART_COUNT,
    FIGURE_DALVIK_HEAP,
    FIGURE_DALVIK_OTHER,
    FIGURE_ART_CODE,
    FIGURE_ASHMEM,
    FIGURE_GRAPHICS,
    FIGURE_UNCOUNTED_GRAPHICS, /* the size of those of its mappings for which the kernel keeps no Rss */
    FIGURE_COUNT,
};

/* Such an owner has a row, and is stored, only once it has had something. */
static inline bool figure_is_android(enum figure_id id)
{
    return id >= FIGURE_DALVIK_HEAP && id <= FIGURE_GRAPHICS;
}

/* Whether it is measured from mappings of its own, as a tag is. */
static inline bool figure_is_owner(enum figure_id id)
{
    return (id >= FIGURE_ALLOCATOR && id <= FIGURE_FILES) || (id >= FIGURE_PART_MAP && id < FIGURE_COUNTED_RSS) ||
           figure_is_android(id);
}

/* Any of the four may be UNAVAILABLE. */
struct figure {
    int64_t bytes, peak;
    int64_t reserved, mappings;
    bool estimate;
};

struct measurement {
    int64_t time; /* clock_now(); UNAVAILABLE if nothing was measured */
    struct figure figures[FIGURE_COUNT];
    struct figure *tags; /* by id, with their descendants; a later tag had nothing mapped */
    size_t tag_count, tag_capacity;
    struct holdings holdings;
    uint8_t *stored; /* room for its stored form */
    size_t stored_capacity;
};

/* Makes every figure UNAVAILABLE, and `tag_count` tags zero. The first time, the struct must be zeroed. */
bool measurement_reset(struct measurement *measurement, size_t tag_count);
void measurement_free(struct measurement *measurement);
bool measurement_copy(struct measurement *to, const struct measurement *from);
void measurement_swap(struct measurement *a, struct measurement *b);

/* Whether it says who owns the memory, and not only how much there is. */
static inline bool measurement_has_owners(const struct measurement *measurement)
{
    return measurement->figures[FIGURE_ALLOCATOR].bytes != UNAVAILABLE;
}

/* The heap's size at the time, or UNAVAILABLE. */
static inline int64_t measurement_heap(const struct measurement *measurement)
{
    const int64_t held = measurement->figures[FIGURE_ALLOCATOR].bytes,
                  unused = measurement->figures[FIGURE_UNUSED].bytes;
    return held == UNAVAILABLE || unused == UNAVAILABLE ? UNAVAILABLE : held - unused;
}

/* Whether a heap of this size is more than `tolerance` away from the one that was measured. */
static inline bool measurement_heap_has_moved(const struct measurement *measurement, int64_t heap, int64_t tolerance)
{
    const int64_t then = measurement_heap(measurement);
    return then != UNAVAILABLE && (heap > then + tolerance || heap < then - tolerance);
}

/* Whether an account without a holding had nothing resident. */
static inline bool measurement_has_all_holdings(const struct measurement *measurement)
{
    return measurement->holdings.bytes == measurement->figures[FIGURE_MAPPINGS].bytes;
}

/* Turns each tag's own figures into those with its descendants. */
void measurement_roll_up(struct measurement *measurement, const struct labels *labels);

/* Works out the sums and the remainder, and lifts each peak to its figure. */
void measurement_add_up(struct measurement *measurement, const struct labels *labels);

bool measurement_merge_peaks(struct measurement *into, const struct measurement *from);

/* From a struct wire_measurement and its body. False if that is empty, torn, or has tags that the labels lack. */
bool measurement_decode(struct measurement *measurement, const struct labels *labels, const uint8_t *bytes,
                        size_t size);

/* The same from the segment's MEASUREMENT section. */
bool measurement_load(struct measurement *measurement, const struct labels *labels, const struct reader *reader);

/* A segment that cannot be written just goes without. */
void measurement_store(struct measurement *measurement, const struct reader *reader);

#endif
