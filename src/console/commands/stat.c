/* The commands that show and hide groups and views. */
#include "console/commands/actions.h"
#include "console/commands/commands.h"
#include "console/panels.h"
#include "console/state.h"
#include "source/source_demands.h"

#include <string.h>

enum change { SHOW, HIDE, TOGGLE, ALONE };

static const struct command *stat_command(void)
{
    return command_find("stat");
}

/* The subject of one of the view's sheets, in any letter case unless one matches exactly; or NULL. */
static const char *find_subject(const struct console *console, const struct sheet_view *view, const char *name)
{
    const struct sheets *sheets = &watch_moment(&console->watch)->sheets;
    const char *found = NULL;
    for (size_t i = 0; i < sheets->count; i++) {
        const char *subject = sheets->items[i]->subject;
        if (sheet_view_takes(view, sheets->items[i]) && is_word(name, subject) &&
            (!found || strcmp(subject, name) == 0))
            found = subject;
    }
    /* A card that is shown must be able to go after its subject has. */
    for (const struct shown *shown = console->listing.shown;
         !found && shown < console->listing.shown + console->listing.shown_count; shown++)
        if (shown->card && shown->card->view == view && is_word(name, shown->card->argument))
            found = shown->card->argument;
    return found;
}

void offer_subjects_of(struct console *console, const struct sheet_view *view, struct offers *offers)
{
    const struct sheets *sheets = &watch_moment(&console->watch)->sheets;
    for (size_t i = 0; i < sheets->count; i++)
        if (sheet_view_takes(view, sheets->items[i]) && *sheets->items[i]->subject)
            offer(offers, "%s", sheets->items[i]->subject);
}

/* NAME, if the command is `stat NAME` and has a view; else NULL. */
static const char *view_name_of(const struct command *command)
{
    const char *name = command_argument("stat", command->name);
    return name && *name && command_has_view(command) ? name : NULL;
}

void offer_groups(struct console *console, struct offers *offers)
{
    for (size_t i = 0; i < GROUP_COUNT; i++)
        offer(offers, "%s", panels[i].name);
    for (const struct command *command = commands; command->name; command++)
        if (view_name_of(command))
            offer(offers, "%s", view_name_of(command));
    offer_subjects_of(console, &stat_command()->view, offers);
}

static bool first_of_its_subject(const struct sheet_view *view, const struct sheets *sheets, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (sheet_view_takes(view, sheets->items[i]) &&
            strcmp(sheets->items[i]->subject, sheets->items[index]->subject) == 0)
            return false;
    return sheet_view_takes(view, sheets->items[index]);
}

static bool unknown_group(struct console *console, const char *name, struct error *error)
{
    const struct sheets *sheets = &watch_moment(&console->watch)->sheets;
    char line[PHRASE_SIZE], nearest[PHRASE_SIZE];
    struct error names = {0};
    for (size_t i = 0; i < sheets->count; i++)
        if (first_of_its_subject(&stat_command()->view, sheets, i))
            list_append(&names, sheets->items[i]->subject);
    for (size_t i = 0; i < GROUP_COUNT; i++)
        list_append(&names, panels[i].name);
    snprintf(line, sizeof line, "stat %s", name);
    if (complete_nearest(console, line, nearest) && strncmp(nearest, "stat ", strlen("stat ")) == 0)
        return error_set(error, "unknown group '%.100s'; did you mean '%s'? The groups are %s", name, nearest,
                         names.text);
    return error_set(error, "unknown group '%.100s'; the groups are %s", name, names.text);
}

bool check_group_name(struct console *console, const char *name, struct error *error)
{
    return panel_named(name) || find_subject(console, &stat_command()->view, name) ||
           unknown_group(console, name, error);
}

static void show_groups(struct console *console, enum change change)
{
    listing_leave_calls(&console->listing);
    console->screen = SCREEN_GROUPS;
    if (change == ALONE)
        listing_hide_all(&console->listing);
}

static bool change_group(struct console *console, enum group_id group, enum change change)
{
    const bool shown = change == TOGGLE ? !listing_shows(&console->listing, group) : change != HIDE;
    show_groups(console, change);
    listing_show(&console->listing, group, shown);
    console_rebuild(console);
    if (shown)
        listing_reveal(&console->listing, group);
    return true;
}

/* What a running program lacks may yet come, so on a screen its card says why and waits. */
static bool may_wait(const struct console *console, const struct card *card)
{
    return !console->scripted && watch_is_live(&console->watch) && card->view->stem && !*card->argument;
}

static bool change_view(struct console *console, const struct command *command, const char *argument,
                        enum change change, struct error *error)
{
    struct listing *listing = &console->listing;
    const char *subject = command->view.stem ? find_subject(console, &command->view, argument) : NULL;
    argument = subject ? subject : argument;
    const struct card *shown = listing_card(listing, &command->view, argument);
    if (change == HIDE || (change == TOGGLE && shown && !command->view.held)) {
        show_groups(console, change);
        listing_close_card(listing, shown);
        return true;
    }

    struct card *card = card_open(&command->view, command->name, argument, &console->watch);
    if (!card)
        return error_set(error, "out of memory");
    if (*card->problem.text && !may_wait(console, card))
        *error = card->problem;
    else if (listing_is_full(listing) && !shown && change != ALONE)
        error_set(error, "no more than %d views can be shown; hide some, as with 'stat none'", MAX_CARDS);
    else {
        if (card_is_answer(card))
            listing_note_question(listing);
        if (!shown && !console->scripted && card_is_answer(card))
            shown = listing_answer(listing);
        listing_close_card(listing, shown);
        show_groups(console, change);
        listing_add(listing, card);
        console_rebuild(console);
        listing_reveal_card(listing, card);
        return true;
    }
    card_close(card);
    return false;
}

bool console_show_view(struct console *console, const char *name, const char *argument, struct error *error)
{
    return change_view(console, command_find(name), argument, SHOW, error);
}

bool act_view(struct console *console, const struct command *command, const char *argument, struct error *error)
{
    return change_view(console, command, argument, view_name_of(command) ? TOGGLE : SHOW, error);
}

/* A name stands for a built-in group, then for a view, then for the program's stat group; or for that one first. */
static bool change_named(struct console *console, const char *name, bool programs_first, enum change change,
                         struct error *error)
{
    const bool is_programs = find_subject(console, &stat_command()->view, name) != NULL;
    if (!(is_programs && programs_first)) {
        if (panel_named(name) && change != HIDE && !source_has_memory(console->watch.source, error))
            return false;
        if (panel_named(name))
            return change_group(console, panel_named(name)->group, change);
        for (const struct command *command = commands; command->name; command++) {
            const char *argument = view_name_of(command) ? command_argument(view_name_of(command), name) : NULL;
            if (argument && (!*argument || command->arguments))
                return change_view(console, command, argument, change, error);
        }
    }
    return is_programs ? change_view(console, stat_command(), name, change, error)
                       : unknown_group(console, name, error);
}

bool act_stat(struct console *console, const char *argument, struct error *error)
{
    return change_named(console, argument, false, TOGGLE, error);
}

bool act_stat_only(struct console *console, const char *argument, struct error *error)
{
    return change_named(console, argument, false, ALONE, error);
}

bool act_stat_show(struct console *console, const char *argument, struct error *error)
{
    return change_named(console, argument, true, SHOW, error);
}

bool act_stat_hide(struct console *console, const char *argument, struct error *error)
{
    return change_named(console, argument, true, HIDE, error);
}

bool act_stat_none(struct console *console, const char *argument, struct error *error)
{
    (void)argument, (void)error;
    show_groups(console, ALONE);
    return true;
}
