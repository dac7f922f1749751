/* One frame's scopes as a table, with a tree for each thread. One thread at a time. */
#ifndef FRAMES_TABLES_FRAME_TREE_H
#define FRAMES_TABLES_FRAME_TREE_H

#include "frames/hitch_cause.h"

/* `noun` begins its title. The cause of a hitch is marked, and its verdict is the caption. */
struct table *frame_tree_add(struct tables *tables, const char *name, const char *noun,
                             const struct hitch_cause *cause);

#endif
