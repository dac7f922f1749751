/* One spell of sampling: takes the sampler's batches, names them, reads the program's frames, and cuts the one by the
 * other into an activity log. One thread at a time. */
#ifndef CPU_ANALYSIS_H
#define CPU_ANALYSIS_H

#include "attribution/read_options.h"
#include "cpu/log_builder.h"
#include "segment/segment_reader.h"

struct analysis;

/* Begins to sample. It shares the read options, which nothing else may change. */
struct analysis *analysis_start(int32_t pid, int64_t started, struct read_options *read_options, struct error *error);
void analysis_stop(struct analysis *self);

/* The slow half of a step, which needs no log. `reader` is of the process's latest image, or NULL without a tracker. */
void analysis_read(struct analysis *self, struct segment_reader *reader);

/* The quick half. With `flush` the log then reaches up to the reading; otherwise it may lag by a second. */
void analysis_write(struct analysis *self, struct log_builder *builder, bool flush);

#endif
