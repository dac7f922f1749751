/* The groups of rows in a snapshot. */
#ifndef SNAPSHOT_GROUP_ID_H
#define SNAPSHOT_GROUP_ID_H

enum group_id {
    GROUP_DEFAULT,  /* every tag; beside Total, TrackedTotal and Untracked, the INFO row Heap sums the tags */
    GROUP_SUMMARY,  /* the same, with summary groups in place of the tags */
    GROUP_PLATFORM, /* External and its children are INFO rows */
    GROUP_OVERHEAD, /* Total, which is LLMOverhead, and a RESIDENT row for each part */
    GROUP_ASSETS,   /* a set is flat, and holds only TAG rows, which add up to the heap */
    GROUP_ASSET_CLASSES,
    GROUP_THREADS,
    GROUP_SIZES,
    GROUP_MODULES,
    GROUP_FUNCTIONS,
    GROUP_PLATFORM_THREADS, /* the same four for the program's own mappings, named "PlatformThreads" and so on */
    GROUP_PLATFORM_SIZES,
    GROUP_PLATFORM_MODULES,
    GROUP_PLATFORM_FUNCTIONS,
    GROUP_COUNT,
    GROUP_FIRST_SET = GROUP_ASSETS,
    GROUP_FIRST_PLATFORM_SET = GROUP_PLATFORM_THREADS,
};

#endif
