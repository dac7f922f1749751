/* Watches one member of a tree for growth, which the other members' churn would hide in their sum. It follows each
 * call site and sampled stack that has ever risen, and needs no symbols. Zeroed, it has seen nothing. One thread at a
 * time. */
#ifndef SOURCE_TREE_MEMBER_GROWTH_H
#define SOURCE_TREE_MEMBER_GROWTH_H

#include "base/id_index.h"
#include "base/leak_trend.h"
#include "snapshot/snapshot.h"

struct member_growth {
    int64_t started, previous, newest; /* of the snapshots so far */
    struct watched_usage *usages;
    size_t count, capacity, trend_count;
    struct id_index index;
    bool was_past; /* the newest snapshot */
    struct leak_trend heap, anonymous;
};

/* A snapshot of the past still has the blocks that the member inherited. One that is older than the newest is ignored.
 */
void member_growth_add_past(struct member_growth *growth, const struct snapshot *snapshot);

/* `snapshot` holds at `time`; `is_new` unless it has been added before. `anonymous` is the process's RSS without its
 * files, or UNAVAILABLE. */
void member_growth_add(struct member_growth *growth, const struct snapshot *snapshot, bool is_new, int64_t time,
                       int64_t anonymous);

struct member_leak {
    struct growth growth;
    const struct site_usage *usage; /* in the snapshot, with the likeliest stack; NULL if only a total rises */
    enum builtin_row total;         /* which one then */
};

/* The fastest growth, if anything keeps rising. `snapshot` is the latest that was added. */
bool member_growth_find(const struct member_growth *growth, const struct snapshot *snapshot, struct member_leak *leak);

void member_growth_free(struct member_growth *growth);

#endif
