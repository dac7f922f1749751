#include "cli/run/family/highest.h"

#include "base/bounds.h"
#include "source/range_source.h"
#include "source/source_loading.h"

/* Less than this beside the heap may be no more than code and stacks. */
enum { LEAST_WATCHED = 32 << 20, GROWTH_STEP = 4 };

bool highest_consider(struct highest *highest, const struct catalog_entry *image)
{
    if (highest->source && image->likely_peak_rss <= highest->image.likely_peak_rss)
        return false;
    struct error ignored; /* its file has gone, and the summary will say that the kernel saw a larger process */
    struct source *source = catalog_open(image, &ignored);
    if (!source)
        return false;
    source_close(highest->source);
    highest->source = source;
    highest->image = *image;
    return true;
}

static int64_t beside_heap(const struct catalog_entry *image)
{
    return bounded(image->rss) - bounded(image->heap);
}

/* No symbol is loaded until the source is read. NULL if the process has just gone. */
static struct source *freeze(const struct catalog_entry *image)
{
    struct error ignored;
    struct source *whole = catalog_open(image, &ignored);
    if (!whole)
        return NULL;
    struct snapshot now = {0};
    source_postpone_names(whole, true);
    if (source_now(whole, &now, &ignored))
        return range_source_open(whole, &(struct range){.from = now.time, .until = now.time}, &now);
    source_close(whole);
    return NULL;
}

void highest_watch(struct highest *highest, const struct catalog_entry *image)
{
    const int64_t before = beside_heap(&highest->frozen_image);
    if (beside_heap(image) < larger(before + before / GROWTH_STEP, LEAST_WATCHED))
        return;
    source_close(highest->frozen);
    highest->frozen = freeze(image);
    highest->frozen_image = *image;
}

struct source *highest_frozen(const struct highest *highest)
{
    const struct catalog_entry *frozen = &highest->frozen_image;
    return catalog_same_process(frozen, &highest->image) && frozen->started == highest->image.started ? highest->frozen
                                                                                                      : NULL;
}

void highest_free(struct highest *highest)
{
    source_close(highest->frozen);
    source_close(highest->source);
    highest->source = highest->frozen = NULL;
}
