#include "export/prometheus/metric.h"

#include <inttypes.h>

/* Safe text has no newline, which leaves two characters to escape. */
void metric_put_label(struct buffer *out, const char *before, struct metric_label label)
{
    buffer_format(out, "%s%s=\"", before, label.name);
    for (const char *at = label.value; *at; at++) {
        if (*at == '"' || *at == '\\')
            buffer_add_text(out, "\\");
        buffer_add(out, at, 1);
    }
    buffer_add_text(out, "\"");
}

static void put_head(const struct metric_writer *writer, const struct metric_label *labels)
{
    buffer_add_text(writer->out, writer->family->name);
    metric_put_label(writer->out, "{", (struct metric_label){"program", writer->snapshot->program});
    buffer_format(writer->out, ",pid=\"%" PRId32 "\"", writer->snapshot->pid);
    for (; labels && labels->name; labels++)
        if (labels->value && *labels->value)
            metric_put_label(writer->out, ",", *labels);
}

void metric_put(const struct metric_writer *writer, const struct metric_label *labels, int64_t value)
{
    if (value == UNAVAILABLE)
        return;
    put_head(writer, labels);
    buffer_format(writer->out, "} %" PRId64 "\n", value);
}

void metric_put_real(const struct metric_writer *writer, const struct metric_label *labels, double value)
{
    put_head(writer, labels);
    buffer_format(writer->out, "} %.15g\n", value);
}
