/* The first program of a run, as a child process: starting it, signalling it and reaping it. Main thread only. */
#ifndef CLI_RUN_LAUNCH_PROGRAM_H
#define CLI_RUN_LAUNCH_PROGRAM_H

#include "base/error.h"
#include "cli/run/launch/group_signal.h"
#include "proc/descendants.h"

#include <limits.h>
#include <signal.h>
#include <sys/types.h>

/* How this process found its signals, and so how the program must find them. */
struct inherited_signals {
    sigset_t mask;
    struct sigaction child_action;
};

struct program_setup {
    char *const *words; /* ends with NULL */
    int input, output;  /* for standard input, and for both standard output and error; -1 passes ours on */
    bool own_session;
    struct inherited_signals signals;
};

struct program {
    pid_t pid;
    bool running;
    struct group_signal witness; /* while the program runs, unless it has a session of its own */
    int wait_status;             /* once it has ended */
    bool oom_killed;             /* see oom_kills.h */
    bool interrupted;            /* llmtop has had SIGINT */
    bool other_children;         /* as of the last program_reap, this process has children that run */
    int64_t highest_rss; /* of the descendants that have been reaped, by this process or by those that it has reaped */
};

/* A name with a slash is its own path. Any other is looked up in $PATH, as a file that allows the access() `mode`. */
bool program_locate(const char *name, int mode, char path[PATH_MAX]);

/* Whether the file is an executable or a script. It goes by content too, as some file systems let every file run. */
bool program_is_at(const char *path);

/* Returns STATUS_DONE, or the status that tells why the program could not be started. */
int program_start(struct program *program, const struct program_setup *setup, struct error *error);

/* For the errno value of an execvp. Returns that status too. */
int program_explain_failure(const char *name, int code, struct error *error);

/* Collects every child that has ended, and never waits. */
void program_reap(struct program *program, const struct descendants *descendants);

/* These are for a program that has ended. The status is what a shell would give. */
int program_status(const struct program *program);
void program_describe_end(const struct program *program, char *out, size_t size);

#endif
