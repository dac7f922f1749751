/* Views of sheets. To add one, add a row to the table in commands.c that has a `view` in place of `run`:
 *
 *     {.name = "stat unit", .help = "...", .view = {.stem = "unit", .absent = "it has timed no frame; ..."}},
 *     {.name = "why", .arguments = "ASSET", .offer = offer_assets, .help = "...", .view = {.make = make_why}},
 *
 * Help, completion, stacking, scrolling, folding, sorting and llmtop exec then follow. A view whose command begins with
 * "stat" is shown or hidden in turn. Any other is an answer, which Esc closes. A command with a `run` of its own can
 * have a view too, and show it with console_show_view. `stat NAME` finds the program's stat groups as
 * the subjects of the sheets with the stem "group". One thread at a time. */
#ifndef CONSOLE_TABLE_VIEW_H
#define CONSOLE_TABLE_VIEW_H

#include "session/session.h"

/* Adds the view's sheets, for watch_moment(watch), or says why it cannot. It need not check for lack of memory. */
typedef bool sheet_maker(const struct watch *watch, const char *argument, struct sheets *sheets, struct error *error);

struct sheet_view {
    /* Either the moment's own sheets that are named STEM or STEM_..., and with an argument those of that subject. */
    const char *stem;
    const char *absent; /* why a moment may have none, and the remedy */

    /* Or sheets that are made on demand, and again for each new moment. */
    sheet_maker *make;
    bool held; /* but for this: what was made first stays, as for the dump of one frame */

    const char *opens; /* the command that Enter runs on a row, with its `link` as the argument */
    bool opens_alone;  /* in place of all that is shown, which Esc brings back */
};

/* Whether the view takes that sheet from a moment, given no argument. */
bool sheet_view_takes(const struct sheet_view *view, const struct sheet *sheet);

/* A view that the user has asked for, with its sheets. */
struct card {
    const struct sheet_view *view;
    char *command;        /* the whole line */
    const char *argument; /* its end */
    struct sheets sheets;
    struct error problem;           /* why it has none; or "" */
    int64_t started, time, read_at; /* of the moment that they are from */
};

/* NULL when out of memory. It is filled at once. */
struct card *card_open(const struct sheet_view *view, const char *name, const char *argument,
                       const struct watch *watch);
void card_close(struct card *card);

/* Fills it anew if the watch shows another moment by now. */
void card_refresh(struct card *card, const struct watch *watch);

/* Whether its command is a question, and no `stat`. */
bool card_is_answer(const struct card *card);

/* Whether it is that view, with that argument. */
bool card_is(const struct card *card, const struct sheet_view *view, const char *argument);

#endif
