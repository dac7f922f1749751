#include "cli/run/launch/program.h"

#include "base/bounds.h"
#include "base/mem.h"
#include "cli/subcommand.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAMED(signal) [signal] = #signal
static const char *const signal_names[] = {
    NAMED(SIGHUP),  NAMED(SIGINT),  NAMED(SIGQUIT), NAMED(SIGILL),  NAMED(SIGTRAP),   NAMED(SIGABRT), NAMED(SIGBUS),
    NAMED(SIGFPE),  NAMED(SIGKILL), NAMED(SIGUSR1), NAMED(SIGSEGV), NAMED(SIGUSR2),   NAMED(SIGPIPE), NAMED(SIGALRM),
    NAMED(SIGTERM), NAMED(SIGXCPU), NAMED(SIGXFSZ), NAMED(SIGSYS),  NAMED(SIGVTALRM), NAMED(SIGPROF),
};

bool program_locate(const char *name, int mode, char path[PATH_MAX])
{
    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX;
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/bin:/usr/bin";; at++) {
        const int length = (int)strcspn(at, ":");
        struct stat status;
        snprintf(path, PATH_MAX, "%.*s%s%s", length, at, length ? "/" : "", name);
        if (access(path, mode) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
            return true;
        at += length;
        if (!*at)
            return false;
    }
}

bool program_is_at(const char *path)
{
    struct stat status;
    if (access(path, X_OK) != 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    char head[SELFMAG];
    const bool whole = read(fd, head, sizeof head) == sizeof head;
    close(fd);
    return whole && (memcmp(head, ELFMAG, SELFMAG) == 0 || memcmp(head, "#!", 2) == 0);
}

static bool redirect(int from, int to)
{
    return from < 0 || dup2(from, to) == to;
}

/* Runs in the child, on our memory, so it must change none; nor is any signal handled yet. Returns only on failure.
 * posix_spawn could not hand on an ignored SIGCHLD. */
static void become_program(const struct program_setup *setup)
{
    if (setup->own_session && setsid() < 0)
        return;
    if (!redirect(setup->input, STDIN_FILENO) || !redirect(setup->output, STDOUT_FILENO) ||
        !redirect(setup->output, STDERR_FILENO))
        return;
    sigaction(SIGCHLD, &setup->signals.child_action, NULL);
    sigprocmask(SIG_SETMASK, &setup->signals.mask, NULL);
    execvp(setup->words[0], setup->words);
}

/* Returns 0 or an errno value. That comes through a pipe that a successful exec closes, since under an emulator vfork
 * is a fork. A real fork would copy the mappings of a dozen libraries for exec to throw away. */
static int spawn(const struct program_setup *setup, pid_t *pid)
{
    int channel[2];
    if (pipe2(channel, O_CLOEXEC) != 0)
        return errno;
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork): system calls alone */
    *pid = vfork(); /* cppcheck-suppress vforkCalled */
    if (*pid == 0) {
        become_program(setup);
        const int failure = errno;
        _exit(write(channel[1], &failure, sizeof failure) < 0 ? STATUS_RUN_FAILED : STATUS_CANNOT_START);
    }
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    int code = *pid < 0 ? errno : 0;
    close(channel[1]);
    if (*pid > 0 && TEMP_FAILURE_RETRY(read(channel[0], &code, sizeof code)) > 0)
        waitpid(*pid, NULL, 0);
    close(channel[0]);
    return code;
}

int program_start(struct program *program, const struct program_setup *setup, struct error *error)
{
    if (!setup->own_session)
        group_signal_start(&program->witness);
    const int code = spawn(setup, &program->pid);
    program->running = code == 0;
    if (code == 0)
        return STATUS_DONE;
    group_signal_stop(&program->witness, false);
    return program_explain_failure(setup->words[0], code, error);
}

int program_explain_failure(const char *name, int code, struct error *error)
{
    /* execvp also gives EACCES for a folder in $PATH that may not be searched. */
    char path[PATH_MAX];
    const bool exists = program_locate(name, F_OK, path) && access(path, F_OK) == 0;
    const bool not_in_path = !exists && !strchr(name, '/') && (code == ENOENT || code == EACCES);
    if (not_in_path && program_is_at(name))
        error_set(error, "cannot start '%s': it is not in $PATH; for the one in this folder, write './%s'", name, name);
    else if (not_in_path)
        error_set(error, "cannot start '%s': it is not in $PATH; check the name, or give its path", name);
    else if (code != ENOENT)
        error_set(error, "cannot start '%s': %s; check that it is a program that you may run", name, strerror(code));
    else if (exists)
        error_set(error, "cannot start '%s': its interpreter or loader is missing; install that", name);
    else
        error_set(error, "cannot start '%s': there is no such file; check the path", name);
    return not_in_path || code == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_START;
}

void program_reap(struct program *program, const struct descendants *descendants)
{
    int status = 0;
    pid_t ended = 0;
    struct rusage usage;
    while ((ended = wait4(-1, &status, WNOHANG, &usage)) > 0) {
        if (WIFSTOPPED(status)) /* by a scan */
            continue;
        const struct process *process = descendants_find(descendants, ended);
        if (ended == program->witness.pid)
            group_signal_stop(&program->witness, true);
        else if (!process || process->kinship != KINSHIP_STRANGER)
            program->highest_rss = larger(program->highest_rss, (int64_t)usage.ru_maxrss << 10);
        if (ended == program->pid && program->running) {
            program->running = false;
            program->wait_status = status;
            group_signal_stop(&program->witness, false);
        }
    }
    program->other_children = ended == 0;
}

int program_status(const struct program *program)
{
    const int status = program->wait_status;
    return WIFSIGNALED(status) ? STATUS_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

void program_describe_end(const struct program *program, char *out, size_t size)
{
    const int status = program->wait_status;
    const size_t number = (size_t)WTERMSIG(status);
    if (!WIFSIGNALED(status))
        snprintf(out, size, "exited with status %d", WEXITSTATUS(status));
    else if (program->oom_killed)
        snprintf(out, size, "killed by the OOM killer");
    else if (number < COUNT_OF(signal_names) && signal_names[number])
        snprintf(out, size, "killed by %s", signal_names[number]);
    else
        snprintf(out, size, "killed by signal %zu", number);
}
