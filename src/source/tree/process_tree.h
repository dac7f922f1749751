/* The live members of a tree, and their sum. All handles on a tree share one. One thread at a time. */
#ifndef SOURCE_TREE_PROCESS_TREE_H
#define SOURCE_TREE_PROCESS_TREE_H

#include "base/text.h"
#include "proc/descendants.h"
#include "source/tree/merge.h"
#include "source/tree/tree_cgroup.h"
#include "source/tree/tree_member.h"

/* Work that is repeated as often as its cost allows. Times are of clock_now(). */
struct pace {
    int64_t began, cost;
};

struct process_tree {
    size_t users;
    int32_t pid;              /* that it goes by */
    int64_t started, to_wall; /* the latter turns clock_now() into its times, which then never step */
    char program[256];
    struct descendants descendants;

    struct tree_member **members; /* oldest first, and so parents before children */
    size_t count, capacity;
    struct merged_code code;
    struct merge present, departed;
    struct snapshot previous, peak;
    struct raw_snapshot spare;
    struct rss_reading cgroup; /* at the last reading before the end */
    bool has_ended;            /* `members` are then the last that ran */

    struct pace reading, measuring;
    int64_t moved_shares; /* the shared pages of those that have come or gone since all were measured */
    size_t deaths;
    struct text last_death, last_oom_kill;
};

/* Takes over the descendants. */
struct process_tree *process_tree_new(const struct descendants *descendants, int32_t pid);
void process_tree_free(struct process_tree *tree);

/* Adds the new descendants, but reads none. It looks only as often as the cost allows, unless told to. */
void process_tree_look(struct process_tree *tree, bool at_once);

/* Whether a reading now would keep the tree's cost within about a hundredth of a core. */
bool process_tree_has_rested(const struct process_tree *tree);

/* Brings `present.sum` up to date. `namer` is the handle whose symbols name what grows. */
void process_tree_read(struct process_tree *tree, struct source *namer);

/* The member whose frames, demands, worlds and marks the tree shows: the oldest that has any tables, or else the one
 * that the tree goes by, or else the oldest. NULL if it has none. */
struct tree_member *process_tree_lead(const struct process_tree *tree);

/* describe.c: all of the sum but its rows. */
void process_tree_describe(const struct process_tree *tree, struct source *namer, struct snapshot *sum);

#endif
