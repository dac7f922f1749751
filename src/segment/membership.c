#include "segment/membership.h"

#include "base/mem.h"

bool holdings_resize(struct holdings *holdings, size_t count)
{
    if (!MEM_RESERVE(holdings->items, holdings->capacity, count))
        return false;
    for (size_t id = holdings->count; id < count; id++)
        holdings->items[id] = (struct holding){0};
    holdings->count = count;
    return true;
}

static struct holding lesser(struct holding a, struct holding b)
{
    return (struct holding){smaller(a.bytes, b.bytes), smaller(a.blocks, b.blocks)};
}

static struct holding counted_elsewhere(const struct membership *membership, size_t id)
{
    const struct holdings *counted = membership->counted;
    return counted && id < counted->count ? lesser(membership->inherited.items[id], counted->items[id])
                                          : (struct holding){0};
}

/* Nothing tells which blocks from before an attach were inherited. So they are taken to fill the shared anonymous
 * pages, as far as they reach, and are divided as those are. */
static int64_t earlier_elsewhere(const struct membership *membership)
{
    const struct pss_totals *pss = &membership->pss;
    if (membership->measured == 0 || pss->anonymous == UNAVAILABLE || pss->anonymous_rss <= pss->anonymous)
        return 0;
    const int64_t foreign = pss->anonymous_rss - pss->anonymous;
    const int64_t shared = larger(pss->anonymous_rss - bounded(pss->private_bytes), foreign);
    return (int64_t)((double)smaller(membership->earlier, shared) / (double)shared * (double)foreign);
}

int64_t membership_would_leave_out(const struct membership *membership)
{
    int64_t bytes = earlier_elsewhere(membership);
    for (size_t id = 0; id < membership->inherited.count; id++)
        bytes = bounded(bytes + counted_elsewhere(membership, id).bytes);
    return bytes;
}

/* What is not the member's own of one account. Its calls began with one for each inherited block. */
struct foreign {
    int64_t bytes, blocks, allocations;
};

/* Inherited blocks can only go, so at least as many were part of the peak. */
static void take(struct tag_total *total, struct foreign part)
{
    total->bytes = bounded(total->bytes - part.bytes);
    total->blocks = bounded(total->blocks - part.blocks);
    total->peak = larger(total->peak - part.bytes, total->bytes);
    if (total->allocations != UNAVAILABLE)
        total->allocations = larger(total->allocations - part.allocations, 0);
}

static void take_from_tag(struct tag_totals *totals, const struct tag_names *names, uint32_t tag, struct foreign part)
{
    do
        take(&totals->items[tag], part);
    while ((tag = names->tags.items[tag].parent) != 0);
}

static void take_from_rows(struct heap_counters *counters, const struct tag_names *names, const struct wire_key *key,
                           struct foreign part)
{
    if (key->tag >= counters->tags.count || key->tag == WIRE_ID_OUTSIDE)
        return;
    if (key->kind == WIRE_ACCOUNT_EXTERNAL) {
        take(&counters->all_external, part);
        take_from_tag(&counters->external, names, key->tag, part);
    }
    if (key->kind != WIRE_ACCOUNT_HEAP)
        return;
    /* The tags were copied before the accounts, and must still add up to the heap. */
    const struct tag_total *tag = &counters->tags.items[key->tag];
    part.bytes = smaller(part.bytes, tag->bytes);
    part.blocks = smaller(part.blocks, tag->blocks);
    take(&counters->heap, part);
    take_from_tag(&counters->tags, names, key->tag, part);
    take(&counters->summaries.items[names->tags.items[key->tag].summary], part);
    for (size_t set = 0; set < WIRE_SET_COUNT; set++)
        if (key->names[set] < counters->sets[set].count)
            take(&counters->sets[set].items[key->names[set]], part);
}

static void take_from_account(struct account_value *value, struct foreign part)
{
    if (part.bytes > 0 && part.bytes == value->bytes)
        value->variance = 0;
    value->bytes -= part.bytes;
    value->blocks -= part.blocks;
    value->allocations = larger(value->allocations - part.allocations, 0);
}

static bool is_earlier(const struct wire_key *key, const struct tag_names *names)
{
    return key->kind == WIRE_ACCOUNT_HEAP && key->tag < names->tags.count && names->tags.items[key->tag].is_earlier;
}

bool membership_take_own(struct membership *membership, struct heap_counters *counters,
                         const struct section_cache *sections, const struct tag_names *names)
{
    const size_t count = counters->accounts.count;
    const bool is_forked = sections->opened.version > 1 && sections->opened.forked_from != 0;
    if (membership->image != sections->opened.identity.began)
        membership->counted = NULL; /* it was meant for the program before an exec */
    membership->image = sections->opened.identity.began;
    membership->heap = counters->heap.bytes;
    membership->earlier = 0;
    membership->parent = is_forked ? sections->opened.forked_from : 0;
    if (!holdings_resize(&membership->held, count) || !holdings_resize(&membership->inherited, is_forked ? count : 0))
        return false;

    for (size_t id = 0; id < count; id++) {
        const struct wire_account *account = section_item(&sections->copies[WIRE_ACCOUNTS], id);
        struct account_value *value = &counters->accounts.items[id];
        const struct holding held = membership->held.items[id] =
            (struct holding){bounded(value->bytes), bounded(value->blocks)};
        struct foreign part = {0};
        if (is_earlier(&account->key, names)) {
            membership->earlier = held.bytes;
            part.bytes = earlier_elsewhere(membership);
        } else if (is_forked) {
            membership->inherited.items[id] =
                lesser(held, (struct holding){bounded(account->bytes_at_fork), bounded(account->blocks_at_fork)});
            const struct holding counted = counted_elsewhere(membership, id);
            part = (struct foreign){counted.bytes, counted.blocks, bounded(account->blocks_at_fork)};
        }
        if (part.bytes == 0 && part.allocations == 0)
            continue;
        take_from_account(value, part);
        take_from_rows(counters, names, &account->key, part);
    }
    membership->left_out = membership_would_leave_out(membership);
    return true;
}

void membership_limit_untouched(struct rss_reading *reading, const struct heap_counters *counters)
{
    struct untouched *untouched = &reading->untouched;
    for (size_t i = 0; i < untouched->count; i++) {
        struct untouched_account *entry = &untouched->items[i];
        entry->bytes = smaller(entry->bytes, bounded(account_values_at(&counters->accounts, entry->account).bytes));
    }
    if (reading->metrics[METRIC_UNTOUCHED].bytes != UNAVAILABLE)
        reading->metrics[METRIC_UNTOUCHED].bytes = untouched_sum(untouched);
}

struct wire_rss membership_note_rss(struct membership *membership, const struct rss_reading *measured,
                                    struct wire_rss rss)
{
    if (rss.time <= 0)
        return rss;
    membership->rss = rss.resident;
    membership->anonymous = rss.resident - rss.file_backed;
    return pss_carry(&membership->pss, measured, rss);
}

void membership_free(struct membership *membership)
{
    mem_free(membership->held.items);
    mem_free(membership->inherited.items);
}
