/* Going from a tree to one of its processes, and back. The tree is read meanwhile, so that its trends have no gap. One
 * thread at a time. */
#ifndef CONSOLE_TREE_MEMBER_VIEW_H
#define CONSOLE_TREE_MEMBER_VIEW_H

#include "console/state.h"

/* Whether the console shows a tree, or has come from one. */
bool console_has_tree(const struct console *console);

/* Shows a process of that tree. Takes over the source, also on failure. */
bool console_enter_member(struct console *console, struct source *member, struct error *error);

/* Returns to the tree's list of processes. False if the console has not come from one. */
bool console_leave_member(struct console *console);

#endif
