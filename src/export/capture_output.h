/* The files of a capture, in any of its formats. export/capture.c decides when to write. One thread at a time. */
#ifndef EXPORT_CAPTURE_OUTPUT_H
#define EXPORT_CAPTURE_OUTPUT_H

#include "csv/write/long_csv.h"
#include "csv/write/stats_csv.h"
#include "export/capture.h"
#include "recording/write/feed.h"

struct capture_output {
    struct ue_csv *ue; /* one of these three */
    struct long_csv *lines;
    struct recording_feed feed;
    struct stats_csv stats; /* beside CSV files; else its folder is "" */
};

/* `output` must be zeroed. A recording also takes marks, frames and demands from the source. */
bool capture_output_open(struct capture_output *output, const struct capture_options *options, struct source *source,
                         struct error *error);

/* In the long format these only queue their lines, for long_csv_send. */
bool capture_output_add(struct capture_output *output, const struct snapshot *snapshot, struct error *error);
bool capture_output_omit(struct capture_output *output, int64_t time, const struct omissions *omissions,
                         struct error *error);

/* A recording that is not `complete` gets no end, so that readers know that it was cut off. */
bool capture_output_close(struct capture_output *output, bool complete, struct error *error);

#endif
