/* The program image with the highest peak in a run, kept open so that it can be read after its file has been collected.
 * A zeroed struct has seen none. Main thread only. */
#ifndef CLI_RUN_FAMILY_HIGHEST_H
#define CLI_RUN_FAMILY_HIGHEST_H

#include "source/catalog/catalog.h"

struct highest {
    struct catalog_entry image;
    struct source *source; /* NULL while there is none */

    /* A segment has its mappings only as they stand, so the live image with the most RSS outside its heap is frozen. */
    struct catalog_entry frozen_image;
    struct source *frozen;
};

/* Costs one comparison, unless the image is the new highest, and returns whether it is. */
bool highest_consider(struct highest *highest, const struct catalog_entry *image);

/* For each live image that a scan finds. It costs a snapshot whenever that RSS has grown by a quarter. */
void highest_watch(struct highest *highest, const struct catalog_entry *image);

/* The highest image as it was frozen, or NULL. */
struct source *highest_frozen(const struct highest *highest);

void highest_free(struct highest *highest);

#endif
