#include "cli/run/exec.h"

#include "base/mem.h"
#include "cli/message.h"
#include "cli/run/launch/environment.h"
#include "cli/run/launch/preload_check.h"
#include "cli/run/launch/program.h"
#include "cli/subcommand.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define USE_CSV "once it runs, use 'llmtop csv PID'"
#define USE_RECORD "once it runs, use 'llmtop record PID -o FILE'"
#define USE_CHECK "once it runs, give that option to 'llmtop check PID'"
#define USE_READER "once it runs, give that option to 'llmtop PID'"

/* An option that is not listed is refused too. */
static const struct {
    const char *option;
    const char *remedy; /* NULL if the option needs only the environment */
} options[] = {
    {"exec", NULL},
    {"headless", NULL},
    {"no-summary", NULL},
    {"tagsets", NULL},
    {"stacks", NULL},
    {"graphics", NULL},
    {"cpu", "once it runs, use 'llmtop PID --cpu'"},
    {"csv", USE_CSV},
    {"format", USE_CSV},
    {"interval", USE_RECORD},
    {"save", USE_RECORD},
    {"process", USE_RECORD},
    {"budget", USE_CHECK},
    {"budgets", USE_CHECK},
    {"baseline", USE_CHECK},
    {"tolerance", USE_CHECK},
    {"junit", USE_CHECK},
    {"no-growth", USE_CHECK},
    {"scan", "once it runs, use 'llmtop scan PID'"},
    {"alloc-fn", USE_READER},
    {"rules", USE_READER},
    {"symbols", USE_READER},
    {"events", USE_READER},
    {"summary", "once it runs, open 'llmtop PID@peak'"},
    {"tree", USE_READER},
    {"log", "have the shell or the service manager redirect the output"},
};

static const char *remedy_for(const char *option)
{
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (strcmp(options[i].option, option) == 0)
            return options[i].remedy;
    return "use --headless in place of --exec";
}

bool run_exec_check_usage(const struct arguments *arguments, struct error *error)
{
    for (size_t i = 0; i < arguments->given.count; i++) {
        const char *option = arguments->given.items[i]->name, *remedy = remedy_for(option);
        if (remedy)
            return error_set(error, "--%s needs llmtop to stay, but with --exec it becomes the program; %s", option,
                             remedy);
    }
    return true;
}

static void remove_guests(struct run_lock *lock)
{
    if (lock->guests_fd >= 0)
        guests_remove(&lock->guests);
    lock->guests_fd = -1;
}

/* This is a run that has ended and left a daemon. With no lock held, each process removes its own segment, and root's
 * folder for guests stays for workers that change their user. */
static bool prepare(struct run_lock *lock, const struct arguments *arguments, struct error *error)
{
    if (!run_lock_take(lock, error))
        return false;
    run_lock_release(lock, true);
    if (!guests_outlast_run())
        remove_guests(lock);
    return environment_prepare(lock, arguments, error);
}

/* A service must serve even if it cannot be tracked, so that is only told. */
int run_exec(const struct arguments *arguments, struct error *error)
{
    char *const *words = arguments->operands;
    struct run_lock lock = {.guests_fd = -1};
    struct sigaction inherited;
    struct error cause;
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, &inherited); /* a write may fail instead */
    if (!prepare(&lock, arguments, &cause) || preload_check_find(words[0], &cause) ||
        preload_check_find_switch(words, &cause))
        message("the program runs untracked: %s", cause.text);
    sigaction(SIGXFSZ, &inherited, NULL);
    execvp(words[0], words);
    const int status = program_explain_failure(words[0], errno, error);
    remove_guests(&lock);
    return status;
}
