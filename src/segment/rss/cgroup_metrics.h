/* Divides what a cgroup uses into parts that add up to it. Safe on any thread. */
#ifndef SEGMENT_RSS_CGROUP_METRICS_H
#define SEGMENT_RSS_CGROUP_METRICS_H

#include "proc/cgroup.h"
#include "segment/rss/rss_reading.h"

/* The reading must have the process's anonymous memory. Without a limit the metrics stay unavailable. */
void cgroup_metrics_fill(struct rss_reading *reading, const struct cgroup_usage *usage);

#endif
