/* A recording as a source. One thread at a time. */
#ifndef RECORDING_READ_RECORDING_SOURCE_H
#define RECORDING_READ_RECORDING_SOURCE_H

#include "recording/read/member_choice.h"
#include "source/source_ops.h"

extern const struct source_ops recording_ops;

/* NULL unless the source is a recording of a run. It lasts as long as the source. */
const struct member_choice *recording_choice(const struct source *source);

/* Another process of such a recording, as --process chooses it; or with NULL, its tree. */
struct source *recording_open_member(const struct source *source, const char *glob, struct error *error);

#endif
