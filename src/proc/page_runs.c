#include "proc/page_runs.h"

#include "base/bounds.h"
#include "base/mem.h"
#include "proc/pagemap_scan.h"

#include <sys/syscall.h>
#include <unistd.h>

bool page_runs_scan(const struct page_query *query)
{
    struct scan_run runs[128] = {{0}};
    const uint64_t unwanted = SCAN_ZERO_PAGE | (query->kind == PAGES_WRITTEN ? SCAN_OF_FILE : 0);
    struct scan_request request = {.size = sizeof request,
                                   .start = query->range.start,
                                   .end = query->range.end,
                                   .runs = (uintptr_t)runs,
                                   .run_capacity = COUNT_OF(runs),
                                   .inverted = unwanted,
                                   .required = unwanted,
                                   .any_of = SCAN_PRESENT | (query->kind == PAGES_WRITTEN ? SCAN_SWAPPED : 0)};
    while (request.start < request.end) {
        const long count = syscall(SYS_ioctl, query->pagemap, SCAN_CALL, &request); /* libcs differ on its type */
        if (count < 0)
            return false;
        for (long i = 0; i < count; i++)
            query->visit((struct address_range){runs[i].start, runs[i].end}, 0, query->context);
        request.start = (size_t)count < COUNT_OF(runs) ? request.end : runs[count - 1].end;
    }
    return true;
}

static bool is_of_kind(uint64_t entry, enum page_kind kind)
{
    if (kind == PAGES_RESIDENT)
        return entry & PAGE_PRESENT;
    return (entry & (PAGE_PRESENT | PAGE_SWAPPED)) && !(entry & PAGE_OF_FILE);
}

bool page_runs_read(const struct page_query *query)
{
    const uint64_t page = (uint64_t)getpagesize(), traits = PAGE_PRESENT | PAGE_SWAPPED | PAGE_OF_FILE | PAGE_EXCLUSIVE;
    uint64_t entries[1024];
    for (uint64_t at = query->range.start; at < query->range.end; at += COUNT_OF(entries) * page) {
        const size_t count = (size_t)smaller((int64_t)((query->range.end - at) / page), COUNT_OF(entries));
        const size_t size = count * sizeof *entries;
        if (pread(query->pagemap, entries, size, (off_t)(at / page * sizeof *entries)) != (ssize_t)size)
            return false;
        for (size_t first = 0, end = 0; first < count; first = end) {
            while (end < count && ((entries[end] ^ entries[first]) & traits) == 0)
                end++;
            if (is_of_kind(entries[first], query->kind))
                query->visit((struct address_range){at + first * page, at + end * page}, entries[first] & traits,
                             query->context);
        }
    }
    return true;
}
