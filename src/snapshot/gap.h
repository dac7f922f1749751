/* Gaps: the reasons for which a value may be too low, the rows that each can reach, and how high the truth can then
 * be. Whoever finds a cause notes it in the snapshot, and gaps_mark_rows does the rest. Safe on any thread. */
#ifndef SNAPSHOT_GAP_H
#define SNAPSHOT_GAP_H

#include "snapshot/snapshot.h"

enum gap_id {
    GAP_NONE,
    GAP_OWN_MALLOC,
    GAP_EXTENDED_CALLS,
    GAP_NAMESPACE,
    GAP_UNKNOWN_CALL,
    GAP_NO_HOOKS,
    GAP_LATE_START,
    GAP_BLOCKS,
    GAP_UNKNOWN_FREES,
    GAP_MAPPINGS,
    GAP_NAMES,
    GAP_SCOPES,
    GAP_STACKS,
    GAP_THREAD_RULES,
    GAP_TOTAL_ONLY,
    GAP_FRAMES,
    GAP_HISTORY,
    GAP_CYCLES,
    GAP_DEMANDS,
    GAP_WORLDS,
    GAP_GRAPHICS,
    GAP_UNTRACKED_MEMBER,
    GAP_FORBIDDEN_MEMBER,
    GAP_UNKNOWN,

    /* These leave each snapshot's rows right, but the capture lacks some snapshots. */
    GAP_CHILDREN,
    GAP_EXEC,
    GAP_CUT_OFF,

    /* These show only in a whole capture, so no snapshot has them: see budget/upper_bound.h. */
    GAP_HEAP_SPIKE,
    GAP_RESIDENT_SPIKE,
    GAP_KILLED,
    GAP_NOT_MEASURED,
    GAP_COUNT,
};

/* Rows, by what can go missing from them. */
enum row_class {
    ROWS_HEAP = 1 << 0,      /* Heap and (other), which no lost name makes smaller */
    ROWS_UNTAGGED = 1 << 1,  /* in the heap's groups */
    ROWS_TAGS = 1 << 2,      /* the program's own names for its heap */
    ROWS_ORIGINS = 1 << 3,   /* threads, sizes, modules and functions of the heap */
    ROWS_RULED = 1 << 4,     /* heap tags that rules fill */
    ROWS_EXTERNAL = 1 << 5,  /* reported by hand */
    ROWS_MAPPINGS = 1 << 6,  /* the program's own, in any group */
    ROWS_ALLOCATOR = 1 << 7, /* FMalloc and FMallocUnused */
    ROWS_PARTS = 1 << 8,     /* of RSS, but for the two above */
    ROWS_RSS = 1 << 9,       /* whose peak the kernel keeps */
    ROWS_SYSTEM = 1 << 10,   /* measured, and no part of RSS */
    ROWS_HITCHES = 1 << 11,  /* their number, which the host keeps */
    ROWS_FRAMES = 1 << 12,
    ROWS_CYCLES = 1 << 13,
    ROWS_DEMANDS = 1 << 14,
    ROWS_WORLDS = 1 << 15,
    ROWS_GRAPHICS = 1 << 16, /* GfxDev, which is also among the parts */
    ROWS_SCAN = 1 << 17,

    ROWS_OF_HEAP = ROWS_HEAP | ROWS_UNTAGGED | ROWS_TAGS | ROWS_ORIGINS | ROWS_RULED,
    ROWS_RESIDENT = ROWS_MAPPINGS | ROWS_ALLOCATOR | ROWS_PARTS | ROWS_RSS,
    ROWS_WITHIN_RSS = ROWS_OF_HEAP | ROWS_RESIDENT, /* what the peak RSS of a descendant is taken to bound */
    ROWS_MEMORY = ROWS_OF_HEAP | ROWS_EXTERNAL | ROWS_RESIDENT | ROWS_SYSTEM,
    ROWS_STATS = ROWS_HITCHES | ROWS_FRAMES | ROWS_CYCLES | ROWS_DEMANDS | ROWS_WORLDS,
};

/* The most that can be missing from a row. */
enum gap_bound {
    BOUND_RSS,        /* all that was resident */
    BOUND_UNREPORTED, /* the same, less the heap, which the program reports by hand */
    BOUND_OTHER,      /* what went into (other) */
    BOUND_HEAP,       /* the rest of the heap */
};

struct gap_cause {
    const char *name; /* in JSON and in recordings, so it never changes */
    const char *text, *remedy;
    uint32_t bounded, unbounded; /* the classes of row that it reaches */
    enum gap_bound bound;
};

const struct gap_cause *gap_cause(enum gap_id id);

/* GAP_UNKNOWN for a name from a later release. */
enum gap_id gap_named(const char *name);

static inline uint32_t gap_bit(enum gap_id id)
{
    return id == GAP_NONE ? 0 : UINT32_C(1) << id;
}

/* For a cause that has a warning of its own, or needs none. */
static inline void gap_note(struct snapshot *snapshot, enum gap_id id)
{
    snapshot->gaps |= gap_bit(id);
}

/* Also warns, in the cause's own words. */
void gap_warn(struct snapshot *snapshot, enum gap_id id);

/* The peaks that bound what is missing. `rss` is the kernel's high-water mark, or 0 if that is not known. */
struct gap_evidence {
    int64_t heap, other, rss;
};

/* Raises each peak to what the snapshot shows. */
void gap_gather_evidence(struct gap_evidence *evidence, const struct snapshot *snapshot);

enum row_class gap_class_of(enum group_id group, const struct row *row);

/* Of the causes in `gaps`, the one that could hide most from a row with that peak. */
struct gap gap_widest(uint32_t gaps, enum row_class class, int64_t peak, const struct gap_evidence *evidence);

/* The most that can have been allocated where samples say `estimate`, during a spike of that size. The margin is wide,
 * and a row that allocates 1/64 of a spike is almost sure to have its stack sampled. */
static inline int64_t gap_most_allocated(int64_t estimate, int64_t spike)
{
    return 2 * estimate + spike / 64;
}

/* Sets every row's gap, once the snapshot has all its rows. */
void gaps_mark_rows(struct snapshot *snapshot);

/* Its `bounded` rows are those that the ceiling is for. */
const struct gap_cause *omission_cause(enum omission id);

/* OMISSION_COUNT for any other name. */
enum omission omission_named(const char *name);

static inline void omission_raise(struct omissions *omissions, enum omission id, int64_t ceiling)
{
    if (ceiling > omissions->ceilings[id])
        omissions->ceilings[id] = ceiling;
}

void omissions_add(struct omissions *to, const struct omissions *from);

#endif
