/* The one rule for resident values that are older than their snapshot: each is right, an estimate with its error, or
 * unavailable.
 *
 * Measuring who owns the memory is slow, so most snapshots have no reading of their own. RSS alone is cheap, and
 * nearly every snapshot has it. The last reading is carried forward to that RSS: what the heap's change explains goes
 * to the allocator, and the rest is the error. Past a tenth of RSS a value is unavailable. Peaks are always kept. One
 * thread at a time. */
#ifndef SEGMENT_RSS_STALENESS_H
#define SEGMENT_RSS_STALENESS_H

#include "snapshot/snapshot.h"
#include "wire/layout.h"

struct tag_names;
struct rss_reading;
struct section_copy;

/* Rows that grow old together. */
enum resident_class {
    RESIDENT_RSS,       /* Platform's Total, WorkingSetSize and Virtual Memory */
    RESIDENT_OWN_RSS,   /* Default's Total, which leaves out the tracker's memory */
    RESIDENT_ALLOCATOR, /* what moves with the heap: the allocator's pages, the tracker's, and the sums over owners */
    RESIDENT_OWNER,     /* the other owners */
    RESIDENT_SYSTEM,    /* swap, and the room that is left */
    RESIDENT_BLOCKS,    /* `resident` in the heap's rows */
    RESIDENT_UNUSED,    /* the parts of FMallocUnused */
    RESIDENT_CLASS_COUNT,
};

/* In bytes: 0 where the values are right, and UNAVAILABLE where they are too old to show. Zeroed, nothing is stale. */
struct staleness {
    int64_t errors[RESIDENT_CLASS_COUNT];
};

/* What is known at a snapshot's time besides the last reading. */
struct instant {
    int64_t time;
    int64_t heap, blocks;              /* UNAVAILABLE without the tracker */
    struct wire_rss rss;               /* the newest reading; its time is 0 if there is none */
    int64_t highest_rss;               /* of all readings so far */
    bool is_last;                      /* the process has ended */
    const struct section_copy *listed; /* WIRE_LISTED_BLOCKS; NULL where that is not known, as in the past */
};

/* Reads RSS alone, and leaves the time and the heap to the caller. `proc` is as for segment_reader_now. */
bool staleness_read_rss(struct wire_rss *rss, const char *proc);

/* Fills `carried` with that instant's values, whose time is that of the newest reading. Fails only for want of
 * memory. */
bool staleness_carry(struct rss_reading *carried, struct staleness *staleness, const struct rss_reading *measured,
                     const struct instant *instant, const struct tag_names *names);

/* Whether a newer reading would give values that are now unavailable. */
static inline bool staleness_lacks_owners(const struct staleness *staleness, const struct instant *instant)
{
    return staleness->errors[RESIDENT_OWNER] == UNAVAILABLE ||
           (instant->listed && staleness->errors[RESIDENT_BLOCKS] == UNAVAILABLE);
}

/* For values that nothing has confirmed since they were read, `age` ago. */
struct staleness staleness_of_age(int64_t age, int64_t heap_change, int64_t rss);

/* Marks a complete snapshot's resident rows as estimates, or as unavailable. */
void staleness_apply(struct snapshot *snapshot, const struct staleness *staleness);

#endif
