/* Records one process (recording/format.h): it appends the records that the encoders beside it make. After a failure
 * only recorder_close remains. One thread at a time. */
#ifndef RECORDING_WRITE_RECORDER_H
#define RECORDING_WRITE_RECORDER_H

#include "recording/member.h"
#include "recording/write/code_encoder.h"
#include "recording/write/writer.h"
#include "segment/segment_reader.h"

struct demand_list;
struct recorder;
struct span_list;
struct timing;

/* In a file of its own: see recording_writer_open. */
struct recorder *recorder_open(const char *path, struct error *error);

/* As one of a run's processes. Both arguments must outlast the recorder. The caller keeps the member's peaks
 * up to date, and the recorder the rest. */
struct recorder *recorder_open_member(struct recording_writer *writer, struct recorded_member *member);

/* Once all members are closed. `omissions` are what none of them shows. */
bool recorder_end_run(struct recording_writer *writer, const struct omissions *omissions, struct error *error);

/* The name that an earlier recording was given, or NULL. */
const char *recorder_earlier(const struct recorder *recorder);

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
