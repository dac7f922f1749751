/* Runs of a process's pages, from its pagemap. Safe on any thread. */
#ifndef PROC_PAGE_RUNS_H
#define PROC_PAGE_RUNS_H

#include "base/address_range.h"

enum page_kind {
    PAGES_RESIDENT,
    PAGES_WRITTEN, /* private, and resident or swapped out */
};

/* What only page_runs_read tells of a run. */
#define PAGE_OF_FILE (UINT64_C(1) << 61)
#define PAGE_EXCLUSIVE (UINT64_C(1) << 56)

/* Gets the runs in order of address. */
typedef void page_run_visitor(struct address_range run, uint64_t traits, void *context);

struct page_query {
    int pagemap;
    struct address_range range; /* whole pages */
    enum page_kind kind;
    page_run_visitor *visit;
    void *context;
};

/* Skips what was never touched, and leaves out the shared zero page. It fails before Linux 6.7. */
bool page_runs_scan(const struct page_query *query);

/* Reads an entry for each page. These cannot tell the zero page from a page that is shared with a forked child. */
bool page_runs_read(const struct page_query *query);

#endif
