#include "proc/pagemap.h"

#include "base/bounds.h"
#include "base/mem.h"
#include "proc/pagemap_scan.h"
#include "proc/procfs.h"
#include "snapshot/snapshot.h"

#include <sys/syscall.h>
#include <unistd.h>

/* About a fifth of a second. */
enum { PAGE_BUDGET = 16 << 20 };

void pagemap_begin(struct pagemap *pagemap, const char *proc)
{
    *pagemap = (struct pagemap){
        .proc = proc, .fd = -1, .can_scan = true, .page_size = (uint64_t)getpagesize(), .budget = PAGE_BUDGET};
}

void pagemap_end(struct pagemap *pagemap)
{
    if (pagemap->fd >= 0)
        close(pagemap->fd);
}

static int64_t size_of(const struct piece *piece)
{
    return bounded((int64_t)(piece->end - piece->start));
}

/* Returns the piece in which the run ends. */
static struct piece *credit_run(struct piece *piece, const struct piece *last, struct scan_run run)
{
    for (;; piece++) {
        if (run.start < piece->end) {
            const uint64_t end = run.end < piece->end ? run.end : piece->end;
            piece->resident += (int64_t)(end - run.start);
            run.start = end;
        }
        if (run.start >= run.end || piece == last)
            return piece;
    }
}

/* PAGEMAP_SCAN skips what was never touched, and knows the shared zero page, which RSS leaves out. One walk serves the
 * whole mapping, so the cost does not follow the number of pieces. */
static bool scan(const struct pagemap *pagemap, struct piece *piece, const struct piece *last)
{
    struct scan_run runs[128] = {{0}};
    struct scan_request request = {.size = sizeof request,
                                   .end = last->end,
                                   .runs = (uintptr_t)runs,
                                   .run_capacity = COUNT_OF(runs),
                                   .inverted = SCAN_ZERO_PAGE,
                                   .required = SCAN_PRESENT | SCAN_ZERO_PAGE,
                                   .returned = SCAN_PRESENT};
    for (request.start = piece->start; request.start < last->end; request.start = request.walk_end) {
        const int count = (int)syscall(SYS_ioctl, pagemap->fd, SCAN_CALL, &request); /* libcs differ on its type */
        if (count < 0 || request.walk_end <= request.start)
            return false;
        for (int i = 0; i < count; i++)
            piece = credit_run(piece, last, runs[i]);
        if ((size_t)count < COUNT_OF(runs))
            break;
    }
    return true;
}

/* Plain entries cannot tell the zero page from a page that is shared with a forked child. */
static bool read_entries(struct pagemap *pagemap, const struct vma *vma, struct piece *piece)
{
    const uint64_t certain = PAGE_EXCLUSIVE | (vma->inode != 0 ? PAGE_OF_FILE : 0);
    const uint64_t first = piece->start / pagemap->page_size, end = piece->end / pagemap->page_size;
    if (end - first > pagemap->budget)
        return false;
    pagemap->budget -= end - first;

    uint64_t entries[1024];
    piece->resident = piece->doubtful = 0;
    for (uint64_t page = first; page < end; page += COUNT_OF(entries)) {
        const size_t count = (size_t)smaller((int64_t)(end - page), COUNT_OF(entries));
        const size_t size = count * sizeof *entries;
        if (pread(pagemap->fd, entries, size, (off_t)(page * sizeof *entries)) != (ssize_t)size)
            return false;
        for (size_t i = 0; i < count; i++)
            if (entries[i] & PAGE_PRESENT)
                *(entries[i] & certain ? &piece->resident : &piece->doubtful) += (int64_t)pagemap->page_size;
    }
    return true;
}

static void count_pages(struct pagemap *pagemap, const struct vma *vma, struct piece *pieces, size_t count)
{
    if (!pagemap->opened)
        pagemap->fd = procfs_descriptor(pagemap->proc, "pagemap");
    pagemap->opened = true;
    pagemap->can_scan = pagemap->can_scan && scan(pagemap, pieces, &pieces[count - 1]);
    for (size_t i = 0; !pagemap->can_scan && i < count; i++) {
        if (!read_entries(pagemap, vma, &pieces[i])) {
            pieces[i].resident = 0;
            pieces[i].doubtful = size_of(&pieces[i]);
        }
    }
}

/* One share of `*amount`, by weight. The last weight takes all that is left, so nothing is lost to rounding. */
static int64_t take_share(int64_t *amount, int64_t weight, int64_t *weights)
{
    int64_t share = *amount;
    if (weight < *weights)
        share = (int64_t)((double)*amount * ((double)weight / (double)*weights)) & -INT64_C(1024);
    *amount -= share;
    *weights -= weight;
    return share;
}

/* The mapping's Rss says how many of the doubtful pages count. Pages also come and go between the two readings. */
static void fit(struct piece *pieces, size_t count, int64_t resident, struct piece *largest)
{
    int64_t certain = 0, doubtful = 0;
    size_t doubtful_pieces = 0;
    for (size_t i = 0; i < count; i++) {
        certain += pieces[i].resident;
        doubtful += pieces[i].doubtful;
        doubtful_pieces += pieces[i].doubtful > 0;
    }
    int64_t extra = smaller(larger(resident - certain, 0), doubtful);
    const bool is_certain = extra == 0 || extra == doubtful || doubtful_pieces == 1;
    int64_t found = certain + extra;
    for (size_t i = 0; i < count; i++) {
        pieces[i].resident += take_share(&extra, pieces[i].doubtful, &doubtful);
        if (is_certain)
            pieces[i].doubtful = 0;
    }

    if (found == 0)
        largest->resident = resident;
    else if (found != resident)
        for (size_t i = 0; i < count; i++)
            pieces[i].resident = take_share(&resident, pieces[i].resident, &found);
}

static bool one_owner_has_the_doubt(const struct piece *pieces, size_t count)
{
    const struct piece *previous = NULL;
    for (size_t i = 0; i < count; i++) {
        if (pieces[i].doubtful == 0)
            continue;
        if (previous && previous->owner != pieces[i].owner)
            return false;
        previous = &pieces[i];
    }
    return true;
}

bool pagemap_split_rss(struct pagemap *pagemap, const struct vma *vma, struct piece *pieces, size_t count)
{
    const bool full = (uint64_t)vma->resident == vma->end - vma->start;
    struct piece *largest = pieces;
    for (size_t i = 0; i < count; i++) {
        pieces[i].resident = full ? size_of(&pieces[i]) : 0;
        pieces[i].doubtful = 0;
        if (size_of(&pieces[i]) > size_of(largest))
            largest = &pieces[i];
    }
    if (full || vma->resident == 0)
        return true;
    if (count > 1)
        count_pages(pagemap, vma, pieces, count);
    fit(pieces, count, vma->resident, largest);
    return one_owner_has_the_doubt(pieces, count);
}
