#include "cli/run/launch/group_signal.h"

#include "base/clock.h"
#include "proc/procfs.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MEMORY_SPAN (100 * MILLISECOND)

static uint64_t pending_signals(pid_t pid)
{
    static const char key[] = "ShdPnd:";
    struct procfs_file status;
    if (pid == 0 || !procfs_open(&status, procfs_folder_of(pid).path, "status"))
        return 0;
    uint64_t signals = 0;
    for (const char *line; (line = procfs_line(&status));)
        if (strncmp(line, key, strlen(key)) == 0)
            signals = strtoull(line + strlen(key), NULL, 16);
    procfs_close(&status);
    return signals;
}

static pid_t spawn_cat(int input)
{
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);

    static char name[] = "cat";
    pid_t pid = 0;
    const bool started = posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO) == 0 &&
                         posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
                         posix_spawnp(&pid, name, &files, &attributes, (char *[]){name, NULL}, (char *[]){NULL}) == 0;
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return started ? pid : 0;
}

/* The pipe ends it if llmtop is killed. */
static void spawn(struct group_signal *witness)
{
    int ends[2];
    witness->pid = 0;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    witness->pid = spawn_cat(ends[0]);
    witness->pipe = ends[1];
    close(ends[0]);
    if (witness->pid == 0)
        close(ends[1]);
}

void group_signal_start(struct group_signal *witness)
{
    spawn(witness);
    witness->early = pending_signals(getpid());
}

void group_signal_stop(struct group_signal *witness, bool reaped)
{
    if (witness->pid == 0)
        return;
    close(witness->pipe);
    if (!reaped) {
        kill(witness->pid, SIGKILL);
        waitpid(witness->pid, NULL, 0);
    }
    witness->pid = 0;
}

/* Nothing clears a pending signal from outside, so a fresh witness takes over. The two overlap, and miss nothing. */
static void collect(struct group_signal *witness)
{
    if (pending_signals(witness->pid) == 0)
        return;
    struct group_signal spent = *witness;
    spawn(witness);
    witness->seen |= pending_signals(spent.pid);
    group_signal_stop(&spent, false);
}

bool group_signal_take(struct group_signal *witness, int number, int64_t patience)
{
    const uint64_t bit = UINT64_C(1) << (number - 1);
    const int64_t deadline = clock_now() + patience;
    for (collect(witness); witness->pid != 0 && !(witness->seen & bit) && clock_now() < deadline; collect(witness))
        nanosleep(&(struct timespec){.tv_nsec = MILLISECOND}, NULL);
    const bool seen = witness->seen & ~witness->early & bit;
    witness->seen &= ~bit;
    witness->early &= ~bit;
    return seen;
}

void group_signal_forget(struct group_signal *witness)
{
    if (clock_now() < witness->due)
        return;
    witness->seen = 0;
    collect(witness);
    witness->due = clock_now() + MEMORY_SPAN;
}
