/* The writers of the families that come from rows of memory. One thread at a time. */
#ifndef EXPORT_PROMETHEUS_METRIC_ROWS_H
#define EXPORT_PROMETHEUS_METRIC_ROWS_H

#include "export/prometheus/metric.h"

/* For a family's `has`. */
bool metric_rows_is_tag(const struct row *row);
bool metric_rows_is_part_of_rss(const struct row *row);
bool metric_rows_is_external(const struct row *row);

/* The one row that the family names. */
void metric_rows_write_builtin(const struct metric_writer *writer);

/* Each tag with the tags under it. */
void metric_rows_write_inclusive(const struct metric_writer *writer);

/* Each tag without the tags under it, so that series can be summed. A tag that is not exported stays in its parent, or
 * goes to "(other)" if it has none. */
void metric_rows_write_exclusive(const struct metric_writer *writer);

#endif
