/* One process at one time: what every screen cell, CSV cell and JSON value comes from. A source hands it out finished,
 * and its users take it as const. The stage before is snapshot/raw_snapshot.h, and the one after session/overlay.h.
 *
 * All text is safe text (base/text.h) and lives as long as the snapshot. A zeroed snapshot is empty and valid, and
 * filling one again reuses its memory. One thread at a time. */
#ifndef SNAPSHOT_SNAPSHOT_H
#define SNAPSHOT_SNAPSHOT_H

#include "snapshot/builtin_rows.h"
#include "snapshot/table.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A value that was never measured, or that a row does not have. It is never shown as zero. */
#define UNAVAILABLE INT64_MIN

#define NO_PARENT UINT32_MAX

#define NO_CEILING INT64_MAX

/* Why a value may be too low: see snapshot/gap.h. Zeroed, nothing is known to be missing. */
struct gap {
    const struct gap_cause *cause;
    int64_t ceiling; /* the true peak is no higher; or NO_CEILING */
};

/* What a capture leaves out, though its writer learnt how large it was: see snapshot/gap.h. */
enum omission {
    OMISSION_KILLED,
    OMISSION_HEAP_SPIKE,
    OMISSION_RSS_SPIKE,
    OMISSION_LOST_CHILD,
    OMISSION_UNTRACKED, /* from here on they concern other programs */
    OMISSION_OTHER_HEAP,
    OMISSION_OTHER_RSS,
    OMISSION_BRIEF_HEAP, /* these two are of a tree */
    OMISSION_BRIEF_RSS,
    OMISSION_BY_CHOICE, /* other processes are of no concern; any ceiling but 0 says so */
    OMISSION_RSS_LIMIT, /* of a killed process, by the kernel; it puts nothing in doubt */
    OMISSION_COUNT,
};

struct omissions {
    int64_t ceilings[OMISSION_COUNT]; /* 0 for none; or NO_CEILING */
};

struct row {
    const char *name;    /* the whole path, unique in its group */
    const char *summary; /* of a heap tag in the Default group; else NULL */
    const char *caller;  /* of a function without a name: the nearest that has one, on its largest stack; or NULL */
    int64_t bytes;       /* like the next three, with the children's */
    int64_t peak, blocks;
    int64_t reserved;    /* address space, for mappings */
    int64_t allocated;   /* an estimate of the bytes that were ever allocated, for a rate; heap rows alone have it */
    int64_t allocations; /* calls that have ever allocated for a heap row; exact where `bytes` is */
    int64_t resident;    /* of a heap row, whose small blocks count in full; FMallocUnused gains what those lose */
    int64_t error;       /* of an estimate's bytes, where it is known: one standard deviation */
    int64_t peak_bound;  /* of a library, a function or a derived tag: the true peak is no higher; or UNAVAILABLE */
    struct gap gap;      /* set by gaps_mark_rows */
    uint32_t parent;     /* the index of an earlier row, whose name and a slash begin this one's; or NO_PARENT */
    enum row_kind kind;
    enum builtin_row builtin;
    bool estimate;
    bool derived; /* rules have moved bytes to or from this tag, so the host has not counted its peak */
};

/* Rows are in no order of size, and a row's index may change from one snapshot to the next. */
struct group {
    const char *name; /* "default", "summary", "platform", "overhead", or the set's, such as "Assets" */
    bool on;          /* false for a set that is off or that this snapshot lacks; it then has no rows */
    struct row *rows;
    size_t count, capacity;

    /* Where this is the same as in another snapshot, and not 0, so are the rows' names and their order. A source may
     * set it once the group is filled, and adding a row makes it 0. */
    uint64_t rows_version;
    uint64_t appended_to; /* with a rows_version: an earlier version whose rows this group begins with; or 0 */

    /* NULL, or where the rows that came with the rows_version have their names. The snapshot is one of its users. */
    struct shared_names *shared_names;
};

/* What the host counted for one tag, thread, call site and stack, before any symbol is known. Ids are those of
 * snapshot/stack_table.h, and the kinds are explained in wire/layout.h. */
