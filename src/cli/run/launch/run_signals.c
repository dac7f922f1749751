#include "cli/run/launch/run_signals.h"

#include "base/clock.h"
#include "base/mem.h"
#include "source/source_scan.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define GROUP_SIGNAL_PATIENCE (20 * MILLISECOND)
#define STOP_PATIENCE (100 * MILLISECOND)

static const struct relayed {
    int number;
    bool asks_to_end;
} relayed[] = {
    {SIGHUP, true},   {SIGINT, true},   {SIGQUIT, true},  {SIGTERM, true},
    {SIGALRM, false}, {SIGUSR1, false}, {SIGUSR2, false}, {SIGWINCH, false},
};

static sigset_t awaited_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(relayed); i++)
        sigaddset(&set, relayed[i].number);
    return set;
}

static void block(sigset_t set, sigset_t *before)
{
    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGXFSZ);
    sigprocmask(SIG_SETMASK, &set, before);
}

void run_signals_hold(struct inherited_signals *inherited)
{
    block(awaited_signals(), &inherited->mask);
    /* While SIGCHLD is ignored, the kernel throws a child's status away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited->child_action);
}

/* A dropped connection may bring several hang-ups, from the kernel and from the shell. The console catches the first,
 * and none that comes as it closes may end llmtop with the captures still open. */
static struct sigaction hangup_action;

void run_signals_lend(const struct inherited_signals *inherited)
{
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = SIG_IGN}, &hangup_action);
    block(inherited->mask, NULL);
}

void run_signals_reclaim(void)
{
    block(awaited_signals(), NULL);
    sigaction(SIGHUP, &hangup_action, NULL);
}

static sigset_t set_of(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

static bool take_pending(int number)
{
    const sigset_t set = set_of(number);
    return sigtimedwait(&set, NULL, &(struct timespec){0}) == number;
}

/* timeout and service managers signal llmtop first and then everybody, so the witness is given some time, and llmtop's
 * second signal is the same one. */
static bool was_for_everybody(struct group_signal *witness, const siginfo_t *signal)
{
    if (!group_signal_take(witness, signal->si_signo, signal->si_code == SI_KERNEL ? 0 : GROUP_SIGNAL_PATIENCE))
        return false;
    if (take_pending(signal->si_signo))
        group_signal_take(witness, signal->si_signo, 0);
    return true;
}

/* A terminal signals its whole foreground group, but tells only the session's leader of a hang-up. A timer that was
 * set before llmtop began is ours alone too. */
static bool is_from_terminal(const siginfo_t *signal)
{
    return signal->si_code == SI_KERNEL && signal->si_signo != SIGALRM &&
           !(signal->si_signo == SIGHUP && getsid(0) == getpid());
}

static bool program_had_it(struct program *program, const siginfo_t *signal)
{
    const bool to_group = was_for_everybody(&program->witness, signal) || is_from_terminal(signal);
    return (to_group && getpgid(program->pid) == getpgrp()) ||
           (signal->si_code != SI_KERNEL && signal->si_pid == program->pid);
}

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool run_signals_wait(struct program *program, int64_t due)
{
    const int64_t now = clock_now(), span = due > now ? due - now : 0;
    const struct timespec timeout = {.tv_sec = span / SECOND, .tv_nsec = span % SECOND};
    const sigset_t awaited = awaited_signals();
    siginfo_t signal;
    const int number = sigtimedwait(&awaited, &signal, &timeout);
    if (number < 0 && errno == EAGAIN)
        group_signal_forget(&program->witness);
    for (size_t i = 0; i < COUNT_OF(relayed); i++) {
        if (relayed[i].number != number)
            continue;
        program->interrupted |= number == SIGINT;
        if (program->running && !program_had_it(program, &signal))
            kill(program->pid, number);
        return relayed[i].asks_to_end && !is_ignored(number);
    }
    return false;
}

/* 0 unless the program is stopped now, by job control, and that has not been taken. Where a scan's tracer is a thread
 * of llmtop's, its stops show here too, and must be left to it. */
static int stop_signal(const struct program *program, int flags)
{
    siginfo_t child = {0};
    if (!program->running || source_scan_is_tracing() ||
        waitid(P_PID, (id_t)program->pid, &child, WSTOPPED | WNOHANG | flags) != 0 || child.si_pid == 0)
        return 0;
    return child.si_status == SIGTSTP || child.si_status == SIGTTIN || child.si_status == SIGTTOU ? child.si_status : 0;
}

/* Such a shell has a terminal, starts each job in a group of its own, and continues that whole group. */
static bool are_one_job(const struct program *program)
{
    const int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (terminal < 0)
        return false;
    close(terminal);
    const pid_t shell = getppid();
    return getpgid(program->pid) == getpgrp() && getpgid(shell) != getpgrp() && getsid(shell) == getsid(0);
}

/* After `fg` llmtop may run before the program has been continued, so the signal is held briefly. A SIGCONT that
 * comes meanwhile discards it. */
void run_signals_follow_stop(const struct program *program)
{
    const int number = stop_signal(program, WNOWAIT);
    if (number == 0 || !are_one_job(program))
        return;
    const sigset_t set = set_of(number);
    sigset_t before;
    sigprocmask(SIG_BLOCK, &set, &before);
    kill(getpid(), number);
    nanosleep(&(struct timespec){.tv_nsec = STOP_PATIENCE}, NULL);
    if (stop_signal(program, 0) == 0)
        take_pending(number);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

void run_signals_follow_interrupt(const struct program *program)
{
    const int status = program->wait_status;
    if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGINT || !(program->interrupted || take_pending(SIGINT)))
        return;
    const sigset_t set = set_of(SIGINT);
    fflush(NULL);
    kill(getpid(), SIGINT);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}
