#include "console/table_view.h"

#include "base/mem.h"
#include "console/commands/actions.h"
#include "console/commands/commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool sheet_view_takes(const struct sheet_view *view, const struct sheet *sheet)
{
    return view->stem && sheet_has_stem(sheet, view->stem);
}

static bool explain_absence(const struct card *card, const struct watch *watch, struct error *error)
{
    struct error subjects = {0};
    const struct sheets *sheets = &watch_moment(watch)->sheets;
    const char *last = "";
    for (size_t i = 0; i < sheets->count; i++) {
        if (sheet_view_takes(card->view, sheets->items[i]) && strcmp(sheets->items[i]->subject, last) != 0) {
            last = sheets->items[i]->subject;
            list_append(&subjects, last);
        }
    }
    if (*subjects.text)
        return error_set(error, "there is no %s '%.100s'; choose from %s", card->view->stem, card->argument,
                         subjects.text);
    if (watch->in_past && watch->latest.sheets.count > 0)
        return error_set(error, "this was not kept for this moment; 'llmtop record' keeps it for every one");
    return error_set(error, "%s", card->view->absent);
}

static bool take_sheets(struct card *card, const struct watch *watch, struct error *error)
{
    const struct sheets *sheets = &watch_moment(watch)->sheets;
    for (size_t i = 0; i < sheets->count; i++)
        if (sheet_view_takes(card->view, sheets->items[i]) &&
            (!*card->argument || strcmp(sheets->items[i]->subject, card->argument) == 0))
            sheets_add_copy(&card->sheets, sheets->items[i]);
    return card->sheets.count > 0 || explain_absence(card, watch, error);
}

static void fill(struct card *card, const struct watch *watch)
{
    card->started = watch_moment(watch)->started;
    card->time = watch_moment(watch)->time;
    card->read_at = watch->read_at;
    sheets_reset(&card->sheets);
    struct error error = {"there is nothing to show"};
    bool made = card->view->make ? card->view->make(watch, card->argument, &card->sheets, &error)
                                 : take_sheets(card, watch, &error);
    if (sheets_failed(&card->sheets))
        made = error_set(&error, "out of memory");
    if (!made)
        sheets_reset(&card->sheets);
    if (card->sheets.count > 0)
        error.text[0] = '\0';
    card->problem = error;
}

struct card *card_open(const struct sheet_view *view, const char *name, const char *argument, const struct watch *watch)
{
    struct card *card = mem_new(sizeof *card);
    if (!card || asprintf(&card->command, "%s%s%s", name, *argument ? " " : "", argument) < 0) {
        mem_free(card);
        return NULL;
    }
    card->view = view;
    card->argument = card->command + strlen(card->command) - strlen(argument);
    fill(card, watch);
    return card;
}

void card_close(struct card *card)
{
    if (card) {
        sheets_free(&card->sheets);
        free(card->command);
        mem_free(card);
    }
}

void card_refresh(struct card *card, const struct watch *watch)
{
    const struct snapshot *moment = watch_moment(watch);
    const bool moved = moment->time != card->time || (watch->read_at != card->read_at && !watch_is_paused(watch));
    if (moment->started != card->started || (moved && !card->view->held))
        fill(card, watch);
}

bool card_is_answer(const struct card *card)
{
    return card && !command_argument("stat", card->command);
}

bool card_is(const struct card *card, const struct sheet_view *view, const char *argument)
{
    return card && card->view == view && strcmp(card->argument, argument) == 0;
}
