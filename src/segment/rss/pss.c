#include "segment/rss/pss.h"

#include "proc/procfs.h"
#include "snapshot/row_values.h"

enum { ROUNDING = 1024 };

static bool is_shared(const struct vma *vma)
{
    return vma->proportional < vma->resident;
}

static void undo_rounding(struct smaps *smaps, int64_t total)
{
    int64_t missing = total, shared = 0;
    for (const struct vma *vma = smaps->vmas; vma < smaps->vmas + smaps->count; vma++) {
        missing = bounded(missing - vma->proportional);
        shared += is_shared(vma);
    }
    /* Any more came between the two readings. */
    missing = smaller(missing, shared * (ROUNDING - 1));
    for (struct vma *vma = smaps->vmas; shared > 0; vma++) {
        if (!is_shared(vma))
            continue;
        const int64_t part = missing / shared--;
        vma->proportional += part;
        missing -= part;
    }
}

void pss_read_totals(struct pss_totals *totals, struct smaps *smaps, const char *proc)
{
    enum { PSS, ANONYMOUS, SWAP, CLEAN, DIRTY, KEYS };
    static const char *const keys[KEYS] = {"Pss:", "Pss_Anon:", "SwapPss:", "Private_Clean:", "Private_Dirty:"};
    int64_t values[KEYS];
    procfs_numbers(proc, "smaps_rollup", keys, values, KEYS);
    undo_rounding(smaps, bounded(values[PSS]));
    *totals = (struct pss_totals){
        .anonymous = values[ANONYMOUS], .swap = values[SWAP], .private_bytes = value_add(values[CLEAN], values[DIRTY])};
}

void pss_scale_pieces(const struct vma *vma, struct piece *pieces, size_t count)
{
    int64_t resident = vma->resident, proportional = vma->proportional;
    for (struct piece *piece = pieces; piece < pieces + count && proportional < resident; piece++) {
        const int64_t part = (int64_t)((double)piece->resident / (double)resident * (double)proportional);
        resident -= piece->resident;
        proportional -= part;
        piece->resident = part;
    }
}

void pss_finish(struct pss_totals *totals, struct rss_reading *reading)
{
    struct rss_metric *metrics = reading->metrics;
    totals->anonymous_rss = value_subtract(metrics[METRIC_PAGEFILE].bytes, metrics[METRIC_SWAP].bytes);
    metrics[METRIC_COUNTED_RSS].bytes = metrics[METRIC_RSS].bytes;
    metrics[METRIC_SWAP].bytes = totals->swap;
    metrics[METRIC_PAGEFILE].bytes = value_add(totals->anonymous, totals->swap);
}

struct wire_rss pss_carry(const struct pss_totals *totals, const struct rss_reading *measured, struct wire_rss rss)
{
    const int64_t pss = measured->metrics[METRIC_RSS].bytes;
    if (pss == UNAVAILABLE || totals->anonymous_rss == UNAVAILABLE)
        return (struct wire_rss){0};
    const int64_t growth = rss.resident - rss.file_backed - totals->anonymous_rss;
    rss.file_backed = pss - bounded(totals->anonymous);
    rss.resident = larger(pss + growth, rss.file_backed);
    return rss;
}
