/* Writes a recording (wire/recording.h). After a failure the file ends with its last whole record, and only
 * recorder_close remains. One thread at a time. */
#ifndef REPORT_RECORDER_H
#define REPORT_RECORDER_H

#include "report/code_encoder.h"
#include "sample/sampler.h"

struct recorder;

/* Replaces an existing file only if it is empty, or a recording that nobody is writing. */
struct recorder *recorder_open(const char *path, struct error *error);

/* Whether recorder_open could have this path, for a caller that must know beforehand. It leaves things as they were. */
bool recorder_check(const char *path, struct error *error);

/* `code` is what stands behind the charges, or NULL to leave them out. */
bool recorder_add_moment(struct recorder *recorder, const struct snapshot *snapshot, const struct named_code *code,
                         struct error *error);
bool recorder_add_mark(struct recorder *recorder, const struct mark *mark, struct error *error);

/* Says in the file that it is complete, if it is, and frees `recorder` even on failure. */
bool recorder_close(struct recorder *recorder, bool complete, struct error *error);

#endif
