#include "cli/run/relay.h"

#include "base/clock.h"
#include "base/mem.h"

#include <unistd.h>

#define WITNESS_PATIENCE (20 * MILLISECOND)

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

void relay_hold(struct inherited_signals *inherited)
{
    block(awaited_signals(), &inherited->mask);
    /* While SIGCHLD is ignored, the kernel throws a child's status away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited->child_action);
}

/* A dropped connection may bring several hang-ups, from the kernel and from the shell. The console catches the first,
 * and none that comes as it closes may end llmtop with the captures still open. */
static struct sigaction hangup_action;

void relay_lend(const struct inherited_signals *inherited)
{
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = SIG_IGN}, &hangup_action);
    block(inherited->mask, NULL);
}

void relay_reclaim(void)
{
    block(awaited_signals(), NULL);
    sigaction(SIGHUP, &hangup_action, NULL);
}

static bool take_pending(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return sigtimedwait(&set, NULL, &(struct timespec){0}) == number;
}

/* timeout and service managers signal llmtop first and then everybody, so the witness is given a moment, and llmtop's
 * second signal is the same one. */
static bool was_for_everybody(struct witness *witness, const siginfo_t *signal)
{
    if (!witness_take(witness, signal->si_signo, signal->si_code == SI_KERNEL ? 0 : WITNESS_PATIENCE))
        return false;
    if (take_pending(signal->si_signo))
        witness_take(witness, signal->si_signo, 0);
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

bool relay_wait(struct program *program, int64_t due)
{
    const int64_t now = clock_now(), span = due > now ? due - now : 0;
    const struct timespec timeout = {.tv_sec = span / SECOND, .tv_nsec = span % SECOND};
    const sigset_t awaited = awaited_signals();
    siginfo_t signal;
    const int number = sigtimedwait(&awaited, &signal, &timeout);
    for (size_t i = 0; i < COUNT_OF(relayed); i++) {
        if (relayed[i].number != number)
            continue;
        if (program->running && !program_had_it(program, &signal))
            kill(program->pid, number);
        return relayed[i].asks_to_end && !is_ignored(number);
    }
    return false;
}
