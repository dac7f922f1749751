/* One moment of one process, reconciled: what every screen cell, CSV cell and JSON value comes from.
 *
 * All text is safe text (base/text.h) and lives as long as the snapshot. A zeroed snapshot is empty and valid, and
 * filling one again reuses its memory. One thread at a time. */
#ifndef SAMPLE_SNAPSHOT_H
#define SAMPLE_SNAPSHOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A figure that was never measured, or that a row does not have. It is never shown as zero. */
#define UNAVAILABLE INT64_MIN

#define NO_PARENT UINT32_MAX

/* TrackedTotal is the sum of the top-level rows of kind TAG and RESIDENT. */
enum row_kind { ROW_TOTAL, ROW_TAG, ROW_RESIDENT, ROW_INFO };

struct row {
    const char *name;    /* the whole path, unique in its group */
    const char *summary; /* of a heap tag in the Default group; else NULL */
    int64_t bytes;       /* like the next three, with the children's */
    int64_t peak, blocks;
    int64_t reserved; /* address space, for mappings */
    uint32_t parent;  /* the index of an earlier row, whose name and a slash begin this one's; or NO_PARENT */
    enum row_kind kind;
    bool estimate;
};

/* Rows are in no order of size, and a row's index may change from one snapshot to the next. */
struct group {
    const char *name; /* "default", "summary", "platform", "overhead", or the set's, such as "Assets" */
    bool on;          /* false for a set that is off or that this moment lacks; it then has no rows */
    struct row *rows;
    size_t count, capacity;
};

enum group_id {
    GROUP_DEFAULT,  /* every tag; beside Total, TrackedTotal and Untracked, the INFO row Heap sums the tags */
    GROUP_SUMMARY,  /* the same, with summary groups in place of the tags */
    GROUP_PLATFORM, /* External and its children are INFO rows */
    GROUP_OVERHEAD, /* Total, which is LLMOverhead, and a RESIDENT row for each part */
    GROUP_ASSETS,   /* a set is flat, and holds only TAG rows, which add up to the heap */
    GROUP_ASSET_CLASSES,
    GROUP_COUNT,
    GROUP_FIRST_SET = GROUP_ASSETS,
};

enum process_state { PROCESS_LIVE, PROCESS_EXITED, PROCESS_DEAD };

/* Something that the tracker failed to count, in events. */
struct loss {
    const char *name; /* such as "UnknownFrees" */
    int64_t count;
};

enum { SNAPSHOT_MAX_LOSSES = 32, SNAPSHOT_MAX_WARNINGS = 32 };

struct text_block;

/* Times are nanoseconds since the epoch. */
struct snapshot {
    int32_t pid;
    enum process_state state;
    const char *program, *allocator;
    int64_t started;  /* when tracking began; without the tracker, when the process did */
    int64_t time;     /* of the heap's figures */
    int64_t measured; /* of the resident figures; UNAVAILABLE if there are none */
    int64_t frames;   /* calls of llm_frame so far; UNAVAILABLE without the tracker */
    bool ends_frame;  /* a past moment that llm_frame sampled */

    struct group groups[GROUP_COUNT];
    struct loss losses[SNAPSHOT_MAX_LOSSES]; /* every kind, zero or not; none for a past moment */
    size_t loss_count;
    const char *warnings[SNAPSHOT_MAX_WARNINGS];
    size_t warning_count;

    struct text_block *text;
    bool out_of_memory; /* something could not be added, so whoever fills the snapshot must report failure */
};

/* Empties it. The first four groups are then on, and the sets off. */
void snapshot_reset(struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);
bool snapshot_copy(struct snapshot *to, const struct snapshot *from);

/* Keeps a copy of safe text. Gives "" when out of memory. */
const char *snapshot_text(struct snapshot *snapshot, const char *text, size_t length);

/* Appends a top-level row whose figures are all UNAVAILABLE. `name` must last as long as the snapshot: a literal, or
 * from snapshot_text. The pointer holds until the group's next row is added. NULL when out of memory. */
struct row *snapshot_add_row(struct snapshot *snapshot, enum group_id group, const char *name, enum row_kind kind);

__attribute__((format(printf, 2, 3))) void snapshot_warn(struct snapshot *snapshot, const char *format, ...);

/* A linear search, for the few rows that a caller knows by name. */
const struct row *snapshot_find(const struct snapshot *snapshot, enum group_id group, const char *name);

/* That row's bytes, or UNAVAILABLE. */
int64_t snapshot_bytes(const struct snapshot *snapshot, enum group_id group, const char *name);

/* False for a process that was seen through /proc alone, which has little but its Platform group. */
static inline bool snapshot_is_tracked(const struct snapshot *snapshot)
{
    return snapshot->frames != UNAVAILABLE;
}

const char *group_name(enum group_id group);
const char *row_kind_name(enum row_kind kind);
const char *process_state_name(enum process_state state);

/* Finds a tag set by its name, in any letter case. */
bool group_find_set(const char *name, size_t length, enum group_id *set);

#endif
