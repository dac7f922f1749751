/* Finds the descendants that ran out of the tracker's reach, and fills in a family's `unseen`. Main thread only.
 *
 * A descendant without a segment is a suspect. It may just be starting, so a later segment clears it, and it counts
 * only when it or the run has ended. One that comes and goes between two looks is counted by the tracked process that
 * started it, or else shows in wait4's high-water mark, if it was larger than every tracked process. */
#ifndef CLI_RUN_FAMILY_UNSEEN_H
#define CLI_RUN_FAMILY_UNSEEN_H

#include "cli/run/deferred_errors.h"
#include "cli/run/family/family.h"
#include "proc/descendants.h"

struct suspect {
    int32_t pid, own_pid;
    uint64_t start_ticks;
    int64_t last_image; /* when its last tracked image started, or 0 */
    int64_t since, peak_rss;
    bool proven;  /* its program or its environment keeps the tracker out */
    bool lasting; /* it has had time enough to load the tracker */
    char name[64];
    struct error reason;
};

struct unseen_search {
    struct family *family;
    const struct descendants *descendants;
    struct deferred_errors *errors; /* NULL once the user has been told, or if the budgets' result will tell */

    struct suspect *suspects;
    size_t count, capacity;
    int64_t explained_rss;    /* the most that a process which is accounted for can have reached */
    int64_t started, watched; /* untracked programs: the most that one image has counted, and those that lasted */
    bool has_glimpsed;        /* an untracked process that did not last */
};

/* `errors` may be NULL. */
void unseen_begin(struct unseen_search *search, struct family *family, const struct descendants *descendants,
                  struct deferred_errors *errors);

/* After a look at the descendants and then a scan of the family, in that order. */
void unseen_step(struct unseen_search *search);

/* After the last step. It also frees the search. */
void unseen_finish(struct unseen_search *search);

#endif
