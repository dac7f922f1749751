/* The tables of a window of frames, which go into each snapshot. doc/frames.md lists their names and columns. One
 * thread at a time. */
#ifndef FRAMES_TABLES_WINDOW_TABLES_H
#define FRAMES_TABLES_WINDOW_TABLES_H

#include "frames/window.h"

/* All of the three below, or none if there is nothing to show. */
void window_tables_add(struct tables *tables, const struct timing *timing, const struct frame_window *window);

/* "unit", "unit_threads", and "unit_running" while the program stands still */
void unit_tables_add(struct tables *tables, const struct timing *timing, const struct frame_window *window);

/* "group", "group_counters" and "tree", each with a stat group as its subject */
void group_tables_add(struct tables *tables, const struct timing *timing, const struct frame_window *window);

/* "commands", with the subjects "command", "phase" and "origin" */
void command_tables_add(struct tables *tables, const struct timing *timing, const struct frame_window *window);

/* Every thread's tree of the scopes of all groups, as a table with that head and the columns of "tree". */
struct table *scope_tree_add(struct tables *tables, const struct table *head, const struct timing *timing,
                             const struct frame_window *window, bool by_maximum);

#endif
