/* Which allocator a process uses, and so where its blocks are read from. */
#ifndef SCAN_BLOCKS_LAYOUT_H
#define SCAN_BLOCKS_LAYOUT_H

#include "scan/glibc/glibc.h"

/* At least one of the two is there. */
struct heap_layout {
    bool has_map, has_glibc;
    bool may_use_slack; /* as in struct heap_blocks */
    struct wire_block_map map;
    struct glibc glibc;
};

#endif
