/* A process and all its descendants as one source. Its resident rows are of PSS, rows of one name are merged, and
 * inherited blocks count once. Its snapshots are like any other, with one table of code behind them, and so can be
 * recorded as one process's are. They list the members in a table (snapshot/process_table.h).
 *
 * The members must be read while they live: no process's own recording tells which of its pages were shared. So the
 * tree's past begins when it is opened. One thread at a time. */
#ifndef SOURCE_TREE_TREE_SOURCE_H
#define SOURCE_TREE_TREE_SOURCE_H

#include "source/source.h"

struct descendants;

/* A process that has ended has no descendants left, and is opened by itself. */
struct source *tree_source_open(int32_t pid, struct error *error);

/* For a run, whose orphans stay members. The tree goes by the PID and the name of `program`. */
struct source *tree_source_of_run(const struct descendants *descendants, int32_t program);

#endif
