/* The most that some processes can have held at once, from their peaks and their lifetimes. One thread at a time. */
#ifndef CLI_RUN_FAMILY_OVERLAP_H
#define CLI_RUN_FAMILY_OVERLAP_H

#include <stddef.h>
#include <stdint.h>

struct lifetime {
    int64_t began, ended;
    int64_t rss, heap; /* at their peaks */
};

/* Zero means empty. */
struct overlap {
    int64_t rss, heap; /* as of the last update */

    struct lifetime *lifetimes;
    size_t count, capacity, settled;
};

void overlap_add(struct overlap *overlap, struct lifetime lifetime);

/* Takes in what was added. Then it forgets the lifetimes that ended before `horizon`, as no later one begins sooner. */
void overlap_update(struct overlap *overlap, int64_t horizon);

void overlap_free(struct overlap *overlap);

#endif
