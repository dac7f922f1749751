/* Applies rules to a snapshot. Out of memory shows in the snapshot. One thread at a time. */
#ifndef ATTRIBUTION_RULES_APPLY_H
#define ATTRIBUTION_RULES_APPLY_H

#include "attribution/estimates.h"
#include "attribution/peaks.h"

/* Moves parts from Untagged to the rows of their rules. */
void rules_pass_move(struct snapshot *snapshot, struct stack_estimates *parts, const struct site_names *names,
                     struct peaks *peaks);

/* Makes the charges agree, so that a recording of the snapshot has the same shares. The parts are then spent. */
void rules_pass_move_charges(struct snapshot *snapshot, const struct stack_estimates *parts);

/* For a moment with no charges, where nobody knows what the rules would take. Untagged and the ruled tags become
 * unavailable, and the row "(before rules)" holds their sum. */
void rules_pass_withhold(struct snapshot *snapshot, const struct rules *rules);

#endif
