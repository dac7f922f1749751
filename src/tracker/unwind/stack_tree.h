/* The distinct stacks, in a tree whose root is the start of a thread, so that stacks share their callers. Any thread
 * that is busy, with a published segment; only a stack that is new takes a lock. */
#ifndef TRACKER_UNWIND_STACK_TREE_H
#define TRACKER_UNWIND_STACK_TREE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct stack_node {
    uint32_t index;
    uint32_t hash; /* of the sites from the root to here */
};

/* A stack, and as much of its way through the tree as is known. */
struct stack_path {
    const uint32_t *sites;    /* innermost first */
    struct stack_node *nodes; /* of each site; a search fills them in */
    uint32_t depth;
    uint32_t unknown; /* how many of the innermost have no node yet */
    bool cut;
};

/* Its id, or 0. */
uint32_t stack_tree_find(struct stack_path *path);

/* 0, with a loss counted, if there is no room for it. */
uint32_t stack_tree_add(struct stack_path *path);

/* A word that goes with a stack other than 0, for the caller to use. It starts as 0. */
_Atomic uint64_t *stack_tree_note(uint32_t id);

/* Brings a new segment up to date. */
bool stack_tree_publish(void);
void stack_tree_after_fork(void);

#endif
