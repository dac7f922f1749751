/* What the rows of the command table run and offer. See struct command. */
#ifndef CONSOLE_COMMANDS_ACTIONS_H
#define CONSOLE_COMMANDS_ACTIONS_H

#include "base/text.h"
#include "console/commands/complete.h"
#include "console/table_view.h"

typedef bool action(struct console *console, const char *argument, struct error *error);
typedef void completer(struct console *console, struct offers *offers);

struct command;
struct table_view;

/* act_stat.c: which groups and views are shown */
action act_stat, act_stat_none, act_stat_only, act_stat_show, act_stat_hide;
completer offer_groups;

/* Fails unless `stat NAME` stands for a built-in group, or for one of the program's. */
bool check_group_name(struct console *console, const char *name, struct error *error);
bool act_view(struct console *console, const struct command *command, const char *argument, struct error *error);
void offer_subjects_of(struct console *console, const struct table_view *view, struct offers *offers);

/* act_groups.c: what they show */
action act_max_per_group, act_sort, act_filter, act_units;
completer offer_sort_orders, offer_units;

/* act_time.c: which moments they show and compare */
action act_mark, act_mark_chosen, act_step, act_trend, act_chart, act_pause;
completer offer_marks, offer_mark_names;

/* The newest of the program's marks with that name, in any letter case unless one matches exactly; or NULL. */
const struct mark *find_mark(const struct session *session, const char *name);
bool no_such_mark(const char *name, struct error *error); /* returns false */

/* act_replay.c: moving through a file */
action act_play, act_speed, act_seek, act_seek_mark;
completer offer_places;

/* act_budget.c: what they are held to */
action act_budget, act_budgets;

/* act_code.c: from a row to the code */
action act_stacks, act_calls, act_alloc_fn;
completer offer_folds, offer_stack_tags, offer_functions, offer_subjects;

/* The tag with that name in that group, in any letter case unless one matches exactly; or NULL. */
const struct row *find_tag(const struct snapshot *snapshot, enum group_id group, const char *name);

/* act_assets.c: why an asset is not on screen */
table_maker make_assets, make_why;
completer offer_assets;

/* act_move.c: the cursor and the screens */
action act_scroll, act_cursor, act_open, act_fold, act_unfold;
action act_help, act_warnings, act_marks, act_log, act_processes, act_prompt, act_back, act_close, act_quit;
completer offer_commands;

/* act_process.c: the process and its files */
action act_attach, act_tagset, act_csv_start, act_csv_stop, act_csv_toggle, act_write_interval, act_header_size;
completer offer_targets, offer_folders, offer_tagsets;

/* A whole number from `low` to `high`, and nothing else. */
bool parse_number(const char *text, int low, int high, int *number);

/* Whether the argument is this word, in any letter case. */
bool is_word(const char *argument, const char *word);

/* Appends to a list with commas in it. */
void list_add(struct text *list, const char *item);
void list_append(struct error *list, const char *item);

#endif
