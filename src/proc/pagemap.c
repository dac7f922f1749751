#include "proc/pagemap.h"

#include "base/bounds.h"
#include "proc/page_runs.h"
#include "proc/procfs.h"
#include "snapshot/snapshot.h"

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

struct tally {
    struct piece *piece; /* in which the last run ended */
    const struct piece *last;
    uint64_t certain; /* the traits of a page that RSS surely counts */
};

static void credit_run(struct address_range run, uint64_t traits, void *context)
{
    (void)traits;
    struct tally *tally = context;
    for (;; tally->piece++) {
        if (run.start < tally->piece->end) {
            const uint64_t end = run.end < tally->piece->end ? run.end : tally->piece->end;
            tally->piece->resident += (int64_t)(end - run.start);
            run.start = end;
        }
        if (run.start >= run.end || tally->piece == tally->last)
            return;
    }
}

/* One walk serves the whole mapping, so the cost does not follow the number of pieces. */
static bool scan(const struct pagemap *pagemap, struct piece *piece, const struct piece *last)
{
    struct tally tally = {.piece = piece, .last = last};
    return page_runs_scan(
        &(struct page_query){pagemap->fd, {piece->start, last->end}, PAGES_RESIDENT, credit_run, &tally});
}

static void credit_or_doubt(struct address_range run, uint64_t traits, void *context)
{
    const struct tally *tally = context;
    *(traits & tally->certain ? &tally->piece->resident : &tally->piece->doubtful) += (int64_t)(run.end - run.start);
}

static bool read_entries(struct pagemap *pagemap, const struct vma *vma, struct piece *piece)
{
    const uint64_t pages = piece->end / pagemap->page_size - piece->start / pagemap->page_size;
    if (pages > pagemap->budget)
        return false;
    pagemap->budget -= pages;
    piece->resident = piece->doubtful = 0;
    struct tally tally = {.piece = piece, .certain = PAGE_EXCLUSIVE | (vma->inode != 0 ? PAGE_OF_FILE : 0)};
    return page_runs_read(
        &(struct page_query){pagemap->fd, {piece->start, piece->end}, PAGES_RESIDENT, credit_or_doubt, &tally});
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
