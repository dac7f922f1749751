/* The file of a recording, which one recorder or all those of a run append to. After a failure it ends with its last
 * whole record, and every later write fails in the same words. One thread at a time. */
#ifndef RECORDING_WRITE_WRITER_H
#define RECORDING_WRITE_WRITER_H

#include "base/buffer.h"
#include "base/error.h"

struct recording_writer;

/* An existing file must be empty, or a recording that nobody is writing, which is then kept as PATH.1, PATH.2, ... */
struct recording_writer *recording_writer_open(const char *path, struct error *error);

/* Whether that would accept this path, for a caller that must know beforehand. It leaves things as they were. */
bool recording_writer_check(const char *path, struct error *error);

const char *recording_writer_path(const struct recording_writer *writer);

/* The name that an earlier recording was given, or NULL. */
const char *recording_writer_earlier(const struct recording_writer *writer);
#define EARLIER_RECORDING_FORMAT "the earlier recording is kept as '%s'"

/* Appends whole records in one write, and empties `records`. */
bool recording_writer_add(struct recording_writer *writer, struct buffer *records, struct error *error);

/* The same for a member of a run. `*number` begins as RECORDING_NEW_MEMBER, and is set by the first records. */
#define RECORDING_NEW_MEMBER SIZE_MAX
bool recording_writer_add_for(struct recording_writer *writer, size_t *number, struct buffer *records,
                              struct error *error);

/* Frees `writer` even on failure. */
bool recording_writer_close(struct recording_writer *writer, struct error *error);

#endif
