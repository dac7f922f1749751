#include "segment/rss/block_residency.h"

#include "base/mem.h"

/* Where pagemap must be read page by page, this much address space costs about as much as smaps did. */
#define LEAST_BUDGET (INT64_C(1) << 30)
enum { BUDGET_PER_RESIDENT = 4 };

static struct owned_range whole_pages(const struct wire_listed_block *block, uint64_t page_size)
{
    const uint64_t start = block->address, end = start + (uint64_t)listed_block_size(block);
    if (end - start < 2 * page_size)
        return (struct owned_range){0};
    return (struct owned_range){.start = (start + page_size - 1) & -page_size, .end = end & -page_size};
}

static bool cut_into_spans(struct block_residency *blocks, const struct section_copy *listed, uint64_t page_size)
{
    const size_t most = 2 * (size_t)listed->count;
    if (!MEM_RESERVE(blocks->spans, blocks->span_capacity, most) ||
        !MEM_RESERVE(blocks->absent, blocks->absent_capacity, most) ||
        !MEM_RESERVE(blocks->pieces, blocks->piece_capacity, most + 1))
        return false;
    size_t count = 0;
    for (size_t i = 0; i < listed->count; i++) {
        const struct owned_range pages = whole_pages(section_item(listed, i), page_size);
        if (pages.start < pages.end) {
            blocks->spans[count++].start = pages.start;
            blocks->spans[count++].start = pages.end;
        }
    }
    owned_ranges_sort(blocks->spans, count);
    for (size_t i = 0; i < count; i++) {
        blocks->spans[i].end = i + 1 < count ? blocks->spans[i + 1].start : UINT64_MAX;
        blocks->spans[i].account = 0;
        blocks->absent[i] = 0;
    }
    blocks->span_count = count;
    return true;
}

/* The first span that ends above the address; the last one never ends. */
static size_t span_at(const struct block_residency *blocks, uint64_t address)
{
    size_t low = 0, high = blocks->span_count - 1;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (blocks->spans[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* A span's `account` becomes the number of blocks that hold it. */
static void count_holders(struct block_residency *blocks, const struct section_copy *listed, uint64_t page_size)
{
    for (size_t i = 0; i < listed->count; i++) {
        const struct owned_range pages = whole_pages(section_item(listed, i), page_size);
        if (pages.start < pages.end) {
            blocks->spans[span_at(blocks, pages.start)].account++;
            blocks->spans[span_at(blocks, pages.end)].account--;
        }
    }
    for (size_t i = 1; i < blocks->span_count; i++)
        blocks->spans[i].account += blocks->spans[i - 1].account;
}

/* A piece's `owner` is its span, and its `account` is 0 outside all blocks. Returns 0 if the mapping has no block. */
static size_t cut_into_pieces(struct block_residency *blocks, const struct vma *vma)
{
    size_t count = 0;
    bool has_block = false;
    for (uint64_t at = vma->start; at < vma->end; at = blocks->pieces[count++].end) {
        const size_t index = span_at(blocks, at);
        const struct owned_range *span = &blocks->spans[index];
        const bool inside = span->start <= at;
        const uint64_t end = inside ? span->end : span->start;
        blocks->pieces[count] = (struct piece){.start = at,
                                               .end = end < vma->end ? end : vma->end,
                                               .owner = (uint32_t)index,
                                               .account = inside ? span->account : 0};
        has_block |= blocks->pieces[count].account != 0;
    }
    return has_block ? count : 0;
}

/* Returns the bytes that may have been put in the wrong block. */
static int64_t measure_mapping(struct block_residency *blocks, struct pagemap *pagemap, const struct vma *vma)
{
    const size_t count = (vma->flags & VMA_HUGE_TLB) ? 0 : cut_into_pieces(blocks, vma);
    if (count == 0)
        return 0;
    pagemap_split_rss(pagemap, vma, blocks->pieces, count);
    int64_t doubt = 0;
    for (const struct piece *piece = blocks->pieces; piece < blocks->pieces + count; piece++) {
        if (piece->account == 0)
            continue;
        const int64_t absent = bounded((int64_t)(piece->end - piece->start)) - piece->resident;
        blocks->absent[piece->owner] = bounded(blocks->absent[piece->owner] + bounded(absent));
        doubt = bounded(doubt + piece->doubtful);
    }
    return smaller(doubt, smaller(vma->resident, bounded((int64_t)(vma->end - vma->start)) - vma->resident));
}

static bool charge_accounts(struct block_residency *blocks, const struct section_copy *listed, uint64_t page_size,
                            struct untouched *untouched)
{
    int64_t below = 0;
    for (size_t i = 0; i < blocks->span_count; i++) {
        const int64_t absent = blocks->absent[i];
        blocks->absent[i] = below;
        below = bounded(below + absent);
    }
    for (size_t i = 0; i < listed->count; i++) {
        const struct wire_listed_block *block = section_item(listed, i);
        const struct owned_range pages = whole_pages(block, page_size);
        const int64_t bytes = blocks->absent[span_at(blocks, pages.end)] - blocks->absent[span_at(blocks, pages.start)];
        if (!untouched_add(untouched, &(struct untouched_account){.account = block->account, .bytes = bytes}) ||
            !untouched_add(untouched, &(struct untouched_account){.account = block->estimate, .bytes = bytes}))
            return false;
    }
    return true;
}

bool block_residency_measure(struct block_residency *blocks, const char *proc, const struct smaps *smaps,
                             const struct section_copy *listed, struct rss_reading *reading)
{
    struct rss_metric *metrics = reading->metrics, *doubt = &metrics[METRIC_UNTOUCHED_DOUBT];
    struct pagemap pagemap;
    pagemap_begin(&pagemap, proc);
    pagemap.budget = (uint64_t)(LEAST_BUDGET + BUDGET_PER_RESIDENT * metrics[METRIC_RSS].bytes) / pagemap.page_size;
    metrics[METRIC_LISTED].bytes = listed_blocks_size(listed);
    doubt->bytes = 0;
    if (!cut_into_spans(blocks, listed, pagemap.page_size))
        return false;
    if (blocks->span_count == 0)
        return true;
    count_holders(blocks, listed, pagemap.page_size);
    for (size_t i = 0; i < smaps->count; i++)
        doubt->bytes = bounded(doubt->bytes + measure_mapping(blocks, &pagemap, &smaps->vmas[i]));
    pagemap_end(&pagemap);
    return charge_accounts(blocks, listed, pagemap.page_size, &reading->untouched);
}

void block_residency_free(struct block_residency *blocks)
{
    mem_free(blocks->spans);
    mem_free(blocks->absent);
    mem_free(blocks->pieces);
}
