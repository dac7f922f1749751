#include "source/live/liveness.h"

#include "base/clock.h"
#include "proc/procfs.h"
#include "proc/smaps.h"
#include "proc/tasks.h"
#include "source/live/segment_file.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BOOT_ID_LENGTH = 36 };

struct pid_namespace pid_namespace_read(void)
{
    struct pid_namespace ours = {0};
    struct procfs_file file;
    if (procfs_open(&file, "/proc/sys/kernel/random", "boot_id")) {
        const char *line = procfs_line(&file);
        snprintf(ours.boot_id, sizeof ours.boot_id, "%.*s", BOOT_ID_LENGTH, line ? line : "");
        procfs_close(&file);
    }
    struct stat status;
    if (stat("/proc/self/ns/pid", &status) == 0)
        ours.pid_namespace = status.st_ino;
    return ours;
}

static bool is_process(int32_t pid, const struct wire_identity *identity)
{
    const struct procfs_folder proc = procfs_folder_of(pid);
    char link[LIVENESS_PROC_SIZE];
    snprintf(link, sizeof link, "%s/ns/pid", proc.path);
    struct stat namespace;
    struct procfs_stat process;
    return stat(link, &namespace) == 0 && namespace.st_ino == identity->pid_namespace &&
           procfs_read_stat(proc.path, &process) && process.start_ticks == identity->start_ticks &&
           procfs_own_pid(pid) == identity->pid;
}

static int32_t search_processes(const struct wire_identity *identity)
{
    DIR *proc = opendir("/proc");
    if (!proc)
        return 0;
    int32_t pid = procfs_next_pid(proc);
    while (pid != 0 && !is_process(pid, identity))
        pid = procfs_next_pid(proc);
    closedir(proc);
    return pid;
}

int32_t pid_namespace_pid(const struct pid_namespace *ours, int fd, const struct wire_header *header)
{
    const struct wire_identity *identity = &header->identity;
    if (identity->start_ticks == 0 || strncmp(identity->boot_id, ours->boot_id, BOOT_ID_LENGTH) != 0)
        return 0;
    if (identity->pid_namespace == ours->pid_namespace)
        return identity->pid;
    if (header->outer_pid > 0 && header->outer_namespace == ours->pid_namespace)
        return header->outer_pid;

    /* Noting the result in the header spares later readers the search. */
    const int32_t pid = liveness_lock_is_held(fd) ? search_processes(identity) : 0;
    if (pid != 0 && header->outer_namespace == 0) {
        segment_file_note(fd, offsetof(struct wire_header, outer_pid), &pid, sizeof pid);
        segment_file_note(fd, offsetof(struct wire_header, outer_namespace), &ours->pid_namespace,
                          sizeof ours->pid_namespace);
    }
    return pid;
}

static bool can_lock(int fd, int kind)
{
    if (flock(fd, kind | LOCK_NB) != 0)
        return false;
    flock(fd, LOCK_UN);
    return true;
}

/* The host's lock is shared, so only an exclusive one tests it, and another reader's test may be in the way. But that
 * reader has its lock only because the host has none, and unlike the host's it keeps a shared one out. */
bool liveness_lock_is_held(int fd)
{
    for (int round = 0; round < 3; round++)
        if (can_lock(fd, LOCK_EX) || (!can_lock(fd, LOCK_SH) && errno == EWOULDBLOCK))
            return false;
    return true;
}

static bool find_other_thread(int32_t pid, char proc[LIVENESS_PROC_SIZE])
{
    const int32_t id = tasks_find_live(pid);
    snprintf(proc, LIVENESS_PROC_SIZE, "/proc/%d/task/%d", pid, id);
    return id != 0;
}

enum presence {
    PROCESS_GONE,
    PROCESS_UNSETTLED, /* no thread was caught running: they are ending, changing places in exec, or hidden from us */
    PROCESS_RUNS,
};

