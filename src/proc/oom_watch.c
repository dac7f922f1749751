#include "proc/oom_watch.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "snapshot/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define COUNT_LASTS (100 * MILLISECOND)
#define LONGEST_CGROUP_REST (60 * SECOND)
#define LONGEST_UNSEEN (5 * SECOND)        /* past that, a kill may as well have had another victim */
#define MACHINES_PID_NAMESPACE 0xEFFFFFFCU /* its inode, PROC_PID_INIT_INO in the kernel */

enum { REST_PER_AGE = 3, LOG_RECORD_SIZE = 8192, FIRST_USER_PRIORITY = 8, LOG_DRIFT = 1000 /* one part in so many */ };

static int64_t read_machine_kills(void)
{
    return procfs_number("/proc", "vmstat", "oom_kill ");
}

/* One reading serves all the processes of a tree. */
static int64_t recent_machine_kills(int64_t now)
{
    static _Thread_local int64_t kills, lasts_until;
    if (now >= lasts_until) {
        kills = read_machine_kills();
        lasts_until = now + COUNT_LASTS;
    }
    return kills;
}

struct oom_watch oom_watch_begin(void)
{
    const int64_t now = clock_now();
    return (struct oom_watch){
        .began = now, .seen = now, .machine_kills = read_machine_kills(), .cgroup_kills = UNAVAILABLE};
}

/* The kernel counts a kill before it sends the signal, and a large victim takes long to go. */
static bool is_unharmed(const char *proc)
{
    struct procfs_file status;
    if (!procfs_open(&status, proc, "status"))
        return false;
    bool unharmed = false;
    for (const char *line; (line = procfs_line(&status));)
        if (strncmp(line, "ShdPnd:", strlen("ShdPnd:")) == 0)
            unharmed = !(strtoull(line + strlen("ShdPnd:"), NULL, 16) >> (SIGKILL - 1) & 1);
    procfs_close(&status);
    return unharmed;
}

/* A young process may yet be moved, so its cgroup is looked up again, ever more seldom. */
void oom_watch_look(struct oom_watch *watch, const char *proc)
{
    if (!*proc)
        return;
    const int64_t now = clock_now(), recent = recent_machine_kills(now);
    if (watch->seen > 0 && recent <= watch->machine_kills && now < watch->cgroup_due) {
        watch->seen = now;
        return;
    }
    struct oom_watch fresh = oom_watch_begin();
    if (watch->seen > 0)
        fresh.began = watch->began;
    fresh.cgroup_due = now + smaller(COUNT_LASTS + REST_PER_AGE * (now - fresh.began), LONGEST_CGROUP_REST);
    if (cgroup_find(&fresh.cgroup, "/proc", proc))
        fresh.cgroup_kills = cgroup_oom_kills(&fresh.cgroup);
    if (is_unharmed(proc))
        *watch = fresh;
    else if (watch->seen > 0)
        watch->seen = now;
}

/* -1 unless it may be read, and has the PIDs that we see. */
static int open_log(void)
{
    struct stat ours;
    const bool same_pids = stat("/proc/self/ns/pid", &ours) == 0 && ours.st_ino == MACHINES_PID_NAMESPACE;
    return same_pids ? open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
}

/* A record is "PRIORITY,NUMBER,MICROSECONDS,FLAGS;TEXT". The log's clock is not corrected as ours is. */
static bool is_kernels_since(const char *record, int64_t since)
{
    const char *number = strchr(record, ','), *time = number ? strchr(number + 1, ',') : NULL;
    return time && strtol(record, NULL, 10) < FIRST_USER_PRIORITY &&
           strtoll(time + 1, NULL, 10) >= (since - since / LOG_DRIFT - SECOND) / 1000;
}

/* Long after a death the PID may have been another's, so the name must match too. */
static bool log_names(int log, const struct oom_suspect *suspect, bool by_name)
{
    char wanted[64], record[LOG_RECORD_SIZE];
    snprintf(wanted, sizeof wanted, "Killed process %d (%.15s%s", suspect->pid, by_name ? suspect->program : "",
             by_name ? ")" : "");
    for (ssize_t size; (size = read(log, record, sizeof record - 1)) > 0 || (size < 0 && errno == EPIPE);) {
        record[larger(size, 0)] = '\0';
        if (strstr(record, wanted) && is_kernels_since(record, suspect->began))
            return true;
    }
    return false;
}

/* A service manager removes the cgroup with its last process, and the machine's count is then all there is. */
static bool cgroup_agrees(const struct oom_watch *watch)
{
    const int64_t kills = watch->cgroup_kills == UNAVAILABLE ? UNAVAILABLE : cgroup_oom_kills(&watch->cgroup);
    return kills == UNAVAILABLE || kills > watch->cgroup_kills;
}

bool oom_watch_blames(const struct oom_watch *watch, const struct oom_suspect *suspect, int64_t explained)
{
    const int64_t kills = bounded(read_machine_kills()) - bounded(watch->machine_kills);
    if (kills <= 0)
        return false;
    const bool was_just_seen = watch->seen > 0 && clock_now() - watch->seen <= LONGEST_UNSEEN;
    const int log = suspect->pid != 0 ? open_log() : -1;
    if (log < 0)
        return was_just_seen && kills > explained && cgroup_agrees(watch);
    const bool named = log_names(log, suspect, !was_just_seen);
    close(log);
    return named;
}