struct site_usage {
    uint32_t row; /* the tag's, in GROUP_DEFAULT, or in GROUP_PLATFORM for a mapping; these are its own bytes */
    uint32_t site, stack;
    /* In a snapshot, external memory is of the kind USAGE_MAPPING, like all of Platform's. Its row tells it apart. */
    enum usage_kind { USAGE_HEAP, USAGE_MAPPING, USAGE_ESTIMATE, USAGE_EXTERNAL } kind;
    const char *thread; /* NULL while that set was off */
    int64_t bytes;      /* of a mapping, the resident ones, which may be UNAVAILABLE */
    int64_t blocks, reserved;
    int64_t allocated, variance;
    int64_t allocations; /* if the snapshot has_allocations; in an estimate, what its samples stand for */
    int64_t untouched;   /* if it has_resident: the bytes that are not; in an estimate, those of its sampled blocks */

    /* The host keeps a true peak for each function, as its unwind table bounds it. Usages with the same id share that
     * peak. Both are 0 where there is none. */
    uint32_t function_gauge;
    int64_t function_peak;
};

/* The same by function, after wrappers, estimates and rules. A tag's usages add up to its own bytes and blocks. */
struct function_usage {
    uint32_t row; /* as in struct site_usage */
    bool mapping;
    bool estimate;
    bool stackless;                /* stacks are or were recorded for this tag, and these blocks have none */
    const char *module, *function; /* as in their sets */
    const char *caller;            /* as in the function's row */
    uint32_t stack;                /* for source_stack; 0 if only the function is known */
    uint32_t site;                 /* that called the allocator; 0 if it is not known, or there are several */
    int64_t bytes, blocks, reserved;
    int64_t allocated, allocations, resident; /* as in a row */
    int64_t error; /* one standard deviation; not 0 either where the function is exact and the stack is a sample */
};

/* Ends the function's name in a call tree, for a usage that is `stackless`. */
#define STACKLESS_SUFFIX " (no stack)"

enum process_state { PROCESS_LIVE, PROCESS_EXITED, PROCESS_DEAD };

/* Something that the tracker failed to count, in events. */
struct loss {
    const char *name; /* such as "UnknownFrees" */
    int64_t count;
};

enum { SNAPSHOT_MAX_LOSSES = 32, SNAPSHOT_MAX_WARNINGS = 32 };

struct string_arena;

/* Times are nanoseconds since the epoch. */
struct snapshot {
    int32_t pid;
    enum process_state state;
    const char *program, *allocator;
    int64_t started;                    /* when tracking began; without the tracker, when the process did */
    int64_t time;                       /* of the heap's values */
    int64_t measured;                   /* of the newest reading of resident memory; UNAVAILABLE if there is none */
    int64_t frames;                     /* calls of llm_frame so far; UNAVAILABLE without the tracker */
    int64_t resident_error;             /* above 0, each `resident` is an estimate within so many bytes */
    bool stopped;                       /* it is dead because the user had llmtop end it */
    bool oom_killed;                    /* it is dead, and there is evidence that the OOM killer ended it */
    bool is_peak;                       /* the instant of the heap's peak, from source_peak */
    bool has_allocations, has_resident; /* its heap rows and site usages have those values */
    bool ends_frame;                    /* a past snapshot that llm_frame sampled */
    bool staleness_applied; /* so no RSS value is older than the snapshot, unless it is marked as an estimate */
    bool peaks_sampled; /* the heap's peaks are only the highest of a file's rows, so a spike between two is missed */
    bool from_csv;      /* so the program's name and its state are stand-ins */
    bool times_assumed; /* its file has no times and no spacing was given, so rows are taken to be the engine's 5 s
                           apart */

    struct group groups[GROUP_COUNT];
    struct site_usage *site_usages; /* none in a sample from the ring; always-empty ones may be left out */
    size_t site_usage_count, site_usage_capacity;
    struct function_usage *function_usages; /* attribution derives them from the site usages */
    size_t function_usage_count, function_usage_capacity;
    const char *stacks_tag; /* the tag whose stacks are being recorded, "*" for all, or "" */
    struct tables tables;   /* none for a program that only tracks memory */

    struct loss losses[SNAPSHOT_MAX_LOSSES]; /* every kind, zero or not; none in a past snapshot */
    size_t loss_count;
    const char *warnings[SNAPSHOT_MAX_WARNINGS];
    size_t warning_count;
    uint32_t gaps;              /* a gap_bit for each cause that was found */
    struct omissions omissions; /* of a file as a whole */

    struct string_arena *text;
    bool out_of_memory; /* something could not be added, so whoever fills the snapshot must report failure */
};

