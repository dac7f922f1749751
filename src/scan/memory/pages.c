#include "scan/memory/pages.h"

#include "base/mem.h"
#include "proc/pagemap_scan.h"

#include <sys/syscall.h>
#include <unistd.h>

static struct page_finder finder_in(const struct image *image, const char *proc)
{
    return (struct page_finder){.image = image, .pagemap = procfs_descriptor(proc, "pagemap"), .can_scan = true};
}

void page_finder_open(struct page_finder *finder, const struct image *image)
{
    *finder = finder_in(image, image->proc.path);
}

void page_finder_open_original(struct page_finder *finder, const struct image *image)
{
    *finder = finder_in(image, procfs_folder_of(image->pid).path);
}

void page_finder_close(struct page_finder *finder)
{
    if (finder->pagemap >= 0)
        close(finder->pagemap);
}

/* Returns how far it got, which is to the end unless the kernel lacks the call. */
static uint64_t add_by_scan(struct page_finder *finder, struct address_range range, enum page_kind kind,
                            struct range_list *runs)
{
    struct scan_run found[128] = {{0}};
    const uint64_t unwanted = SCAN_ZERO_PAGE | (kind == PAGES_WRITTEN ? SCAN_OF_FILE : 0);
    struct scan_request request = {.size = sizeof request,
                                   .start = range.start,
                                   .end = range.end,
                                   .runs = (uintptr_t)found,
                                   .run_capacity = COUNT_OF(found),
                                   .inverted = unwanted,
                                   .required = unwanted,
                                   .any_of = SCAN_PRESENT | (kind == PAGES_WRITTEN ? SCAN_SWAPPED : 0)};
    while (finder->can_scan && request.start < range.end) {
        const long count = syscall(SYS_ioctl, finder->pagemap, SCAN_CALL, &request);
        finder->can_scan = count >= 0;
        for (long i = 0; i < count; i++)
            range_list_append(runs, (struct address_range){found[i].start, found[i].end});
        if (count >= 0)
            request.start = (size_t)count < COUNT_OF(found) ? range.end : found[count - 1].end;
    }
    return request.start;
}

static void add_by_entries(const struct page_finder *finder, struct address_range range, enum page_kind kind,
                           struct range_list *runs)
{
    const uint64_t page = (uint64_t)getpagesize(), wanted = PAGE_PRESENT | (kind == PAGES_WRITTEN ? PAGE_SWAPPED : 0);
    const uint64_t unwanted = kind == PAGES_WRITTEN ? PAGE_OF_FILE : 0;
    uint64_t entries[1024];
    size_t count;
    for (uint64_t at = range.start; at < range.end; at += count * page) {
        const uint64_t left = (range.end - at) / page;
        const ssize_t size =
            pread(finder->pagemap, entries, (left < COUNT_OF(entries) ? left : COUNT_OF(entries)) * sizeof *entries,
                  (off_t)(at / page * sizeof *entries));
        if (size <= 0)
            return;
        count = (size_t)size / sizeof *entries;
        for (size_t first = 0, end = 0; first < count; first = ++end) {
            while (end < count && (entries[end] & wanted) && !(entries[end] & unwanted))
                end++;
            if (end > first)
                range_list_append(runs, (struct address_range){at + first * page, at + end * page});
        }
    }
}

void page_finder_add(struct page_finder *finder, struct address_range range, enum page_kind kind,
                     struct range_list *runs)
{
    if (image_has_saved(finder->image, range.start)) {
        range_list_append(runs, range);
        return;
    }
    range.start = add_by_scan(finder, range, kind, runs);
    add_by_entries(finder, range, kind, runs);
}
