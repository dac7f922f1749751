/* Turns a reading of RSS into one of PSS, in which each process that maps a page gets an equal part of it. Such
 * readings add up over processes. One thread at a time. */
#ifndef SEGMENT_RSS_PSS_H
#define SEGMENT_RSS_PSS_H

#include "proc/pagemap.h"
#include "segment/rss/rss_reading.h"

/* Of the whole process, in bytes. Any may be UNAVAILABLE. */
struct pss_totals {
    int64_t anonymous, swap; /* its part of those */
    int64_t private_bytes;   /* the pages that it alone maps */
    int64_t anonymous_rss;   /* as statm counts it */
};

/* Reads the totals, and gives the mappings what the kernel's rounding has taken from them. With hundreds of processes
 * that is much of a small one's PSS. */
void pss_read_totals(struct pss_totals *totals, struct smaps *smaps, const char *proc);

/* From the pieces' resident bytes to their part of the mapping's PSS. */
void pss_scale_pieces(const struct vma *vma, struct piece *pieces, size_t count);

/* Replaces what `status` has told the reading. */
void pss_finish(struct pss_totals *totals, struct rss_reading *reading);

/* A later look at statm, as the PSS that it suggests: new anonymous pages are the process's own, while a page of a file
 * may have been counted in another process before. */
struct wire_rss pss_carry(const struct pss_totals *totals, const struct rss_reading *measured, struct wire_rss rss);

#endif
