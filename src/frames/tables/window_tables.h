/* Sums a window of frames (frames/window.h) into the tables of a snapshot, through aggregate.h. unit_tables.c,
 * group_tables.c and command_tables.c each make one family. From there every output treats them as any other table.
 * doc/frames.md lists their names and columns. One thread at a time. */
#ifndef FRAMES_TABLES_WINDOW_TABLES_H
#define FRAMES_TABLES_WINDOW_TABLES_H

#include "frames/window.h"

/* "unit", "unit_threads", and "unit_running" while the program hangs or once it has died */
void unit_tables_add(struct tables *tables, const struct timing *timing, const struct frame_window *window);

/* "group", "group_counters" and "tree", each with a stat group as its subject */
void group_tables_add(struct tables *tables, const struct timing *timing, const struct frame_window *window);

/* "commands", with the subjects "command", "phase" and "origin" */
void command_tables_add(struct tables *tables, const struct timing *timing, const struct frame_window *window);

/* All three families, or none if there is nothing to show. */
static inline void window_tables_add(struct tables *tables, const struct timing *timing,
                                     const struct frame_window *window)
{
    if (window_size(window) > 0)
        unit_tables_add(tables, timing, window);
    if (window_size(window) > 0 || window->present) {
        group_tables_add(tables, timing, window);
        command_tables_add(tables, timing, window);
    }
}

/* Every thread's tree of the scopes of all groups, as a table with that head and the columns of "tree". */
struct table *scope_tree_add(struct tables *tables, const struct table *head, const struct timing *timing,
                             const struct frame_window *window, bool by_maximum);

#endif
