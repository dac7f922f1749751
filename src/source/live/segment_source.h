/* The kind of source that reads a segment, for a caller that has opened the file itself. */
#ifndef SOURCE_LIVE_SEGMENT_SOURCE_H
#define SOURCE_LIVE_SEGMENT_SOURCE_H

#include "source/source.h"

/* The source keeps to this image. Takes the descriptor, also on failure; `path` is for messages. */
struct source *segment_source_open(int fd, const char *path, struct error *error);

#endif
