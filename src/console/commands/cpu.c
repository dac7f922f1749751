#include "console/commands/cpu.h"

#include "console/state.h"
#include "cpu/cpu_tables.h"
#include "source/source_cpu.h"

bool act_cpu(struct console *console, const char *argument, struct error *error)
{
    struct source *source = console->session.source;
    const bool on = is_word(argument, "on");
    if (*argument && !on && !is_word(argument, "off"))
        return error_set(error, "cpu takes on or off, not '%.100s'; 'stat cpu' shows the samples", argument);
    if (*argument && !source_sample_cpu(source, on, error))
        return false;
    if (*argument)
        console_read_now(console);
    if (!*argument || !console->scripted)
        console_say(console, source_samples_cpu(source) ? "sampling is on; see 'stat cpu'" : "sampling is off");
    return true;
}

bool make_cpu(const struct session *session, const char *argument, struct tables *tables, struct error *error)
{
    const bool is_tree = is_word(argument, "tree");
    if (*argument && !is_tree && !is_word(argument, "flat"))
        return error_set(error, "'stat cpu' takes flat or tree, not '%.100s'", argument);
    const struct activity_log *log = source_activity(session->source, error);
    if (!log)
        return false;
    const bool is_latest = session_runs_to_latest(session);
    struct activity window = cpu_window(log, is_latest ? INT64_MAX : session_snapshot(session)->time,
                                        is_latest && !session_is_live(session));
    cpu_tables_add(tables, log, &window, is_tree ? CPU_VIEW_TREE : CPU_VIEW_FLAT);
    activity_free(&window);
    return true;
}
