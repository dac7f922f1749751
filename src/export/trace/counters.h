/* The memory counters of a trace: the top-level rows of both trackers, each time that they change. Zeroed, there are
 * none. One thread at a time. */
#ifndef EXPORT_TRACE_COUNTERS_H
#define EXPORT_TRACE_COUNTERS_H

#include "base/name_map.h"
#include "export/trace/events.h"

struct counters {
    struct name_map names;
    int64_t *latest; /* by name */
    struct reading *readings;
    size_t latest_capacity, count, capacity;
    int64_t since, until; /* the first and the last snapshot */
};

/* Skips a snapshot that is older than the previous. The `last` adds every row, so that each counter reaches the end. */
void counters_add(struct counters *counters, const struct snapshot *snapshot, bool last);
void counters_write(const struct counters *counters, struct events *events);
void counters_free(struct counters *counters);

#endif
