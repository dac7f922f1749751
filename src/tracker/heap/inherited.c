#include "tracker/heap/inherited.h"

#include "base/bounds.h"
#include "tracker/heap/earlier.h"
#include "tracker/heap/gauges.h"
#include "tracker/heap/heap.h"
#include "tracker/heap/manual_allocs.h"

#include <string.h>

/* With more, saving would cost a parent whose children only call exec too much. */
enum { MOST_ACCOUNTS_TO_SAVE = 1 << 16 };

struct saved_totals {
    int64_t bytes_at_fork, blocks_at_fork;
    struct wire_change all; /* from nothing */
};

struct inherited inherited;

static struct saved_totals *totals_at(uint32_t account)
{
    return chunked_array_item(&inherited.totals, sizeof(struct saved_totals), account);
}

static bool make_room(uint32_t account)
{
    for (; inherited.count <= account; inherited.count++)
        if (!chunked_array_reserve(&inherited.totals, sizeof(struct saved_totals), inherited.count, WIRE_PART_TABLES))
            return false;
    return true;
}

/* A page that is left as it is stays shared with the earlier children. */
static void save_account(uint32_t account)
{
    const struct wire_account *shown = SEGMENT_ITEM(struct wire_account, WIRE_ACCOUNTS, account);
    const struct saved_totals totals = {
        shown->bytes, shown->blocks, {.bytes = shown->bytes, .allocations = shown->blocks}};
    if (memcmp(totals_at(account), &totals, sizeof totals) != 0)
        *totals_at(account) = totals;
}

void inherited_save(void)
{
    if (inherited.is_saved || !os_is_single_threaded() || accounts_has(MOST_ACCOUNTS_TO_SAVE))
        return;
    if (self.thread)
        thread_counters_close(&self.thread->counters);
    for (uint32_t account = 1; accounts_has(account); account++) {
        if (!make_room(account))
            return;
        save_account(account);
    }
    inherited.growth = 0;
    inherited.is_saved = true;
}

void inherited_count(uint32_t account, struct wire_change change)
{
    if (!make_room(account)) {
        inherited_forget();
        return;
    }
    struct saved_totals *totals = totals_at(account);
    const int64_t before = totals->all.bytes - totals->bytes_at_fork;
    inherited.growth += larger(before + change.bytes, 0) - larger(before, 0);
    wire_change_add(&totals->all, change);
}

static void count_sample(struct block block, void *unused)
{
    (void)unused;
    sample_count(block.sample, block.size, true);
}

static void post_saved(struct batch *batch)
{
    for (uint32_t account = 1; account < inherited.count; account++)
        if ((totals_at(account)->all.allocations != 0 || totals_at(account)->all.bytes != 0) &&
            accounts_key(account)->kind != WIRE_ACCOUNT_ESTIMATE)
            gauges_post(batch, account, totals_at(account)->all);
    block_table_visit_locked(&heap_blocks, count_sample, NULL);
    manual_allocs_visit(block_table_visit_locked, count_sample, NULL);
}

struct recount {
    struct batch *batch;
    uint32_t account;
    struct wire_change change;
};

/* Neighbours often share an account, so a run of them is posted as one. */
static void recount_block(struct block block, void *context)
{
    struct recount *run = context;
    if (block.account != run->account) {
        gauges_post(run->batch, run->account, run->change);
        *run = (struct recount){.batch = run->batch, .account = block.account};
    }
    wire_change_add(&run->change, change_of_allocation(block.size));
    count_sample(block, NULL);
}

static void recount(struct batch *batch)
{
    struct recount run = {.batch = batch};
    block_table_visit(&heap_blocks, recount_block, &run);
    manual_allocs_visit(block_table_visit, recount_block, &run);
    gauges_post(batch, run.account, run.change);
    earlier_recount();
}

/* For a reader that counts a tree's blocks once. A brief child may have allocated since the fork. */
static void note_totals_at_fork(void)
{
    for (uint32_t account = 1; accounts_has(account); account++) {
        struct wire_account *shown = SEGMENT_ITEM(struct wire_account, WIRE_ACCOUNTS, account);
        const struct saved_totals *saved = inherited.is_saved && account < inherited.count ? totals_at(account) : NULL;
        shown->bytes_at_fork = saved ? smaller(saved->bytes_at_fork, shown->bytes) : shown->bytes;
        shown->blocks_at_fork = saved ? smaller(saved->blocks_at_fork, shown->blocks) : shown->blocks;
    }
}

void inherited_publish(void)
{
    struct batch batch = {0};
    if (inherited.is_saved)
        post_saved(&batch);
    else
        recount(&batch);
    gauges_end_batch(&batch);
    note_totals_at_fork();
    inherited_forget();
}
