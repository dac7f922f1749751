/* Turns a raw snapshot into a finished one: names the functions behind its call sites, applies the rules, and marks the
 * rows that may be too low. A zeroed struct is ready for use. One thread at a time. */
#ifndef ATTRIBUTION_ATTRIBUTION_H
#define ATTRIBUTION_ATTRIBUTION_H

#include "attribution/estimates.h"
#include "attribution/function_sets.h"
#include "attribution/peaks.h"
#include "snapshot/raw_snapshot.h"

/* What is kept from one snapshot of a source to the next. */
struct attribution {
    struct site_names names;
    struct stack_estimates estimates;
    struct function_sets function_sets;
    struct peaks peaks;
    int32_t live_pid; /* of the latest snapshot, or 0 */

    /* The heap has had a peak that no snapshot showed, and a row of the latest one may have had its own peak there. */
    bool wants_peak;
};

struct attribution_input {
    struct read_options *read_options;
    const struct stack_table *code; /* NULL if the source has no call sites */
    bool from_process;              /* and not from a recording or CSV */
    bool is_past;
    bool threads_pending; /* the set Threads is about to be switched on, so its absence is no gap */
};

/* Both move the contents of `raw` to `snapshot`, and leave it the snapshot's old memory to fill next time. The second
 * loads no symbol, and so gives no functions and applies no rules. */
void attribution_finish(struct attribution *attribution, const struct attribution_input *input,
                        struct raw_snapshot *raw, struct snapshot *snapshot);
void attribution_finish_unnamed(struct raw_snapshot *raw, struct snapshot *snapshot);

/* The names of the input's call sites, brought up to date. The input must have code. */
struct site_names *attribution_names(struct attribution *attribution, const struct attribution_input *input);

void attribution_free(struct attribution *attribution);

#endif
