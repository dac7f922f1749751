/* What a summary needs to know of its source, apart from the snapshots: that it is only a range of a target. Call these
 * before the first snapshot and after the last. One thread at a time. */
#ifndef BUDGET_SOURCE_SUMMARY_H
#define BUDGET_SOURCE_SUMMARY_H

#include "budget/capture_summary.h"
#include "source/source.h"

void source_summary_begin(struct capture_summary *summary, const struct source *source);
bool source_summary_finish(struct capture_summary *summary, const struct source *source, struct error *error);

#endif
