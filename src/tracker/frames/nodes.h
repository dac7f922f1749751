/* The counters of one path on one track (wire/timing.h). A node has one writer, its track's thread, and is never opened
 * while it is open; so a scope needs no lock and no atomic read-modify-write. Only a node that is new takes a lock. For
 * a thread that is busy, with the tracker on. */
#ifndef TRACKER_FRAMES_NODES_H
#define TRACKER_FRAMES_NODES_H

#include "wire/timing.h"

struct calls;
struct track;

struct node_key {
    struct scope_node *parent; /* at the top, the track's root */
    uint32_t stat;             /* its handle */
    struct wire_origin origin;
};

struct scope_node {
    _Alignas(64) struct node_key key;
    struct wire_node *wire; /* NULL in a root, whose id, path and depth are 0 */
    uint32_t id, path;
    int64_t began;
    _Atomic int64_t bytes; /* an open sum (wire/timing.h) of what its thread has allocated */
    struct calls *calls;   /* for a command */

    /* The nodes that were opened next, the last time that this one was opened and closed. */
    struct scope_node *after_opening, *after_closing;
    const struct track *track;
    uint32_t depth;
    int64_t bytes_before;
};

/* NULL, with a loss counted, if there is no room or the stat is not of that sort. */
struct scope_node *nodes_find(const struct track *track, const struct node_key *key, bool is_command);

/* Writes what the nodes have gained, for a frame's record. Returns whether it all fitted. One thread at a time. */
bool nodes_end_frame(int64_t now, uint8_t **out, const uint8_t *end);

/* A child begins with no nodes. */
void nodes_after_fork(void);

#endif
