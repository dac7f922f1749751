/* What the command table's rows for frames and hitches run, make and complete. One thread at a time. */
#ifndef CONSOLE_COMMANDS_FRAMES_H
#define CONSOLE_COMMANDS_FRAMES_H

#include "console/commands/actions.h"
#include "console/table_view.h"

action act_group_enable, act_group_disable, act_hitch_threshold;
table_maker make_hitches, make_hitch_dumps, make_frame_dump, make_average_dump, make_maximum_dump, make_group_list;
argument_lister complete_stat_groups, complete_hitches;

/* A warning of a hitch in the last few seconds, or "". */
struct text describe_fresh_hitch(const struct console *console);

#endif
