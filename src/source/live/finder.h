/* From a PID to its segment. Safe on any thread. */
#ifndef SOURCE_LIVE_FINDER_H
#define SOURCE_LIVE_FINDER_H

#include "source/live/segment_file.h"

struct found_segment {
    int fd;
    int32_t pid; /* as we see it; 0 if the process ran elsewhere */
    struct wire_identity identity;
};

/* A process that runs, may be looked into, and has no segment. */
struct untracked_process {
    int32_t pid;
    uint64_t start_ticks;
    bool has_library; /* libllm is loaded, and off */
};

enum finder_result { FOUND_SEGMENT, FOUND_UNTRACKED, FOUND_NOTHING };

/* The newest image of the process that has this PID, or else of the last that had it, or else the process alone.
 * Only FOUND_NOTHING sets the error. */
enum finder_result finder_find(int32_t pid, struct found_segment *found, struct untracked_process *untracked,
                               struct error *error);

/* The newest image of the same process, if it is newer than this one. */
bool finder_find_successor(const struct found_segment *image, struct found_segment *found);

/* Whether the process with that folder in /proc maps a segment, its own or its parent's. True if it may not be looked
 * into. */
bool finder_may_map_segment(const char *proc);

#endif
