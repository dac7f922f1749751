/* Applies rules to a snapshot that attribution is finishing. One thread at a time. */
#ifndef ATTRIBUTION_RULES_APPLY_H
#define ATTRIBUTION_RULES_APPLY_H

#include "attribution/estimates.h"
#include "attribution/peaks.h"

/* Moves each estimate from Untagged to the row of its rule. */
void rules_apply_to_rows(struct snapshot *snapshot, struct stack_estimates *parts, const struct site_names *names,
                         struct peaks *peaks);

/* The tag that the rules give to one usage of Untagged, or NULL. */
const char *rules_tag_of(struct site_names *names, const struct site_usage *usage);

/* Makes the site usages agree, so that a recording of the snapshot reads back the same. The estimates are then
 * invalid. */
void rules_apply_to_site_usages(struct snapshot *snapshot, const struct stack_estimates *parts);

/* For a snapshot with no call sites, where nobody knows what the rules would take. Untagged and the rules' tags become
 * unavailable, and the row "(before rules)" holds their sum. */
void rules_apply_without_sites(struct snapshot *snapshot, const struct rules *rules);

#endif
