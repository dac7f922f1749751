/* Prometheus's text format, for any number of processes. A zeroed exposition is empty. One thread at a time. */
#ifndef EXPORT_PROMETHEUS_PROMETHEUS_H
#define EXPORT_PROMETHEUS_PROMETHEUS_H

#include "base/buffer.h"
#include "base/error.h"
#include "export/prometheus/largest.h"

enum { PROMETHEUS_DEFAULT_TAGS = 100, PROMETHEUS_DEFAULT_FUNCTIONS = 20, PROMETHEUS_MAX_FAMILIES = 64 };

/* The format wants each family's lines together, so they are gathered apart. */
struct exposition {
    struct buffer families[PROMETHEUS_MAX_FAMILIES];
};

/* The rows with the highest peaks get series. `largest` is the process's own, and is kept from one exposition to the
 * next. No two processes may have the same PID. */
void prometheus_add(struct exposition *exposition, const struct snapshot *snapshot, struct series_limits limits,
                    struct largest *largest);

/* What became of the segments in a folder. */
struct fleet_count {
    const char *folder; /* safe text */
    size_t exported, left_out, dead;
};

void prometheus_add_fleet(struct exposition *exposition, const struct fleet_count *count);

/* Appends the whole text, and leaves the exposition empty. */
void prometheus_finish(struct exposition *exposition, struct buffer *text);

/* Replaces the file in one step, so that a collector never reads half of it. It refuses to replace anything but an
 * empty file or metrics like these. */
bool prometheus_publish(const struct buffer *text, const char *path, struct error *error);

#endif
