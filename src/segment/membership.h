/* What passes between a tree of processes and the reader of one member. That reader's present snapshots then hold only
 * the member's own part, so that the tree is their plain sum: PSS in place of RSS, and none of the inherited blocks
 * that a relative has counted. One thread at a time. */
#ifndef SEGMENT_MEMBERSHIP_H
#define SEGMENT_MEMBERSHIP_H

#include "segment/heap/heap_counters.h"
#include "segment/rss/pss.h"

struct holding {
    int64_t bytes, blocks;
};

/* Indexed by account. Zero means empty. */
struct holdings {
    struct holding *items;
    size_t count, capacity;
};

/* Zeroed at first. */
struct membership {
    /* Set by the tree before a reading. */
    bool is_first;                  /* it measures the room that is left, for all */
    bool is_due;                    /* to measure PSS; the reader clears it */
    const struct holdings *counted; /* of the parent's accounts, what is counted elsewhere; or NULL */

    /* Set by the reader. */
    bool is_measuring;      /* in the background, and a later reading collects the result */
    int64_t measured, cost; /* when PSS last was, or 0; and in how much CPU time */
    struct pss_totals pss;
    int64_t rss, anonymous, heap; /* in full, at the latest reading */
    int64_t earlier;              /* of that heap, what is older than an attach */
    int64_t image, parent;        /* the same number in a parent's `image` and its child's `parent`; 0 for none */
    struct holdings held;         /* in full */
    struct holdings inherited;    /* of those; blocks that replace inherited ones in one account are taken for them */
    int64_t left_out;             /* the bytes that the snapshot lacks */
};

/* Notes what the counters hold, and takes from them what is counted elsewhere. Fails only for want of memory. */
bool membership_take_own(struct membership *membership, struct heap_counters *counters,
                         const struct section_cache *sections, const struct tag_names *names);

/* What `left_out` would be after another reading, if only `counted` has changed. */
int64_t membership_would_leave_out(const struct membership *membership);

/* A relative's untouched blocks are no more the member's than their bytes are. */
void membership_limit_untouched(struct rss_reading *reading, const struct heap_counters *counters);

/* Notes what statm says, and gives the same in PSS. */
struct wire_rss membership_note_rss(struct membership *membership, const struct rss_reading *measured,
                                    struct wire_rss rss);

/* Sets the count; new items are empty. Fails only for want of memory. */
bool holdings_resize(struct holdings *holdings, size_t count);

void membership_free(struct membership *membership);

#endif
