/* The rows whose floor keeps rising, found in bounded memory among all rows of Default and the tags of Platform, with
 * their code (origin.h). A zeroed one has seen nothing. One thread at a time. */
#ifndef SESSION_LEAKS_H
#define SESSION_LEAKS_H

#include "base/name_map.h"
#include "session/code_rows.h"
#include "session/row_memo.h"

/* Past LEAKS_MAX_ROWS, rows that have stood still make way for new ones. */
enum { MAX_LEAKS = 8, LEAKS_MAX_ROWS = 8192 };

struct leak {
    enum group_id group;
    char name[CODE_ROW_NAME_SIZE];
    enum row_kind kind;
    bool estimate;
    double bytes_per_second;
    int64_t duration;
};

struct leaks {
    /* Functions first, then the fastest. A row is left out if those under it explain most of its growth. */
    struct leak found[MAX_LEAKS];
    size_t count;

    int64_t started, newest, pruned;
    struct name_map index;
    struct leak_candidate *candidates; /* index.count of them */
    size_t capacity;
    size_t next; /* the one after the last that was found */
    struct row_memo default_candidates, platform_candidates;
};

/* Takes a grafted moment. One of another program image begins anew, and one that is not the newest is left out. */
bool leaks_add(struct leaks *leaks, const struct snapshot *snapshot);

/* Quicker, for a moment that another follows at once: nothing is found in it. */
bool leaks_add_past(struct leaks *leaks, const struct snapshot *snapshot);
void leaks_clear(struct leaks *leaks);

#endif
