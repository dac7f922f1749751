/* Divides one mapping's resident bytes among its owners, by /proc/PID/pagemap. One thread at a time. */
#ifndef PROC_PAGEMAP_H
#define PROC_PAGEMAP_H

#include "proc/smaps.h"

/* A part of a mapping with one owner and one account. */
struct piece {
    uint64_t start, end;
    uint32_t owner, account;
    int64_t resident;
    int64_t doubtful; /* bytes that may be resident or not; if any are left, `resident` is an estimate */
};

struct pagemap {
    const char *proc;
    int fd; /* opened at first need */
    bool opened, can_scan;
    uint64_t page_size;
    uint64_t budget; /* pages that may still be read one by one */
};

void pagemap_begin(struct pagemap *pagemap, const char *proc);
void pagemap_end(struct pagemap *pagemap);

/* The pieces make up the whole mapping. Afterwards their `resident` adds up to the mapping's. Returns whether all the
 * doubt that is left lies among the pieces of one owner, whose sum is then exact. */
bool pagemap_split_rss(struct pagemap *pagemap, const struct vma *vma, struct piece *pieces, size_t count);

#endif
