#include "snapshot/builtin_rows.h"

#include "base/mem.h"

#include <assert.h>
#include <string.h>

enum {
    IN_HEAP = 1 << GROUP_DEFAULT | 1 << GROUP_SUMMARY,
    IN_PLATFORM = 1 << GROUP_PLATFORM,
    IN_BOTH = IN_HEAP | IN_PLATFORM,
    IN_OVERHEAD = 1 << GROUP_OVERHEAD,
    IN_SETS = (1 << GROUP_COUNT) - (1 << GROUP_FIRST_SET),
    IN_MODULES = 1 << GROUP_MODULES | 1 << GROUP_PLATFORM_MODULES,
};

static const struct builtin_spec {
    const char *name;
    enum row_kind kind;
    unsigned reserved_in; /* the groups in which the name always means this row */
    unsigned shared_in;   /* the groups in which a tag may have the name instead */
} specs[] = {
    [BUILTIN_NONE] = {"", ROW_TAG, 0, 0},

    [BUILTIN_TOTAL] = {"Total", ROW_TOTAL, IN_BOTH | IN_OVERHEAD, 0},
    [BUILTIN_TRACKED_TOTAL] = {"TrackedTotal", ROW_TOTAL, IN_BOTH, 0},
    [BUILTIN_UNTRACKED] = {"Untracked", ROW_TOTAL, IN_BOTH, 0},
    [BUILTIN_HEAP] = {"Heap", ROW_INFO, IN_HEAP, 0},

    [BUILTIN_UNTAGGED] = {"Untagged", ROW_TAG, IN_BOTH | IN_SETS, 0},
    [BUILTIN_OTHER] = {"(other)", ROW_TAG, IN_BOTH | IN_SETS, 0},
    [BUILTIN_EARLIER] = {"(earlier)", ROW_TAG, IN_SETS, 0},
    [BUILTIN_UNNAMED] = {"(unnamed)", ROW_TAG, IN_HEAP | IN_SETS, 0},
    [BUILTIN_UNKNOWN_MODULE] = {"(unknown)", ROW_TAG, IN_MODULES, 0},

    [BUILTIN_FMALLOC] = {"FMalloc", ROW_RESIDENT, 0, IN_PLATFORM},
    [BUILTIN_FMALLOC_UNUSED] = {"FMallocUnused", ROW_RESIDENT, IN_HEAP, 0},
    [BUILTIN_MAPPINGS] = {"Mappings", ROW_RESIDENT, IN_HEAP, 0},
    [BUILTIN_PROGRAM_SIZE] = {"ProgramSize", ROW_RESIDENT, IN_BOTH, 0},
    [BUILTIN_THREAD_STACK] = {"ThreadStack", ROW_RESIDENT, IN_BOTH, 0},
    [BUILTIN_MMIO] = {"MMIO", ROW_RESIDENT, IN_BOTH, 0},
    [BUILTIN_OVERHEAD] = {"LLMOverhead", ROW_RESIDENT, IN_PLATFORM, 0},

    [BUILTIN_DALVIK_HEAP] = {"DalvikHeap", ROW_RESIDENT, 0, IN_BOTH},
    [BUILTIN_DALVIK_OTHER] = {"DalvikOther", ROW_RESIDENT, 0, IN_BOTH},
    [BUILTIN_ART_CODE] = {"ArtCode", ROW_RESIDENT, 0, IN_BOTH},
    [BUILTIN_ASHMEM] = {"Ashmem", ROW_RESIDENT, 0, IN_BOTH},
    [BUILTIN_GFX_DEV] = {"GfxDev", ROW_RESIDENT, 0, IN_BOTH},

    [BUILTIN_EXTERNAL] = {"External", ROW_INFO, IN_PLATFORM, 0},
    [BUILTIN_EXTERNAL_OTHER] = {"External/(other)", ROW_INFO, IN_PLATFORM, 0},
    [BUILTIN_OS_AVAILABLE] = {"OSAvailable", ROW_INFO, IN_PLATFORM, IN_HEAP},
    [BUILTIN_VIRTUAL_MEMORY] = {"Virtual Memory", ROW_INFO, IN_PLATFORM, IN_HEAP},
    [BUILTIN_WORKING_SET] = {"WorkingSetSize", ROW_INFO, IN_PLATFORM, IN_HEAP},
    [BUILTIN_PAGEFILE] = {"PagefileUsed", ROW_INFO, IN_PLATFORM, IN_HEAP},
    [BUILTIN_SWAP] = {"Swap", ROW_INFO, IN_PLATFORM, 0},
    [BUILTIN_CGROUP_LIMIT] = {"CgroupLimit", ROW_INFO, IN_PLATFORM, 0},
    [BUILTIN_CGROUP_USED] = {"CgroupUsed", ROW_INFO, IN_PLATFORM, 0},
    [BUILTIN_CGROUP_OWN] = {"CgroupUsed/Own", ROW_INFO, IN_PLATFORM, 0},
    [BUILTIN_CGROUP_OTHERS] = {"CgroupUsed/OtherProcesses", ROW_INFO, IN_PLATFORM, 0},
    [BUILTIN_CGROUP_TMPFS] = {"CgroupUsed/Tmpfs", ROW_INFO, IN_PLATFORM, 0},
    [BUILTIN_CGROUP_CACHE] = {"CgroupUsed/PageCache", ROW_INFO, IN_PLATFORM, 0},
    [BUILTIN_CGROUP_KERNEL] = {"CgroupUsed/Kernel", ROW_INFO, IN_PLATFORM, 0},
    [BUILTIN_CGROUP_REST] = {"CgroupUsed/Rest", ROW_INFO, IN_PLATFORM, 0},

    [BUILTIN_OVERHEAD_MAP] = {"AllocationMap", ROW_RESIDENT, IN_OVERHEAD, 0},
    [BUILTIN_OVERHEAD_TABLES] = {"Tables", ROW_RESIDENT, IN_OVERHEAD, 0},
    [BUILTIN_OVERHEAD_THREADS] = {"Threads", ROW_RESIDENT, IN_OVERHEAD, 0},
    [BUILTIN_OVERHEAD_SEGMENT] = {"Segment", ROW_RESIDENT, IN_OVERHEAD, 0},
    [BUILTIN_OVERHEAD_LIBRARY] = {"Library", ROW_RESIDENT, IN_OVERHEAD, 0},
    [BUILTIN_OVERHEAD_CSV] = {"CsvWriter", ROW_RESIDENT, IN_OVERHEAD, 0},

    [BUILTIN_UNUSED_FREE] = {"FMallocUnused/Free", ROW_PART, 0, IN_HEAP},
    [BUILTIN_UNUSED_UNTOUCHED] = {"FMallocUnused/Untouched", ROW_PART, 0, IN_HEAP},
    [BUILTIN_UNUSED_POOLS] = {"FMallocUnused/PoolSpare", ROW_PART, 0, IN_HEAP},
    [BUILTIN_UNUSED_PAUSED] = {"FMallocUnused/Paused", ROW_PART, 0, IN_HEAP},
    [BUILTIN_UNUSED_OWN_MALLOC] = {"FMallocUnused/OwnMalloc", ROW_PART, 0, IN_HEAP},
};
static_assert(COUNT_OF(specs) == BUILTIN_COUNT, "a spelling for each id");

