#include "export/prometheus/metric.h"

#include <inttypes.h>
#include <stdio.h>

/* Safe text has no newline, which leaves two characters to escape. */
void metric_put_label(struct buffer *out, const char *before, struct metric_label label)
{
    buffer_add_text(out, before);
    buffer_add_text(out, label.name);
    buffer_add_text(out, "=\"");
    for (const char *at = label.value; *at; at++) {
        if (*at == '"' || *at == '\\')
            buffer_add_text(out, "\\");
        buffer_add(out, at, 1);
    }
    buffer_add_text(out, "\"");
}

void metric_put_value(struct buffer *out, int64_t value)
{
    char text[32];
    snprintf(text, sizeof text, "} %" PRId64 "\n", value);
    buffer_add_text(out, text);
}

static void put_head(const struct metric_writer *writer, const struct metric_label *labels)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%" PRId32, writer->snapshot->pid);
    buffer_add_text(writer->out, writer->family->name);
    metric_put_label(writer->out, "{", (struct metric_label){"program", writer->snapshot->program});
    metric_put_label(writer->out, ",", (struct metric_label){"pid", pid});
    for (; labels && labels->name; labels++)
        if (labels->value && *labels->value)
            metric_put_label(writer->out, ",", *labels);
}

void metric_put(const struct metric_writer *writer, const struct metric_label *labels, int64_t value)
{
    if (value == UNAVAILABLE)
        return;
    put_head(writer, labels);
    metric_put_value(writer->out, value);
}

void metric_put_real(const struct metric_writer *writer, const struct metric_label *labels, double value)
{
    char text[40];
    snprintf(text, sizeof text, "} %.15g\n", value);
    put_head(writer, labels);
    buffer_add_text(writer->out, text);
}
