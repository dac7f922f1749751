#include "console/views/row_meanings.h"

#include "snapshot/snapshot.h"

/* After the usual meaning come those that replace it. */
static const struct meaning {
    const char *usual;
    const char *in_platform, *in_overhead, *in_set, *if_negative;
} meanings[BUILTIN_COUNT] = {
    [BUILTIN_TOTAL] = {.usual = "resident memory (RSS), less the tracker's own",
                       .in_platform = "all of the process's resident memory (RSS)",
                       .in_overhead = "all of the tracker's own resident memory"},
    [BUILTIN_TRACKED_TOTAL] = {.usual = "resident memory whose owner is known"},
    [BUILTIN_UNTRACKED] = {.usual = "resident memory whose owner is not known"},
    [BUILTIN_HEAP] = {.usual = "all live allocations: the sum of the tags"},

    [BUILTIN_UNTAGGED] = {.usual = "live allocations that have no tag",
                          .in_platform = "the program's own mappings that have no tag",
                          .in_set = "allocated outside any scope of this set"},
    [BUILTIN_OTHER] = {.usual = "past a limit, or under an empty or unknown tag"},
    [BUILTIN_EARLIER] = {.usual = "allocated before this set or the tracker began"},
    [BUILTIN_UNNAMED] = {.usual = "allocated under a name that is empty"},
    [BUILTIN_UNKNOWN_MODULE] = {.usual = "allocated by code in no file, such as a JIT's"},

    [BUILTIN_FMALLOC] = {.usual = "resident pages that malloc holds, in use or not"},
    [BUILTIN_FMALLOC_UNUSED] = {.usual = "held by malloc, but not in use",
                                .if_negative = "negative: heap untouched or swapped out"},
    [BUILTIN_MAPPINGS] = {.usual = "resident memory that the program mapped itself"},
    [BUILTIN_PROGRAM_SIZE] = {.usual = "code and data of the program and libraries"},
    [BUILTIN_THREAD_STACK] = {.usual = "the resident part of the threads' stacks"},
    [BUILTIN_MMIO] = {.usual = "the resident part of memory-mapped files"},
    [BUILTIN_OVERHEAD] = {.usual = "the tracker's own resident memory"},

    [BUILTIN_DALVIK_HEAP] = {.usual = "Java objects in Android's runtime (ART)"},
    [BUILTIN_DALVIK_OTHER] = {.usual = "class tables and other Java bookkeeping"},
    [BUILTIN_ART_CODE] = {.usual = "Java code: dex and oat files, images, JIT cache"},
    [BUILTIN_ASHMEM] = {.usual = "shared memory, by ashmem or memfd"},
    [BUILTIN_GFX_DEV] = {.usual = "mappings of the GPU's driver, and dma-bufs"},

    [BUILTIN_EXTERNAL] = {.usual = "reported memory outside RSS, such as a GPU's"},
    [BUILTIN_EXTERNAL_OTHER] = {.usual = "past a limit, or under an unknown tag"},
    [BUILTIN_OS_AVAILABLE] = {.usual = "memory that the machine or cgroup has left"},
    [BUILTIN_VIRTUAL_MEMORY] = {.usual = "address space, resident or not"},
    [BUILTIN_WORKING_SET] = {.usual = "RSS, with the kernel's record of its peak"},
    [BUILTIN_PAGEFILE] = {.usual = "anonymous resident memory plus swap"},
    [BUILTIN_SWAP] = {.usual = "the process's memory that is swapped out"},
    [BUILTIN_CGROUP_LIMIT] = {.usual = "the memory limit of the process's cgroup"},
    [BUILTIN_CGROUP_USED] = {.usual = "all that counts against that limit"},
    [BUILTIN_CGROUP_OWN] = {.usual = "this process's anonymous memory"},
    [BUILTIN_CGROUP_OTHERS] = {.usual = "their anonymous memory"},
    [BUILTIN_CGROUP_TMPFS] = {.usual = "files in tmpfs, and shared memory"},
    [BUILTIN_CGROUP_CACHE] = {.usual = "cached files, which give way"},
    [BUILTIN_CGROUP_KERNEL] = {.usual = "page tables, slabs, sockets"},
    [BUILTIN_CGROUP_REST] = {.usual = "such as pages charged in advance"},

    [BUILTIN_OVERHEAD_MAP] = {.usual = "the tracker's record of each live block"},
    [BUILTIN_OVERHEAD_TABLES] = {.usual = "the tracker's tables of names, tags and mappings"},
    [BUILTIN_OVERHEAD_THREADS] = {.usual = "each thread's tag stack and caches"},
    [BUILTIN_OVERHEAD_SEGMENT] = {.usual = "the shared memory that llmtop reads"},
    [BUILTIN_OVERHEAD_LIBRARY] = {.usual = "libllm's own code and data"},
    [BUILTIN_OVERHEAD_CSV] = {.usual = "the thread that writes CSV for -LLMCSV"},

    [BUILTIN_UNUSED_FREE] = {.usual = "malloc's free blocks and headers",
                             .if_negative = "negative: small blocks untouched"},
    [BUILTIN_UNUSED_UNTOUCHED] = {.usual = "in the tags, but not resident"},
    [BUILTIN_UNUSED_POOLS] = {.usual = "unused in the program's pools", .if_negative = "negative: pools counted twice"},
    [BUILTIN_UNUSED_PAUSED] = {.usual = "allocated during a pause"},
    [BUILTIN_UNUSED_OWN_MALLOC] = {.usual = "its own malloc, used or free"},
};

const char *row_meaning(enum group_id group, enum builtin_row id, int64_t bytes)
{
    const struct meaning *meaning = &meanings[id];
    if (meaning->if_negative && bytes < 0 && bytes != UNAVAILABLE)
        return meaning->if_negative;
    const char *in_group = group == GROUP_PLATFORM    ? meaning->in_platform
                           : group == GROUP_OVERHEAD  ? meaning->in_overhead
                           : group >= GROUP_FIRST_SET ? meaning->in_set
                                                      : NULL;
    return in_group ? in_group : meaning->usual;
}
