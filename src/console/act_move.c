/* The commands that move the cursor, and move between screens. */
#include "console/actions.h"
#include "console/commands.h"
#include "console/state.h"

#include <limits.h>

/* In the engine this many lines reach the end, so here they do however long the list is. */
enum { TO_THE_END = 999, FARTHEST = INT_MAX / 4 };

static struct scroll *current_scroll(struct console *console)
{
    if (console_shows_page(console))
        return &console->page.scroll;
    return console->screen == SCREEN_PICKER ? &console->picker.scroll : &console->listing.scroll;
}

static void move(struct console *console, int lines, bool with_window)
{
    struct scroll *scroll = current_scroll(console);
    if (console_shows_page(console)) {
        page_scroll(&console->page, lines);
        return;
    }
    if (with_window)
        scroll->top += lines;
    scroll->cursor += lines;
    if (console->screen == SCREEN_GROUPS)
        listing_select(&console->listing, scroll->cursor, lines);
    else
        scroll_settle(scroll);
}

bool act_scroll(struct console *console, const char *argument, struct error *error)
{
    const int page = clamp(current_scroll(console)->height - 1, 1, TO_THE_END - 1);
    int lines;
    if (is_word(argument, "restore"))
        lines = -TO_THE_END;
    else if (is_word(argument, "page") || is_word(argument, "-page"))
        lines = *argument == '-' ? -page : page;
    else if (!parse_number(argument, INT_MIN, INT_MAX, &lines))
        return error_set(error,
                         "'stat scroll' takes a number of lines such as 1, -1, 999 or -999, or 'page', '-page' or "
                         "'restore', not '%.100s'",
                         argument);
    move(console, lines >= TO_THE_END ? FARTHEST : lines <= -TO_THE_END ? -FARTHEST : lines, true);
    if (is_word(argument, "restore"))
        console->listing.anchor.chosen = false;
    return true;
}

bool act_cursor(struct console *console, const char *argument, struct error *error)
{
    int lines;
    if (!parse_number(argument, -FARTHEST, FARTHEST, &lines))
        return error_set(error, "'cursor' takes a number of lines such as 1 or -1, not '%.100s'", argument);
    move(console, lines, false);
    return true;
}

static const struct line *selected_line(const struct console *console)
{
    return console->screen == SCREEN_GROUPS ? listing_selected(&console->listing) : NULL;
}

static void select_parent(struct listing *listing)
{
    int at = listing->scroll.cursor;
    const int depth = listing->tree.lines[at].depth;
    while (depth > 0 && listing->tree.lines[at].depth >= depth)
        at--;
    listing_select(listing, at, -1);
}

static bool set_fold(struct console *console, const char *argument, bool closed, struct error *error)
{
    struct listing *listing = &console->listing;
    const struct line *line = selected_line(console);
    if (is_word(argument, "all")) {
        while (closed && line && listing_selected(listing)->depth > 0)
            select_parent(listing);
        folds_set_all(&listing->folds, closed);
    } else if (*argument) {
        return error_set(error, "'%s' takes 'all' or nothing, not '%.100s'", closed ? "fold" : "unfold", argument);
    } else if (line && closed && line->fold != FOLD_OPEN) {
        select_parent(listing);
    } else if (line && line->fold != FOLD_LEAF && !folds_set(&listing->folds, line->group, line->path, closed)) {
        return error_set(error, "out of memory");
    }
    console_rebuild(console);
    return true;
}

bool act_fold(struct console *console, const char *argument, struct error *error)
{
    return set_fold(console, argument, true, error);
}

bool act_unfold(struct console *console, const char *argument, struct error *error)
{
    return set_fold(console, argument, false, error);
}

bool act_open(struct console *console, const char *argument, struct error *error)
{
    if (console->screen == SCREEN_PICKER) {
        struct source *source = picker_open(&console->picker, error);
        return source && console_attach(console, source, error);
    }
    const struct line *line = selected_line(console);
    if (line && line->kind == LINE_MORE)
        console_say(console, "%s",
                    *console->listing.filter ? "Esc drops the filter, and ':stats.MaxPerGroup 0' shows every row"
                                             : "':stats.MaxPerGroup 0' shows every row");
    else if (line && line->kind == LINE_ROW && line->group == GROUP_SUMMARY)
        console_say(console, "the key 2 shows the tags in each summary group");
    return !line || line->fold == FOLD_LEAF || set_fold(console, argument, line->fold == FOLD_OPEN, error);
}

/* A screen's own key also closes it. */
static bool toggle_screen(struct console *console, enum screen screen)
{
    console_show(console, console->screen == screen ? SCREEN_GROUPS : screen);
    return true;
}

void offer_commands(struct console *console, struct offers *offers)
{
    (void)console;
    for (const struct command *command = commands; command->name; command++)
        offer(offers, "%s", command->name);
}

bool act_help(struct console *console, const char *argument, struct error *error)
{
    const struct command *command = commands;
    while (*argument && command->name && !command_concerns(command, argument))
        command++;
    if (!command->name)
        return command_unknown(console, argument, error);

    const bool again = console->screen == SCREEN_HELP && !*argument && !*console->help_topic;
    snprintf(console->help_topic, sizeof console->help_topic, "%s", argument);
    console_show(console, again ? SCREEN_GROUPS : SCREEN_HELP);
    return true;
}

bool act_warnings(struct console *console, const char *argument, struct error *error)
{
    (void)argument, (void)error;
    return toggle_screen(console, SCREEN_WARNINGS);
}

bool act_marks(struct console *console, const char *argument, struct error *error)
{
    (void)argument, (void)error;
    return toggle_screen(console, SCREEN_MARKS);
}

bool act_log(struct console *console, const char *argument, struct error *error)
{
    (void)argument;
    if (!console->log.path)
        return error_set(error, "there is no log: only 'llmtop run' collects a program's output");
    return toggle_screen(console, SCREEN_LOG);
}

bool act_processes(struct console *console, const char *argument, struct error *error)
{
    (void)argument, (void)error;
    return toggle_screen(console, SCREEN_PICKER);
}

bool act_prompt(struct console *console, const char *argument, struct error *error)
{
    (void)error;
    console->prompt.open = true;
    console_prompt_edit(console, ":", argument, PROMPT_SIZE);
    return true;
}

static bool can_go_back(const struct console *console)
{
    return console->screen != (console->watch.source ? SCREEN_GROUPS : SCREEN_PICKER);
}

bool act_back(struct console *console, const char *argument, struct error *error)
{
    (void)argument, (void)error;
    if (can_go_back(console))
        console_show(console, SCREEN_GROUPS);
    else
        console->listing.filter[0] = '\0';
    console_rebuild(console);
    return true;
}

bool act_close(struct console *console, const char *argument, struct error *error)
{
    return (can_go_back(console) ? act_back : act_quit)(console, argument, error);
}

bool act_quit(struct console *console, const char *argument, struct error *error)
{
    (void)argument, (void)error;
    console->asking_to_quit = console->launch && console->launch->running;
    console->has_quit = !console->asking_to_quit;
    return true;
}
