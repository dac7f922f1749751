#include "console/notices.h"

static void warn(struct notices *notices, const char *text)
{
    if (*text)
        notices->warnings[notices->warning_count++] = text;
}

static void gather_news(const struct console *console, struct notices *notices)
{
    const struct launch *launch = console->launch;
    const int32_t watched = console->watch.latest.pid;
    if (!launch->running)
        error_set(&notices->news[notices->news_count++], "The program (PID %d) %s.", launch->pid,
                  *launch->outcome ? launch->outcome : "has ended");

    /* Someone who has already moved on from the first process knows the way. */
    const struct catalog_entry *relative = NULL;
    const int count = picker_relatives(&console->picker, watched, &relative);
    if (count == 0 || watched != launch->pid || console->screen == SCREEN_PICKER)
        return;
    struct error *news = &notices->news[notices->news_count++];
    if (count == 1)
        error_set(news, "It started %.24s (PID %d), also tracked: press p to switch.", relative->program,
                  relative->pid);
    else
        error_set(news, "It started %.24s and %d more, also tracked: press p to switch.", relative->program, count - 1);
}

void notices_gather(const struct console *console, struct notices *notices)
{
    notices->warning_count = notices->news_count = 0;
    if (console->launch) {
        warn(notices, console->launch->problem);
        gather_news(console, notices);
    }
    warn(notices, console->csv.problem.text);
    warn(notices, console->watch.problem.text);
    if (console->screen == SCREEN_PICKER)
        warn(notices, console->picker.problem.text);
    if (console->listing.out_of_memory)
        warn(notices, "the console is out of memory, so rows are missing; hide a group or lower stats.MaxPerGroup");
    for (size_t i = 0; i < console->watch.latest.warning_count; i++)
        warn(notices, console->watch.latest.warnings[i]);
}
