#include "console/alerts.h"

#include "base/mem.h"
#include "console/commands/commands.h"
#include "console/commands/frames.h"
#include "console/screen/text_width.h"
#include "console/tree_member_view.h"
#include "frames/timing.h"
#include "recording/read/recording_source.h"
#include "snapshot/cgroup_rows.h"
#include "snapshot/format.h"
#include "snapshot/process_table.h"

#include <inttypes.h>
#include <string.h>

static void warn(struct alerts *alerts, const char *text)
{
    if (*text)
        alerts->warnings[alerts->warning_count++] = text;
}

static void warn_once(struct alerts *alerts, const char *text)
{
    for (int i = 0; i < alerts->warning_count; i++)
        if (strcmp(alerts->warnings[i], text) == 0)
            return;
    warn(alerts, text);
}

static void add_news(struct alerts *alerts, struct text text)
{
    alerts->news[alerts->news_count++] = text;
}

static void gather_news(const struct console *console, struct alerts *alerts)
{
    const struct launch *launch = console->launch;
    const int32_t watched = console->session.latest.pid;
    if (!console->session.source && *launch->problem)
        add_news(alerts, text_format("%s", launch->problem));
    if (!launch->running)
        add_news(alerts, text_format("The program (PID %d) %s%s.", launch->pid,
                                     strncmp(launch->outcome, "killed", strlen("killed")) == 0 ? "was " : "",
                                     *launch->outcome ? launch->outcome : "has ended"));
    if (console->ended_early && !launch->failed && console->log.size == 0)
        add_news(alerts, text_format("It has no input here; if it needs some, use 'llmtop run --headless'."));

    /* A user who has already left the first process knows how to switch. */
    const struct catalog_entry *relative = NULL;
    const int count = picker_relatives(&console->picker, watched, &relative);
    if (count == 0 || watched != launch->pid || console->screen == SCREEN_PICKER || console_has_tree(console))
        return;
    const struct text detail =
        count == 1 ? text_format("(PID %d)", relative->pid) : text_format("and %d more", count - 1);
    add_news(alerts,
             text_format("The program started %.20s %s, also tracked: p switches.", relative->program, detail.text));
}

static void tell_of_members(const struct console *console, struct alerts *alerts)
{
    const struct member_choice *choice = console->session.source ? recording_choice(console->session.source) : NULL;
    const struct text text = choice ? member_choice_describe(choice) : (struct text){0};
    if (*text.text && !console->scripted && !console->launch)
        add_news(alerts, text_format("Of %s; the command 'process' has the rest.", text.text));
}

/* Returns whether there is a tree to tell of. */
static bool tell_of_tree(const struct console *console, struct alerts *alerts)
{
    const struct table *members = snapshot_processes(session_snapshot(&console->session));
    if (console->scripted || console->screen != SCREEN_GROUPS)
        return console_has_tree(console);
    if (console->tree.source)
        add_news(alerts, text_format("This is one process of the tree, with its shared pages in full: Esc returns."));
    else if (members && !view_stack_open_view(&console->views, &command_find("stat llmprocesses")->view, ""))
        add_news(alerts, text_format("This is the sum of %zu process%s, with shared pages counted once: 0 lists them.",
                                     members->row_count, members->row_count == 1 ? "" : "es"));
    return console_has_tree(console);
}

/* Drivers are loaded only on use, unlike libGL, which many programs link and never call. */
static bool has_graphics_driver(const struct snapshot *snapshot)
{
    static const char *const drivers[] = {"libGLX_", "libEGL_", "_dri.so", "libgallium", "libvulkan", "glcore.so"};
    const struct group *libraries = &snapshot->groups[snapshot_is_tracked(snapshot) ? GROUP_MODULES : GROUP_PLATFORM];
    for (size_t row = 0; row < libraries->count; row++)
        for (size_t i = 0; i < COUNT_OF(drivers); i++)
            if (strstr(libraries->rows[row].name, drivers[i]))
                return true;
    return false;
}

