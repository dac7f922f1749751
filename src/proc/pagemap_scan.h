/* The kernel's PAGEMAP_SCAN call, which came with Linux 6.7 and which older headers lack. */
#ifndef PROC_PAGEMAP_SCAN_H
#define PROC_PAGEMAP_SCAN_H

#include <stdint.h>
#include <sys/ioctl.h>

struct scan_request {
    uint64_t size, flags, start, end, walk_end, runs, run_capacity, max_pages;
    uint64_t inverted, required, any_of, returned;
};

struct scan_run {
    uint64_t start, end, categories;
};

enum { SCAN_OF_FILE = 1 << 2, SCAN_PRESENT = 1 << 3, SCAN_SWAPPED = 1 << 4, SCAN_ZERO_PAGE = 1 << 5 };
#define SCAN_CALL _IOWR('f', 16, struct scan_request)

/* The bits of a plain entry, for older kernels. */
#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_SWAPPED (UINT64_C(1) << 62)

#endif
