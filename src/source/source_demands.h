/* What every kind of source does with demands: joins them to event logs, and sums them up in its snapshots. One thread
 * at a time. */
#ifndef SOURCE_SOURCE_DEMANDS_H
#define SOURCE_SOURCE_DEMANDS_H

#include "assets/demand_status.h"
#include "source/source.h"

/* source_demands, with the clock that goes with a snapshot of that source. Set `looks_back` in the view of an
 * older snapshot. */
struct demand_view source_demand_view(struct source *source, const struct snapshot *snapshot);

/* Whether logs can change its demands even when it is not live. */
bool source_follows_logs(const struct source *source);

/* An event log as the TARGET has no process and no memory rows. */
bool source_is_event_log(const struct source *source);
bool source_has_memory(const struct source *source, struct error *error);

#endif
