#include "console/bulletin.h"

static void warn(struct bulletin *bulletin, const char *text)
{
    if (*text)
        bulletin->warnings[bulletin->warning_count++] = text;
}

static void gather_news(const struct console *console, struct bulletin *bulletin)
{
    const struct launch *launch = console->launch;
    const int32_t watched = console->watch.latest.pid;
    if (!launch->running)
        error_set(&bulletin->news[bulletin->news_count++], "The program (PID %d) %s.", launch->pid,
                  *launch->outcome ? launch->outcome : "has ended");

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

void bulletin_gather(const struct console *console, struct bulletin *bulletin)
{
    bulletin->warning_count = bulletin->news_count = 0;
    if (console->launch) {
        warn(bulletin, console->launch->problem);
        gather_news(console, bulletin);
    }
    warn(bulletin, console->csv.problem.text);
    warn(bulletin, console->watch.problem.text);
    if (console->screen == SCREEN_PICKER)
        warn(bulletin, console->picker.problem.text);
    if (console->listing.out_of_memory)
        warn(bulletin, "the console is out of memory, so rows are missing; hide a group or lower stats.MaxPerGroup");
    for (size_t i = 0; i < console->watch.latest.warning_count; i++)
        warn(bulletin, console->watch.latest.warnings[i]);
}
