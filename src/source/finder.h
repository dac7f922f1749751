/* From a PID to its segment. Safe on any thread. */
#ifndef SOURCE_FINDER_H
#define SOURCE_FINDER_H

#include "source/segment_file.h"

struct found_segment {
    int fd;
    int32_t pid; /* as we see it; 0 if the process ran elsewhere */
    struct wire_identity identity;
};

/* The newest image of the process that has this PID, or else of the last that had it. */
bool finder_find(int32_t pid, struct found_segment *found, struct error *error);

/* The newest image of the same process, if it is newer than this one. */
bool finder_find_successor(const struct found_segment *image, struct found_segment *found);

#endif
