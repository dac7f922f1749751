/* Writes a recording (recording/format.h): it owns the file, and appends the records that the encoders beside it make.
 * After a failure the file ends with its last whole record, and only recorder_close remains. One thread at a time. */
#ifndef RECORDING_WRITE_RECORDER_H
#define RECORDING_WRITE_RECORDER_H

#include "recording/write/code_encoder.h"
#include "segment/segment_reader.h"

struct demand_list;
struct recorder;
struct span_list;
struct timing;

/* An existing file must be empty, or a recording that nobody is writing, which is then kept as PATH.1, PATH.2, ... */
struct recorder *recorder_open(const char *path, struct error *error);

/* The name that such a recording was given, or NULL. */
const char *recorder_earlier(const struct recorder *recorder);

/* Whether recorder_open would accept this path, for a caller that must know beforehand. It leaves things as they were.
 */
bool recorder_check(const char *path, struct error *error);

/* `code` has the sites and stacks that the site usages refer to, or is NULL to leave the usages out. */
bool recorder_add_snapshot(struct recorder *recorder, const struct snapshot *snapshot, const struct named_code *code,
                           struct error *error);

/* The same for the heap's peak, after a snapshot of the same program. It replaces any earlier one. */
bool recorder_add_peak(struct recorder *recorder, const struct snapshot *peak, const struct named_code *code,
                       struct error *error);

bool recorder_add_mark(struct recorder *recorder, const struct mark *mark, struct error *error);

/* Writes the demands that have changed since the last list, which must be of the same source. */
bool recorder_add_demands(struct recorder *recorder, const struct demand_list *demands, struct error *error);

/* Adds the hitches that are new. With `last`, which may come once, it adds the latest frames too. */
bool recorder_add_timing(struct recorder *recorder, const struct timing *timing, bool last, struct error *error);

/* The spans follow their timing, whenever they are due and once with `last`. See span_encoder.h. */
bool recorder_spans_are_due(const struct recorder *recorder, const struct timing *timing);
bool recorder_add_spans(struct recorder *recorder, const struct timing *timing, struct span_list *backlog, bool last,
                        struct error *error);

/* After the last snapshot. */
bool recorder_add_omissions(struct recorder *recorder, const struct omissions *omissions, struct error *error);

/* Says in the file that it is complete, if it is, and frees `recorder` even on failure. */
bool recorder_close(struct recorder *recorder, bool complete, struct error *error);

#endif
