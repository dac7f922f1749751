/* Finds the rows that keep growing (leak_trend.h), in bounded memory: any row of Default, the tags of Platform, and
 * their libraries and functions (code_rows.h). A zeroed struct has seen nothing. One thread at a time. */
#ifndef SESSION_LEAKS_H
#define SESSION_LEAKS_H

#include "base/name_map.h"
#include "base/text.h"
#include "proc/process_title.h"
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

    /* In a tree: the member in which it grows fastest, or 0; and in how many others it grows. */
    int32_t pid;
    char title[PROCESS_TITLE_SIZE];
    int64_t others;
};

/* As "process 4121 (nginx: worker process) and 3 more"; "" for a leak that is no member's. */
struct text leak_place(const struct leak *leak);

struct leaks {
    /* A tree's members first, then functions, then the fastest growth. A row is left out if its children explain most
     * of its growth. */
    struct leak found[MAX_LEAKS];
    size_t count;

    int64_t started, newest, pruned;
    struct name_map index;
    struct leak_candidate *candidates; /* index.count of them */
    size_t capacity;
    size_t next; /* the candidate after the last that was looked up */
    struct row_memo default_candidates, platform_candidates;
};

/* Takes a snapshot with its code rows. Another program image restarts the search, and an older snapshot is ignored. */
void leaks_add(struct leaks *leaks, const struct snapshot *snapshot);

/* Quicker, for a snapshot that another follows at once: it updates the trends and leaves `found` empty. */
void leaks_add_past(struct leaks *leaks, const struct snapshot *snapshot);
void leaks_clear(struct leaks *leaks);

#endif
