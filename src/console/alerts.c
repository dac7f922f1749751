#include "console/alerts.h"

#include "console/commands/frames.h"
#include "console/screen/text_width.h"
#include "snapshot/format.h"

#include <string.h>

static void warn(struct bulletin *bulletin, const char *text)
{
    if (*text)
        bulletin->warnings[bulletin->warning_count++] = text;
}

static void gather_news(const struct console *console, struct bulletin *bulletin)
{
    const struct launch *launch = console->launch;
    const int32_t watched = console->watch.latest.pid;
    if (!console->watch.source && *launch->problem)
        error_set(&bulletin->news[bulletin->news_count++], "%s", launch->problem);
    if (!launch->running)
        error_set(&bulletin->news[bulletin->news_count++], "The program (PID %d) %s%s.", launch->pid,
                  strncmp(launch->outcome, "killed", strlen("killed")) == 0 ? "was " : "",
                  *launch->outcome ? launch->outcome : "has ended");
    if (console->ended_early && !launch->failed && console->log.size == 0)
        error_set(&bulletin->news[bulletin->news_count++],
                  "It has no input here; if it needs some, use 'llmtop run --headless'.");

    /* Someone who has already moved on from the first process knows the way. */
    const struct catalog_entry *relative = NULL;
    const int count = picker_relatives(&console->picker, watched, &relative);
    if (count == 0 || watched != launch->pid || console->screen == SCREEN_PICKER)
        return;
    struct error *news = &bulletin->news[bulletin->news_count++];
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
    struct origin origin;
    origin_split(leak->name, &origin);
    const char *name = *origin.function ? origin.function : *origin.module ? origin.module : origin.tag;
    const size_t shown = measure_fit(name, in_full ? WHOLE_NAME : SHORT_NAME);
    struct error fact, rest = {0};
    const char *place = leak->group != GROUP_PLATFORM ? "" : console->scripted ? "Platform: " : "Platform (key 3): ";
    error_set(&fact, "%s%.*s%s has grown %s%s a minute for %s", place, (int)shown, name,
              name[shown] ? console->glyphs->ellipsis : "", leak->estimate ? "~" : "",
              format_size_in_words(60 * leak->bytes_per_second).text, format_duration_in_words(leak->duration).text);

    if (!*place && leak->kind == ROW_TAG && !*origin.function && watch_could_record_stacks(&console->watch))
        error_set(&rest, "; try 'stacks %s'", origin.tag);
    else if (*origin.module)
        error_set(&rest, ", under %s", origin.tag);
    const bool fits = in_full || measure_text(fact.text) + measure_text(rest.text) <= USUAL_ROOM;
    error_set(text, "%s%s", fact.text, fits ? rest.text : "");
}

void bulletin_gather(const struct console *console, struct bulletin *bulletin)
{
    bulletin->warning_count = bulletin->news_count = 0;
    if (console->launch) {
        if (console->watch.source || console->screen == SCREEN_WARNINGS)
            warn(bulletin, console->launch->problem);
        gather_news(console, bulletin);
    }
    warn(bulletin, console->csv.problem.text);
    warn(bulletin, console->watch.problem.text);
    if (console->screen == SCREEN_PICKER)
        warn(bulletin, console->picker.problem.text);
    if (console->listing.out_of_memory)
        warn(bulletin, "the console is out of memory, so rows are missing; hide a group or lower stats.MaxPerGroup");
    for (size_t i = 0; i < console->listing.budgeting.warning_count; i++)
        warn(bulletin, console->listing.budgeting.warnings[i].text);
    describe_fresh_hitch(console, &bulletin->hitch);
    warn(bulletin, bulletin->hitch.text);
    for (size_t i = 0; i < console->watch.leaks.count; i++) {
        describe_leak(console, &console->watch.leaks.found[i], &bulletin->leaks[i]);
        warn(bulletin, bulletin->leaks[i].text);
    }
    for (size_t i = 0; i < console->watch.latest.warning_count; i++)
        warn(bulletin, console->watch.latest.warnings[i]);
    if (console->watch.latest.times_assumed)
        warn(bulletin, TIMES_ASSUMED_NOTICE);
}
