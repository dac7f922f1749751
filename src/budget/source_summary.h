/* What a summary needs to know of its source, apart from the snapshots: that it is only a range of a target. Call these
 * before the first snapshot and after the last. One thread at a time. */
#ifndef BUDGET_SOURCE_SUMMARY_H
#define BUDGET_SOURCE_SUMMARY_H

#include "budget/budget_result.h"
#include "source/source.h"

void source_summary_begin(struct capture_summary *summary, const struct source *source);
bool source_summary_finish(struct capture_summary *summary, const struct source *source, struct error *error);

/* Whether a verdict depends on the past's sets and calls, which cost far more to read than its tags. `limits` may be
 * NULL. */
bool source_summary_needs_code(const struct source *source, const struct budget_limits *limits);

#endif