/* Empties it. The first four groups are then on, and the sets off. */
void snapshot_reset(struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);
bool snapshot_copy(struct snapshot *to, const struct snapshot *from);

/* Keeps a copy of safe text. Gives "" when out of memory. */
const char *snapshot_text(struct snapshot *snapshot, const char *text, size_t length);

/* For snapshot_add_row_as, which is inline as it runs for every row of every snapshot of a file. */
bool snapshot_grow_group(struct snapshot *snapshot, struct group *group);

/* Appends a top-level row whose values are all UNAVAILABLE. `name` must last as long as the snapshot: a literal, or
 * from snapshot_text. The pointer holds until the group's next row is added. NULL when out of memory. */
static inline struct row *snapshot_add_row_as(struct snapshot *snapshot, enum group_id group, const char *name,
                                              enum row_kind kind, enum builtin_row builtin)
{
    struct group *owner = &snapshot->groups[group];
    if (owner->count == owner->capacity && !snapshot_grow_group(snapshot, owner))
        return NULL;
    owner->rows_version = 0;
    struct row *row = &owner->rows[owner->count++];
    *row = (struct row){.name = name,
                        .kind = kind,
                        .builtin = builtin,
                        .parent = NO_PARENT,
                        .bytes = UNAVAILABLE,
                        .peak = UNAVAILABLE,
                        .blocks = UNAVAILABLE,
                        .reserved = UNAVAILABLE,
                        .allocated = UNAVAILABLE,
                        .allocations = UNAVAILABLE,
                        .resident = UNAVAILABLE,
                        .peak_bound = UNAVAILABLE,
                        .error = UNAVAILABLE};
    return row;
}

/* The same, and looks up whether the row is built in. */
struct row *snapshot_add_row(struct snapshot *snapshot, enum group_id group, const char *name, enum row_kind kind);

/* The same for a built-in row. */
struct row *snapshot_add_builtin(struct snapshot *snapshot, enum group_id group, enum builtin_row id);

/* These append a copy. Its texts must last as long as the snapshot. */
void snapshot_add_site_usage(struct snapshot *snapshot, const struct site_usage *usage);
void snapshot_add_function_usage(struct snapshot *snapshot, const struct function_usage *usage);

__attribute__((format(printf, 2, 3))) void snapshot_warn(struct snapshot *snapshot, const char *format, ...);
bool snapshot_has_warning(const struct snapshot *snapshot, const char *text);

/* NULL if the group lacks the row. */
const struct row *snapshot_builtin(const struct snapshot *snapshot, enum group_id group, enum builtin_row id);

/* That row's bytes, or UNAVAILABLE. */
int64_t snapshot_builtin_bytes(const struct snapshot *snapshot, enum group_id group, enum builtin_row id);

/* Whether it has any of Android's rows or, being on bionic, may gain one at any reading. All five names are then taken,
 * and a tag with such a name needs a suffix. */
bool snapshot_is_android(const struct snapshot *snapshot);

/* A linear search, for a name that the user gave. */
const struct row *snapshot_find(const struct snapshot *snapshot, enum group_id group, const char *name);

/* That row's bytes, or UNAVAILABLE. */
int64_t snapshot_bytes(const struct snapshot *snapshot, enum group_id group, const char *name);

/* False for a process that was seen through /proc alone, which has little but its Platform group. */
static inline bool snapshot_is_tracked(const struct snapshot *snapshot)
{
    const struct group *heap = &snapshot->groups[GROUP_DEFAULT];
    for (size_t i = 0; snapshot->frames == UNAVAILABLE && i < heap->count; i++)
        if (heap->rows[i].kind == ROW_TAG) /* CSV has tags and counts no frames */
            return true;
    return snapshot->frames != UNAVAILABLE;
}

/* A rows version that no group has had. Safe on any thread. */
uint64_t group_new_rows_version(void);

const char *group_name(enum group_id group);
const char *row_kind_name(enum row_kind kind);
const char *process_state_name(enum process_state state);

/* GROUP_MODULES for GROUP_PLATFORM_MODULES, and so on. Any other group is returned as it is. */
enum group_id group_heap_set(enum group_id set);

/* Finds a tag set by its name, in any letter case. */
bool group_find_set(const char *name, size_t length, enum group_id *set);

#endif
