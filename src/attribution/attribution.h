/* From a snapshot's charges to its shares, its sets of functions and its ruled tags. A zeroed struct is ready for use.
 * One thread at a time. */
#ifndef ATTRIBUTION_ATTRIBUTION_H
#define ATTRIBUTION_ATTRIBUTION_H

#include "attribution/estimates.h"
#include "attribution/peaks.h"

struct function_row;

struct attribution {
    struct site_names names;
    struct stack_estimates parts;
    struct peaks peaks;
    struct function_row *rows;
    size_t row_capacity;
};

/* The names must be up to date, and the peaks begun. Out of memory shows in the snapshot. */
void attribution_derive(struct attribution *attribution, struct snapshot *snapshot);

void attribution_free(struct attribution *attribution);

#endif
