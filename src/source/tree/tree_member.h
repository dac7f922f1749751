/* One process of a tree: its source, its latest snapshot, and who it is. One thread at a time, which must not move it.
 */
#ifndef SOURCE_TREE_TREE_MEMBER_H
#define SOURCE_TREE_TREE_MEMBER_H

#include "proc/process_title.h"
#include "segment/membership.h"
#include "source/source_ops.h"
#include "source/tree/code_merge.h"
#include "source/tree/member_growth.h"

#include <time.h>

struct size_sample {
    int64_t time, bytes;
};

struct tree_member {
    int32_t pid, parent_pid;
    uint64_t start_ticks;
    uint32_t number; /* the lowest that no other member had when it came */
    char title[PROCESS_TITLE_SIZE], user[64];
    int64_t user_id;

    struct source *source;
    struct membership membership;
    clockid_t clock;
    int64_t cpu_time; /* when it was last read; while that stands, so do its counters */

    /* The latest that has a Total, or its last. Read it only if `has_figures`. */
    struct snapshot snapshot;
    struct code_map code;
    bool has_figures, is_new; /* the latter until its growth has been updated */
    bool is_forbidden;        /* we may not read its memory */
    bool shares_heap;         /* it was forked from a tracked process, and has no segment of its own yet */
    bool is_copy;             /* of its parent, by a scan: it is read only for its share of the parent's pages */
    bool has_ended;

    int64_t highest_rss;                /* that was read */
    int64_t measured_file_rss;          /* its RSS of files and shared memory, when PSS was measured */
    struct holdings counted;            /* for its children: the most that it or one of them holds of each account */
    struct holdings counted_by_orphans; /* the same among its siblings, if it is the oldest and their parent is gone */
    struct member_growth growth;
    bool has_past; /* in `growth` */
    struct size_sample older, newer;
};

/* NULL if the process has ended. */
struct tree_member *tree_member_open(int32_t pid);
void tree_member_close(struct tree_member *member);

/* Whether it has had any processor time since it was last read. It takes one system call. */
bool tree_member_has_run(const struct tree_member *member);

/* Reads it, and measures it if that is due. `spare` is any snapshot to fill. */
void tree_member_read(struct tree_member *member, struct merged_code *code, struct raw_snapshot *spare);

/* Shows its growth the history in its segment. Call it before the first tree_member_watch, or not at all. */
void tree_member_read_past(struct tree_member *member, struct raw_snapshot *spare);

/* Updates its trends. */
void tree_member_watch(struct tree_member *member, int64_t time);

/* In bytes a second, over the last minute or less: of its heap, or of its anonymous memory if it is not tracked. NAN
 * where it is too soon to say. */
double tree_member_trend(const struct tree_member *member, int64_t time);

static inline bool tree_member_is_tracked(const struct tree_member *member)
{
    return member->has_figures && snapshot_is_tracked(&member->snapshot);
}

/* UNAVAILABLE if it has no figures. */
int64_t tree_member_bytes(const struct tree_member *member, enum group_id group, enum builtin_row id);

/* How far the kernel's high-water mark of its RSS lies above all that was read. */
int64_t tree_member_unseen_growth(const struct tree_member *member);

#endif
