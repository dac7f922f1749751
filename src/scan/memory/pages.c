#include "scan/memory/pages.h"

#include "proc/tasks.h"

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
    *finder = finder_in(image, procfs_folder_of(tasks_find_live(image->pid)).path);
}

void page_finder_close(struct page_finder *finder)
{
    if (finder->pagemap >= 0)
        close(finder->pagemap);
}

static void add_run(struct address_range run, uint64_t traits, void *runs)
{
    (void)traits;
    range_list_append(runs, run);
}

void page_finder_add(struct page_finder *finder, struct address_range range, enum page_kind kind,
                     struct range_list *runs)
{
    if (image_has_saved(finder->image, range.start)) {
        range_list_append(runs, range);
        return;
    }
    const struct page_query query = {finder->pagemap, range, kind, add_run, runs};
    finder->can_scan = finder->can_scan && page_runs_scan(&query);
    if (!finder->can_scan)
        page_runs_read(&query);
}
