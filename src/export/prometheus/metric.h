/* A family of metrics, and the lines of its series. One thread at a time. */
#ifndef EXPORT_PROMETHEUS_METRIC_H
#define EXPORT_PROMETHEUS_METRIC_H

#include "base/buffer.h"
#include "snapshot/snapshot.h"

/* How many series a family may have for one process. */
struct series_limits {
    size_t tags;
    size_t functions; /* or libraries; at least 1 */
};

/* One family's lines for one process. */
struct metric_writer {
    const struct metric_family *family;
    const struct snapshot *snapshot;
    struct series_limits limits;
    struct largest *largest;
    struct buffer *out;
};

struct metric_family {
    const char *name; /* of a counter if it ends in _total, and else of a gauge */
    const char *help;
    void (*write)(const struct metric_writer *writer);

    /* For the writers of rows. */
    enum group_id group;
    enum builtin_row builtin;
    bool (*has)(const struct row *row);
    size_t offset; /* its offset in a row */

    /* For write_cells. Where `row` is NULL, each row is a series with the label `row_label`. */
    const char *table, *row, *column;
    const char *subject_label, *row_label; /* the second also names a library or a function */
    size_t first_rows;                     /* if only so many of a table's rows belong to the family */
    bool is_capped; /* the program makes up the rows, so there are no more series than for tags */
};

struct metric_label {
    const char *name, *value; /* with no value it is left out */
};

/* One line for the writer's process. `labels` ends with a zeroed label, or is NULL. UNAVAILABLE gives no line. */
void metric_put(const struct metric_writer *writer, const struct metric_label *labels, int64_t value);
void metric_put_real(const struct metric_writer *writer, const struct metric_label *labels, double value);

/* For a line that is about no process. */
void metric_put_label(struct buffer *out, const char *before, struct metric_label label);

#endif
