/* The rows that llmtop itself names. Code knows them by id, and only this table spells them. Any thread. */
#ifndef SNAPSHOT_BUILTIN_ROWS_H
#define SNAPSHOT_BUILTIN_ROWS_H

#include "snapshot/group_id.h"

#include <stdbool.h>
#include <stddef.h>

/* TrackedTotal is the sum of the top-level rows of kind TAG and RESIDENT. Under a RESIDENT row stand its PARTs. */
enum row_kind { ROW_TOTAL, ROW_TAG, ROW_RESIDENT, ROW_INFO, ROW_PART };

enum builtin_row {
    BUILTIN_NONE, /* the program, a rule or a file named this row */

    BUILTIN_TOTAL,
    BUILTIN_TRACKED_TOTAL,
    BUILTIN_UNTRACKED,
    BUILTIN_HEAP,

    BUILTIN_UNTAGGED,
    BUILTIN_OTHER,
    BUILTIN_EARLIER,
    BUILTIN_UNNAMED,
    BUILTIN_UNKNOWN_MODULE,

    BUILTIN_FMALLOC,
    BUILTIN_FMALLOC_UNUSED,
    BUILTIN_MAPPINGS,
    BUILTIN_PROGRAM_SIZE,
    BUILTIN_THREAD_STACK,
    BUILTIN_MMIO,
    BUILTIN_OVERHEAD,

    BUILTIN_DALVIK_HEAP,
    BUILTIN_DALVIK_OTHER,
    BUILTIN_ART_CODE,
    BUILTIN_ASHMEM,
    BUILTIN_GFX_DEV,

    BUILTIN_EXTERNAL,
    BUILTIN_EXTERNAL_OTHER,
    BUILTIN_OS_AVAILABLE,
    BUILTIN_VIRTUAL_MEMORY,
    BUILTIN_WORKING_SET,
    BUILTIN_PAGEFILE,
    BUILTIN_SWAP,
    BUILTIN_CGROUP_LIMIT,
    BUILTIN_CGROUP_USED,
    BUILTIN_CGROUP_OWN,
    BUILTIN_CGROUP_OTHERS,
    BUILTIN_CGROUP_TMPFS,
    BUILTIN_CGROUP_CACHE,
    BUILTIN_CGROUP_KERNEL,
    BUILTIN_CGROUP_REST,

    BUILTIN_OVERHEAD_MAP,
    BUILTIN_OVERHEAD_TABLES,
    BUILTIN_OVERHEAD_THREADS,
    BUILTIN_OVERHEAD_SEGMENT,
    BUILTIN_OVERHEAD_LIBRARY,
    BUILTIN_OVERHEAD_CSV,

    BUILTIN_UNUSED_FREE,
    BUILTIN_UNUSED_UNTOUCHED,
    BUILTIN_UNUSED_POOLS,
    BUILTIN_UNUSED_PAUSED,
    BUILTIN_UNUSED_OWN_MALLOC,

    BUILTIN_COUNT,
    BUILTIN_FIRST_ANDROID = BUILTIN_DALVIK_HEAP,
    BUILTIN_LAST_ANDROID = BUILTIN_GFX_DEV,
};

const char *builtin_row_name(enum builtin_row id);
enum row_kind builtin_row_kind(enum builtin_row id);

/* The built-in row of that group with that spelling. It searches, so readers of files call it once for each name. */
enum builtin_row builtin_row_named(enum group_id group, const char *name, size_t length);

/* Whether the name means this row in every process. If not, it may as well be a program's tag: GfxDev is built in only
 * on Android, and OSAvailable is in Default only in the engine's CSV files. */
bool builtin_row_is_reserved(enum group_id group, enum builtin_row id);

/* The id of a row of that kind, given what builtin_row_named said of its name. */
static inline enum builtin_row builtin_row_of_kind(enum group_id group, enum builtin_row named, enum row_kind kind)
{
    return named == BUILTIN_NONE || kind != ROW_TAG || builtin_row_is_reserved(group, named) ? named : BUILTIN_NONE;
}

/* Both steps in one. */
enum builtin_row builtin_row_find(enum group_id group, const char *name, enum row_kind kind);

/* Follows a program's top-level name that would be taken for a built-in row, as in "Total (tag)/Meshes". */
#define BUILTIN_ROW_TAG_SUFFIX " (tag)"

/* The length of the name without any such suffixes. A program's "Total (tag)" needs a suffix too, or it would be taken
 * for its "Total". */
size_t builtin_row_strip_suffixes(const char *name, size_t length);

/* A snapshot has such a row only once the row has held something. */
static inline bool builtin_row_is_android(enum builtin_row id)
{
    return id >= BUILTIN_FIRST_ANDROID && id <= BUILTIN_LAST_ANDROID;
}

/* CgroupUsed or one of its parts, which a snapshot has only under a limit. */
static inline bool builtin_row_is_cgroup_usage(enum builtin_row id)
{
    return id >= BUILTIN_CGROUP_USED && id <= BUILTIN_CGROUP_REST;
}

#endif
