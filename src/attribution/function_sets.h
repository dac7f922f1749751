/* Builds the sets Functions and PlatformFunctions, and the function usages. Zeroed, it is ready for use. One thread at
 * a time. */
#ifndef ATTRIBUTION_FUNCTION_SETS_H
#define ATTRIBUTION_FUNCTION_SETS_H

#include "attribution/estimates.h"
#include "attribution/peaks.h"

/* Ends the name of a wrapper's row, which holds what no sample has given to a caller. */
#define UNSAMPLED_SUFFIX " (callers unknown)"

/* Memory that is reused for each snapshot. */
struct function_sets {
    struct function_row *rows;
    size_t capacity;
};

void function_sets_build(struct function_sets *sets, struct stack_estimates *estimates, struct site_names *names,
                         struct peaks *peaks, struct snapshot *snapshot);
void function_sets_free(struct function_sets *sets);

#endif