const char *builtin_row_name(enum builtin_row id)
{
    return specs[id].name;
}

enum row_kind builtin_row_kind(enum builtin_row id)
{
    return specs[id].kind;
}

enum builtin_row builtin_row_named(enum group_id group, const char *name, size_t length)
{
    for (enum builtin_row id = BUILTIN_NONE + 1; id < BUILTIN_COUNT; id++) {
        const struct builtin_spec *spec = &specs[id];
        if (*spec->name == *name && ((spec->reserved_in | spec->shared_in) >> group & 1) &&
            strlen(spec->name) == length && memcmp(spec->name, name, length) == 0)
            return id;
    }
    return BUILTIN_NONE;
}

bool builtin_row_is_reserved(enum group_id group, enum builtin_row id)
{
    return specs[id].reserved_in >> group & 1;
}

enum builtin_row builtin_row_find(enum group_id group, const char *name, enum row_kind kind)
{
    return builtin_row_of_kind(group, builtin_row_named(group, name, strlen(name)), kind);
}

size_t builtin_row_strip_suffixes(const char *name, size_t length)
{
    const size_t suffix = strlen(BUILTIN_ROW_TAG_SUFFIX);
    while (length > suffix && memcmp(name + length - suffix, BUILTIN_ROW_TAG_SUFFIX, suffix) == 0)
        length -= suffix;
    return length;
}
