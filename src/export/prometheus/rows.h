/* The writers of the families that come from rows of memory. One thread at a time. */
#ifndef EXPORT_PROMETHEUS_ROWS_H
#define EXPORT_PROMETHEUS_ROWS_H

#include "export/prometheus/series.h"

/* For a family's `has`. */
bool metric_is_tag(const struct row *row);
bool metric_is_part_of_rss(const struct row *row);
bool metric_is_external(const struct row *row);

/* The one row that the family names. */
void metric_write_row(const struct metric_writer *writer);

/* Each tag with the tags under it. */
void metric_write_wholes(const struct metric_writer *writer);

/* Each tag without the tags under it, so that series can be summed. A tag that is not exported stays in its parent, or
 * goes to "(other)" if it has none. */
void metric_write_parts(const struct metric_writer *writer);

#endif
