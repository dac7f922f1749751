/* Which pages of an image exist. One thread at a time. */
#ifndef SCAN_MEMORY_PAGES_H
#define SCAN_MEMORY_PAGES_H

#include "inject/image.h"
#include "proc/page_runs.h"
#include "scan/memory/ranges.h"

struct page_finder {
    const struct image *image;
    int pagemap;
    bool can_scan;
};

void page_finder_open(struct page_finder *finder, const struct image *image);

/* For shared memory, of which a copy of the process starts with no page. */
void page_finder_open_original(struct page_finder *finder, const struct image *image);

void page_finder_close(struct page_finder *finder);

/* The range is whole pages. Before Linux 6.7, pages that have only been read count too. */
void page_finder_add(struct page_finder *finder, struct address_range range, enum page_kind kind,
                     struct range_list *runs);

#endif
