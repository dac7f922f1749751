/* Loading the tracker into the process that is shown, and ending its tracking. */
#include "source/attach.h"

#include "console/commands/actions.h"
#include "console/commands/commands.h"
#include "console/commands/scan.h"
#include "console/state.h"
#include "source/source_scan.h"

static bool check_process(struct console *console, const char *command, struct error *error)
{
    const struct session *session = &console->session;
    if (!session->source || !session_is_live(session))
        return error_set(error, "'%s' needs a running process; choose one with 'attach PID'", command);
    if (source_scan_job(session->source))
        return error_set(error, "a scan is under way; wait for it, or give 'scan cancel'");
    console_finish_seek(console);
    return true;
}

static bool reopen(struct console *console, struct error *error)
{
    struct source *source = source_open_with_scan(console->session.latest.pid, console->session.source, error);
    return source && console_attach(console, source, error);
}

bool act_attach_or_load(struct console *console, const char *argument, struct error *error)
{
    if (*argument)
        return act_attach(console, argument, error);
    if (!check_process(console, "attach", error))
        return false;
    const int32_t pid = console->session.latest.pid;
    if (snapshot_is_tracked(&console->session.latest))
        return error_set(error, "process %d is tracked already; 'attach PID' watches another", pid);
    if (!attach_process(pid, error) || !reopen(console, error) ||
        !command_run_line(console, console->scripted ? "stat none" : "stat only llm", error))
        return false;
    console_say(console, "The tracker is attached, until 'detach'. Older blocks are in (earlier).");
    return true;
}

bool act_detach(struct console *console, const char *argument, struct error *error)
{
    (void)argument;
    if (!check_process(console, "detach", error) || !detach_process(console->session.latest.pid, error) ||
        !reopen(console, error))
        return false;
    console_say(console, "The tracking has ended, and the process runs on.");
    return true;
}
