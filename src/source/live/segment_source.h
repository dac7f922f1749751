/* The kind of source that reads a segment, whether it was named by its path or by a PID. One thread at a time. */
#ifndef SOURCE_LIVE_SEGMENT_SOURCE_H
#define SOURCE_LIVE_SEGMENT_SOURCE_H

#include "source/live/finder.h"
#include "source/source.h"

/* The source keeps to this image. Takes the descriptor, also on failure; `path` is for messages. */
struct source *segment_source_open(int fd, const char *path, struct error *error);

/* The source follows the process through exec. Takes the descriptor, also on failure. */
struct source *segment_source_follow(const struct found_segment *image, struct error *error);

/* Of the latest image that the source has found, and valid until it finds the next. NULL for any other kind. */
struct segment_reader *segment_source_reader(struct source *source);

#endif