static enum presence look_up(int32_t pid, char proc[LIVENESS_PROC_SIZE], uint64_t *start_ticks)
{
    struct procfs_stat leader;
    enum presence presence = PROCESS_GONE;
    snprintf(proc, LIVENESS_PROC_SIZE, "/proc/%d", pid);
    if (procfs_read_stat(proc, &leader)) {
        *start_ticks = leader.start_ticks;
        if (!leader.ending)
            presence = PROCESS_RUNS;
        else if (leader.threads != 1)
            presence = find_other_thread(pid, proc) ? PROCESS_RUNS : PROCESS_UNSETTLED;
    } else if (kill(pid, 0) == 0 || errno != ESRCH) {
        presence = PROCESS_UNSETTLED;
    }
    if (presence != PROCESS_RUNS)
        *proc = '\0';
    return presence;
}

bool liveness_find_thread(int32_t pid, char proc[LIVENESS_PROC_SIZE], uint64_t *start_ticks)
{
    return look_up(pid, proc, start_ticks) == PROCESS_RUNS;
}

/* A `start_ticks` of 0 matches any process. */
static enum presence look_up_same(int32_t pid, uint64_t start_ticks, char proc[LIVENESS_PROC_SIZE])
{
    uint64_t found = start_ticks;
    const enum presence presence = look_up(pid, proc, &found);
    if (start_ticks == 0 || found == start_ticks)
        return presence;
    *proc = '\0';
    return PROCESS_GONE;
}

bool liveness_still_there(int32_t pid, uint64_t start_ticks, char proc[LIVENESS_PROC_SIZE])
{
    return look_up_same(pid, start_ticks, proc) != PROCESS_GONE;
}

/* A forked child that has not allocated keeps the lock through its parent's exec. True if in doubt. */
static bool still_maps(const char *proc, int fd)
{
    struct stat status;
    struct procfs_file maps;
    if (fstat(fd, &status) != 0 || !procfs_open(&maps, proc, "maps"))
        return true;
    bool found = false;
    struct vma vma;
    const char *name;
    for (char *line; !found && (line = procfs_line(&maps));)
        found = smaps_parse_heading(line, &vma, &name) && (vma.flags & VMA_SHARED) && vma.inode == status.st_ino;
    procfs_close(&maps);
    return found;
}

/* Another user's file may name any PID, and would be given that process's measurements. */
static bool may_be_segment_of(const char *proc, int fd)
{
    struct stat file, process;
    return fstat(fd, &file) != 0 || file.st_uid == geteuid() ||
           (stat(proc, &process) == 0 && process.st_uid == file.st_uid) || still_maps(proc, fd);
}

static uint32_t read_state(int fd)
{
    uint32_t state;
    return pread(fd, &state, sizeof state, offsetof(struct wire_header, state)) == sizeof state ? state : WIRE_RUNNING;
}

/* The lock goes last of all when a process ends, so it is tested first: a process that runs after that has another
 * image. The state is read last, when it is final. */
struct liveness liveness_check(int fd, const struct wire_identity *identity, int32_t pid)
{
    struct liveness liveness = {.state = PROCESS_LIVE};
    bool writes = liveness_lock_is_held(fd);
    if (pid != 0) {
        const enum presence presence = look_up_same(pid, identity->start_ticks, liveness.proc);
        liveness.process_runs = presence == PROCESS_RUNS;
        writes = writes && presence != PROCESS_GONE;
    }
    const uint32_t state = read_state(fd);
    if (writes && !(state == WIRE_EXECUTING && liveness.process_runs && !still_maps(liveness.proc, fd))) {
        if (liveness.process_runs && !may_be_segment_of(liveness.proc, fd))
            *liveness.proc = '\0';
        return liveness;
    }
    liveness.replaced = state == WIRE_EXECUTING || liveness.process_runs;
    liveness.state = state == WIRE_RUNNING && !liveness.replaced ? PROCESS_DEAD : PROCESS_EXITED;
    return liveness;
}

int64_t liveness_wall_time(uint64_t ticks)
{
    return clock_wall() - clock_read(CLOCK_BOOTTIME) + (int64_t)ticks * (SECOND / sysconf(_SC_CLK_TCK));
}
