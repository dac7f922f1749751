/* The tables in which a tree's snapshot lists its members, and those that keep growing. Any thread. */
#ifndef SNAPSHOT_PROCESS_TABLE_H
#define SNAPSHOT_PROCESS_TABLE_H

#include "snapshot/snapshot.h"

/* A row's name is a small number that passes to a later process, so that workers that come and go make no new names in
 * the files. Its label is the process's title, and its link the PID. */
#define PROCESS_TABLE "processes"

/* A row's label is what grows: a function, or else a row of Default. */
#define GROWTH_TABLE "processes_growth"

/* NULL for a snapshot of one process. */
static inline const struct table *snapshot_processes(const struct snapshot *snapshot)
{
    return tables_find(&snapshot->tables, PROCESS_TABLE, "");
}

static inline bool snapshot_is_tree(const struct snapshot *snapshot)
{
    return snapshot_processes(snapshot) != NULL;
}

/* The tables may come from a file, so these take a column by its name. They give "", UNAVAILABLE and 0 for what a row
 * lacks. */
const char *process_row_text(const struct table_row *row, const char *column);
int64_t process_row_number(const struct table_row *row, const char *column);
int32_t process_row_pid(const struct table_row *row, const char *column);

#endif
