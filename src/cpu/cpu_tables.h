/* The tables of `stat cpu`: each thread's time, and its functions, per frame or else per second. One thread at a time.
 */
#ifndef CPU_CPU_TABLES_H
#define CPU_CPU_TABLES_H

#include "frames/activity/activity.h"

enum cpu_view {
    CPU_VIEW_FLAT,
    CPU_VIEW_TREE,
    CPU_VIEW_BRIEF, /* flat, with only the largest functions, for a snapshot */
};

/* The last few seconds up to that time; or with `is_whole` all up to it. */
struct activity cpu_window(const struct activity_log *log, int64_t until, bool is_whole);

/* "cpu" has the threads, and "cpu_functions" or "cpu_tree" what they ran and were blocked in. */
void cpu_tables_add(struct tables *tables, const struct activity_log *log, const struct activity *activity,
                    enum cpu_view view);

#endif
