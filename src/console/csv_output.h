/* The CSV files that the console writes. They go on whatever the view shows. One thread at a time. */
#ifndef CONSOLE_CSV_OUTPUT_H
#define CONSOLE_CSV_OUTPUT_H

#include "export/capture.h"

struct csv_output {
    struct capture *capture; /* NULL when off */
    int64_t interval;
    int32_t pid;
    char folder[256];     /* for messages */
    struct error problem; /* why it stopped by itself, or "" */
};

/* Writes the first row at once, and all rows of a source that is not live. */
bool csv_output_start(struct csv_output *csv, struct source *source, int32_t pid, const char *folder,
                      struct error *error);

/* Writes what is due. Returns whether the capture has just ended. */
bool csv_output_step(struct csv_output *csv);

/* Does nothing when off. */
bool csv_output_stop(struct csv_output *csv, struct error *error);

#endif
