/* Whether the kernel's OOM killer ended a process. Its log names each victim, but only some may read it, and only by
 * the machine's own PIDs. Without it, the evidence is that the counts of kills rose as the process died. One thread at
 * a time for each watch. */
#ifndef PROC_OOM_WATCH_H
#define PROC_OOM_WATCH_H

#include "proc/cgroup.h"

/* The counts when the process was last seen unharmed. Zeroed, it has seen nothing. Times are on clock_now(). */
struct oom_watch {
    int64_t began, seen;
    int64_t machine_kills;
    int64_t cgroup_kills; /* UNAVAILABLE if the cgroup is not known */
    int64_t cgroup_due;
    struct cgroup cgroup;
};

/* For any process that starts from now on. */
struct oom_watch oom_watch_begin(void);

/* Call it while the process lives, at least once a second. `proc` is its folder. */
void oom_watch_look(struct oom_watch *watch, const char *proc);

struct oom_suspect {
    int32_t pid; /* as we see it, or 0 */
    const char *program;
    int64_t began;
};

/* For a process that has just been found killed. `explained` kills since the last look had other victims. */
bool oom_watch_blames(const struct oom_watch *watch, const struct oom_suspect *suspect, int64_t explained);

#endif