static void suggest_graphics(const struct console *console, struct alerts *alerts)
{
    const struct session *session = &console->session;
    if (console->scripted || !session->source || !session_is_live(session) || console_has_tree(console) ||
        alerts->news_count == MAX_NEWS)
        return;
    if (!timing_find_group(source_timing(session->source), "RHI") && has_graphics_driver(&session->latest))
        add_news(alerts, text_format("It uses OpenGL or Vulkan: 'llmtop run --graphics' adds frames and GPU memory."));
}

/* Under the groups the name is kept short and the rest may be left out, so that the rate fits a usual window. */
static struct text describe_leak(const struct console *console, const struct leak *leak)
{
    enum { SHORT_NAME = 28, WHOLE_NAME = 200, USUAL_ROOM = 78 };
    const bool in_full = console->scripted || console->screen == SCREEN_WARNINGS;
    struct code_row code_row;
    code_row_split(leak->name, &code_row);
    const char *name = code_row_label(&code_row);
    const size_t shown = text_fit(name, in_full ? WHOLE_NAME : SHORT_NAME);
    const char *place = leak->group != GROUP_PLATFORM ? "" : console->scripted ? "Platform: " : "Platform (key 3): ";
    struct text member = {0};
    if (leak->pid != 0)
        member = in_full ? text_format(" in %s", leak_place(leak).text) : text_format(" in process %d", leak->pid);
    struct text fact = text_format("%s%.*s%s%s has grown %s%s a minute for %s", place, (int)shown, name,
                                   name[shown] ? console->glyphs->ellipsis : "", member.text, leak->estimate ? "~" : "",
                                   format_size_in_words(60 * leak->bytes_per_second).text,
                                   format_duration_in_words(leak->duration).text);

    struct text rest = {0};
    if (leak->others > 0 && !in_full)
        rest = text_format(", and in %" PRId64 " more", leak->others);
    else if (!*place && leak->kind == ROW_TAG && !*code_row.function && session_could_record_stacks(&console->session))
        rest = text_format("; try 'stacks %s'", code_row.tag);
    else if (*code_row.module)
        rest = text_format(", under %s", code_row.tag);
    if (in_full || text_width(fact.text) + text_width(rest.text) <= USUAL_ROOM)
        text_append(&fact, "%s", rest.text);
    return fact;
}

static struct text describe_cgroup(const struct console *console)
{
    const struct snapshot *latest = &console->session.latest;
    if (!cgroup_rows_matter(latest))
        return (struct text){0};
    return text_format("%s; see Platform%s", cgroup_rows_describe(latest).text, console->scripted ? "" : " (key 3)");
}

void alerts_gather(const struct console *console, struct alerts *alerts)
{
    alerts->warning_count = alerts->news_count = 0;
    if (console->launch) {
        if (console->session.source || console->screen == SCREEN_WARNINGS)
            warn(alerts, console->launch->problem);
        gather_news(console, alerts);
    }
    if (!tell_of_tree(console, alerts))
        tell_of_members(console, alerts);
    suggest_graphics(console, alerts);
    warn(alerts, console->csv.problem.text);
    warn(alerts, console->session.problem.text);
    if (console->screen == SCREEN_PICKER)
        warn(alerts, console->picker.problem.text);
    for (size_t i = 0; i < console->views.budget_state.warning_count; i++)
        warn(alerts, console->views.budget_state.warnings[i].text);
    alerts->hitch = describe_fresh_hitch(console);
    warn(alerts, alerts->hitch.text);
    alerts->cgroup = describe_cgroup(console);
    warn(alerts, alerts->cgroup.text);
    for (size_t i = 0; i < console->session.leaks.count; i++) {
        alerts->leaks[i] = describe_leak(console, &console->session.leaks.found[i]);
        warn(alerts, alerts->leaks[i].text);
    }
    for (size_t i = 0; i < console->session.latest.warning_count; i++)
        warn(alerts, console->session.latest.warnings[i]);
    for (size_t i = 0; session_shows_peak(&console->session) && i < console->session.frozen.warning_count; i++)
        warn_once(alerts, console->session.frozen.warnings[i]);
    if (console->session.latest.times_assumed)
        warn(alerts, TIMES_ASSUMED_NOTICE);
}
