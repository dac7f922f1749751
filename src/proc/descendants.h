/* Which processes descend from a given one, by /proc. A look costs one listing of /proc, and one read for each process
 * that is new. One thread at a time. */
#ifndef PROC_DESCENDANTS_H
#define PROC_DESCENDANTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum kinship { KINSHIP_UNKNOWN, KINSHIP_STRANGER, KINSHIP_DESCENDANT };

struct process {
    int32_t pid;
    enum kinship kinship;
    bool has_segment;  /* for the caller; each look clears it */
    bool maps_segment; /* likewise, but it lasts */
    bool is_member;    /* of a tree; it lasts too */
};

struct process_list {
    struct process *items; /* by PID */
    size_t count, capacity;
};

struct descendants {
    struct process_list all, spare;
    int64_t rest_ends; /* on clock_now() */
    int32_t root;      /* 0 if /proc is that of another PID namespace, and tells nothing */
    int32_t stranger;  /* as at the last look */
};

/* Before the program starts: whatever runs now is a stranger, even a child that this process had before its exec.
 * From here on it adopts orphans, which would otherwise leave the tree. */
void descendants_begin(struct descendants *descendants);

/* For any other process, which counts among its descendants. An orphan stays one if it was seen before. */
void descendants_begin_at(struct descendants *descendants, int32_t pid);

/* The copy goes on by itself, and may look at once. */
void descendants_copy(struct descendants *to, const struct descendants *from);

/* Does nothing if the last look was too recent for its cost. `stranger` is a child that does not belong to the program,
 * or 0. */
void descendants_look(struct descendants *descendants, int32_t stranger);

/* As of the last look; NULL if there was no such process. */
struct process *descendants_find(const struct descendants *descendants, int32_t pid);

void descendants_free(struct descendants *descendants);

#endif
