/* The families of a process's largest libraries and functions. Which of them have series is remembered from one write
 * to the next, so that two of a similar size do not take turns. One thread at a time. */
#ifndef EXPORT_PROMETHEUS_LARGEST_H
#define EXPORT_PROMETHEUS_LARGEST_H

#include "export/prometheus/metric.h"

struct chosen_row {
    char *name;
    int64_t peak; /* the highest that was seen, so it never falls */
};

/* Zeroed, nothing is chosen yet. */
struct largest {
    int64_t started; /* of the program image that the choice is about */
    struct chosen_rows {
        struct chosen_row *rows;
        size_t count, capacity;
    } groups[GROUP_COUNT];
};

void largest_free(struct largest *largest);

/* The bytes of the chosen rows, and of the rest as "(other)". It first brings the choice up to date. A free place goes
 * to the highest peak. A row loses its place only to twice its own peak, so a place changes hands a few dozen times at
 * most, however long the process runs. */
void largest_write_bytes(const struct metric_writer *writer);

/* The errors of the rows that the family before has chosen. */
void largest_write_errors(const struct metric_writer *writer);

#endif
