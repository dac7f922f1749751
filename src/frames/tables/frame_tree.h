/* One frame's scopes as a sheet, with a tree for each thread. One thread at a time. */
#ifndef FRAMES_TABLES_FRAME_TREE_H
#define FRAMES_TABLES_FRAME_TREE_H

#include "frames/hitch_cause.h"

/* `noun` begins its title. The cause of a hitch is marked, and its verdict leads. */
struct sheet *frame_tree_add(struct sheets *sheets, const char *name, const char *noun, const struct blame *blame);

#endif
