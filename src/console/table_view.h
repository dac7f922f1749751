/* Views of tables. To add one, add a row to the table in commands.c that has a `view` in place of `run`:
 *
 *     {.name = "stat unit", .help = "...", .view = {.stem = "unit", .absent = "it has timed no frame; ..."}},
 *     {.name = "why", .arguments = "ASSET", .complete = complete_assets, .view = {.make = make_why}},
 *
 * Help, completion, stacking, scrolling, folding, sorting and llmtop exec then follow. A view whose command begins with
 * "stat" is shown or hidden in turn. Any other is an answer, which Esc closes. A command with a `run` of its own can
 * have a view too, and show it with console_show_view. `stat NAME` finds the program's stat groups as
 * the subjects of the tables with the stem "group". One thread at a time. */
#ifndef CONSOLE_TABLE_VIEW_H
#define CONSOLE_TABLE_VIEW_H

#include "session/session.h"

/* Adds the view's tables, for session_run_snapshot(session), or says why it cannot. */
typedef bool table_maker(const struct session *session, const char *argument, struct tables *tables,
                         struct error *error);

struct table_view {
    /* Either the snapshot's own tables that are named STEM or STEM_..., and with an argument only that subject. */
    const char *stem;
    const char *absent; /* why a snapshot may have none, and the remedy */

    /* Or tables that are made on demand, and again for each new snapshot. */
    table_maker *make;
    bool single; /* on a screen it takes its own place, whatever argument it had there */
    bool held;   /* the tables that were made first stay, as for the dump of one frame */

    size_t rows_above_others; /* the most top rows while something is shown below it; 0 for the usual limit */

    const char *opens; /* the command that Enter runs on a row, with its `link` as the argument; "" if that is all */
    bool opens_alone;  /* in place of all that is shown, which Esc brings back */
};

/* Whether the view takes that table from a snapshot, given no argument. */
bool table_view_takes(const struct table_view *view, const struct table *table);

/* A view that the user has asked for, with its tables. */
struct open_view {
    const struct table_view *view;
    char *command;        /* the whole line */
    const char *argument; /* the end of the command */
    struct tables tables;
    struct error problem;           /* why it has none; or "" */
    int64_t started, time, read_at; /* of the snapshot that they are from */
};

/* It is filled at once. */
struct open_view *open_view_open(const struct table_view *view, const char *name, const char *argument,
                                 const struct session *session);
void open_view_close(struct open_view *open_view);

/* Fills it anew if the session shows another snapshot by now. */
void open_view_refresh(struct open_view *open_view, const struct session *session);

/* Whether its command is a question, and no `stat`. */
bool open_view_is_answer(const struct open_view *open_view);

/* Whether it is that view, with that argument; NULL stands for any. */
bool open_view_is(const struct open_view *open_view, const struct table_view *view, const char *argument);

#endif
