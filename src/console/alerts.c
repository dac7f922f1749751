#include "console/alerts.h"

#include "console/commands/frames.h"
#include "console/screen/text_width.h"
#include "snapshot/format.h"

#include <string.h>

static void warn(struct alerts *alerts, const char *text)
{
    if (*text)
        alerts->warnings[alerts->warning_count++] = text;
}

static void gather_news(const struct console *console, struct alerts *alerts)
{
    const struct launch *launch = console->launch;
    const int32_t watched = console->session.latest.pid;
    if (!console->session.source && *launch->problem)
        error_set(&alerts->news[alerts->news_count++], "%s", launch->problem);
    if (!launch->running)
        error_set(&alerts->news[alerts->news_count++], "The program (PID %d) %s%s.", launch->pid,
                  strncmp(launch->outcome, "killed", strlen("killed")) == 0 ? "was " : "",
                  *launch->outcome ? launch->outcome : "has ended");
    if (console->ended_early && !launch->failed && console->log.size == 0)
        error_set(&alerts->news[alerts->news_count++],
                  "It has no input here; if it needs some, use 'llmtop run --headless'.");

    /* Someone who has already moved on from the first process knows the way. */
    const struct catalog_entry *relative = NULL;
    const int count = picker_relatives(&console->picker, watched, &relative);
    if (count == 0 || watched != launch->pid || console->screen == SCREEN_PICKER)
        return;
    struct error *news = &alerts->news[alerts->news_count++];
    if (count == 1)
        error_set(news, "The program started %.20s (PID %d), also tracked: p switches.", relative->program,
                  relative->pid);
    else
        error_set(news, "The program started %.20s and %d more, also tracked: p switches.", relative->program,
                  count - 1);
}

/* Under the groups the name is kept short and the rest may be left out, so that the rate fits a usual window. */
static void describe_leak(const struct console *console, const struct leak *leak, struct error *text)
{
    enum { SHORT_NAME = 28, WHOLE_NAME = 200, USUAL_ROOM = 78 };
    const bool in_full = console->scripted || console->screen == SCREEN_WARNINGS;
    struct code_row code_row;
    code_row_split(leak->name, &code_row);
    const char *name = *code_row.function ? code_row.function : *code_row.module ? code_row.module : code_row.tag;
    const size_t shown = text_fit(name, in_full ? WHOLE_NAME : SHORT_NAME);
    struct error fact, rest = {0};
    const char *place = leak->group != GROUP_PLATFORM ? "" : console->scripted ? "Platform: " : "Platform (key 3): ";
    error_set(&fact, "%s%.*s%s has grown %s%s a minute for %s", place, (int)shown, name,
              name[shown] ? console->glyphs->ellipsis : "", leak->estimate ? "~" : "",
              format_size_in_words(60 * leak->bytes_per_second).text, format_duration_in_words(leak->duration).text);

    if (!*place && leak->kind == ROW_TAG && !*code_row.function && session_could_record_stacks(&console->session))
        error_set(&rest, "; try 'stacks %s'", code_row.tag);
    else if (*code_row.module)
        error_set(&rest, ", under %s", code_row.tag);
    const bool fits = in_full || text_width(fact.text) + text_width(rest.text) <= USUAL_ROOM;
    error_set(text, "%s%s", fact.text, fits ? rest.text : "");
}

void alerts_gather(const struct console *console, struct alerts *alerts)
{
    alerts->warning_count = alerts->news_count = 0;
    if (console->launch) {
        if (console->session.source || console->screen == SCREEN_WARNINGS)
            warn(alerts, console->launch->problem);
        gather_news(console, alerts);
    }
    warn(alerts, console->csv.problem.text);
    warn(alerts, console->session.problem.text);
    if (console->screen == SCREEN_PICKER)
        warn(alerts, console->picker.problem.text);
    for (size_t i = 0; i < console->views.budget_state.warning_count; i++)
        warn(alerts, console->views.budget_state.warnings[i].text);
    describe_fresh_hitch(console, &alerts->hitch);
    warn(alerts, alerts->hitch.text);
    for (size_t i = 0; i < console->session.leaks.count; i++) {
        describe_leak(console, &console->session.leaks.found[i], &alerts->leaks[i]);
        warn(alerts, alerts->leaks[i].text);
    }
    for (size_t i = 0; i < console->session.latest.warning_count; i++)
        warn(alerts, console->session.latest.warnings[i]);
    if (console->session.latest.times_assumed)
        warn(alerts, TIMES_ASSUMED_NOTICE);
}
