/* Whether a segment's process still writes to it. Safe on any thread. */
#ifndef SOURCE_LIVE_LIVENESS_H
#define SOURCE_LIVE_LIVENESS_H

#include "snapshot/snapshot.h"
#include "wire/layout.h"

enum { LIVENESS_PROC_SIZE = 48 };

/* Where PIDs mean what they mean to us. Either part is zeroed where /proc does not tell. */
struct pid_namespace {
    char boot_id[40];
    uint64_t pid_namespace;
};

struct pid_namespace pid_namespace_read(void);

/* The PID, as we see it, of the process whose segment and header these are. It is 0 if the process ran on another boot,
 * in a namespace that we cannot see into, or in another than ours and ended before any reader here had found it. */
int32_t pid_namespace_pid(const struct pid_namespace *ours, int fd, const struct wire_header *header);

struct liveness {
    enum process_state state;
    bool replaced;                 /* the image ended by exec */
    bool process_runs;             /* in this image or a later one */
    char proc[LIVENESS_PROC_SIZE]; /* the folder of a thread that runs, or "" */
};

/* `pid` is the process's as we see it. With 0 the lock alone decides. */
struct liveness liveness_check(int fd, const struct wire_identity *identity, int32_t pid);

/* Whether some process still has this segment's lock, and so its mapping. */
bool liveness_lock_is_held(int fd);

/* Finds a thread of the process that still runs the program, and gives its folder and the process's start. */
bool liveness_find_thread(int32_t pid, char proc[LIVENESS_PROC_SIZE], uint64_t *start_ticks);

/* For a process that has no segment, and so no lock. `proc` is "" unless a thread was caught running. */
bool liveness_still_there(int32_t pid, uint64_t start_ticks, char proc[LIVENESS_PROC_SIZE]);

/* A process's start, from its ticks. */
int64_t liveness_wall_time(uint64_t ticks);

#endif
