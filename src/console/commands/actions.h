/* What the rows of the command table run and complete; see struct command. One thread at a time. */
#ifndef CONSOLE_COMMANDS_ACTIONS_H
#define CONSOLE_COMMANDS_ACTIONS_H

#include "base/text.h"
#include "console/commands/complete.h"
#include "console/table_view.h"

typedef bool action(struct console *console, const char *argument, struct error *error);
typedef void argument_lister(struct console *console, struct completer *completer);

struct command;

/* stat.c: which groups and views are shown */
action act_stat, act_stat_none, act_stat_only, act_stat_show, act_stat_hide;
argument_lister complete_groups;

/* Fails unless `stat NAME` stands for a built-in group, or for one of the program's. */
bool check_group_name(struct console *console, const char *name, struct error *error);
bool act_view(struct console *console, const struct command *command, const char *argument, struct error *error);
void complete_view_subjects(struct console *console, const struct table_view *view, struct completer *completer);

/* groups.c: what the groups show */
action act_max_per_group, act_sort, act_filter, act_units;
argument_lister complete_sort_orders, complete_filters, complete_units;

/* time.c: which moments are shown and compared */
action act_mark, act_mark_chosen, act_peak, act_step, act_trend, act_chart, act_pause;
argument_lister complete_marks, complete_mark_names;

/* The newest of the program's marks with that name, in any letter case unless one matches exactly; or NULL. */
const struct mark *find_mark(const struct session *session, const char *name);
bool no_such_mark(const char *name, struct error *error); /* returns false */

/* replay.c: going to a moment, and playing a file */
action act_play, act_speed, act_seek, act_seek_mark;
argument_lister complete_places;

/* budget.c: limits on peaks */
action act_budget, act_budgets;
argument_lister complete_budgets;

/* code.c: from a row to the code */
action act_stacks, act_calls, act_alloc_fn;
argument_lister complete_folds, complete_stack_tags, complete_functions, complete_subjects;

/* The tag with that name in that group, in any letter case unless one matches exactly; or NULL. */
const struct row *find_tag(const struct snapshot *snapshot, enum group_id group, const char *name);

/* The same for any row that is no code, such as ProgramSize. */
const struct row *find_row(const struct snapshot *snapshot, enum group_id group, const char *name);

/* Lists the tags of the moment that is shown. */
void complete_tags(const struct console *console, enum group_id group, struct completer *completer);

/* assets.c: why an asset is not on screen */
table_maker make_assets, make_why;
argument_lister complete_assets;

/* move.c: the cursor and its row */
action act_scroll, act_cursor, act_open, act_fold, act_unfold;

/* screens.c: help, the other screens, and quitting */
action act_help, act_warnings, act_marks, act_log, act_processes, act_prompt, act_back, act_close, act_quit;
argument_lister complete_commands;

/* process.c: the process and its files */
action act_attach, act_tagset, act_csv_start, act_csv_stop, act_csv_toggle, act_write_interval, act_header_size;
argument_lister complete_targets, complete_folders, complete_tagsets;

/* members.c: the processes of a tree or a recording */
action act_process;
argument_lister complete_processes;

/* A whole number from `low` to `high`, and nothing else. */
bool parse_number(const char *text, int low, int high, int *number);

/* Whether the argument is this word, in any letter case. */
bool is_word(const char *argument, const char *word);

/* Appends an item to a comma-separated list. */
void list_add(struct text *list, const char *item);

#endif
