#include "tracker/heap/gauges.h"

#include "base/clock.h"
#include "tracker/heap/accounts.h"
#include "tracker/heap/code_gauges.h"
#include "tracker/heap/leases.h"
#include "tracker/names.h"
#include "tracker/segment/segment.h"

SPARSE atomic_bool gauges_changed[(1 << WIRE_ACCOUNT_BITS) / GAUGES_ACCOUNTS_PER_FLAG];

static NEVER_INLINE bool raise_peak(const _Atomic int64_t *total, _Atomic int64_t *peak)
{
    const int64_t reached = leases_read_without_credit(total);
    int64_t known = *peak;
    while (reached > known && !atomic_compare_exchange_weak(peak, &known, reached)) {
    }
    return reached > known;
}

/* Returns whether that made a new peak. */
static inline bool add_with_peak(_Atomic int64_t *total, _Atomic int64_t *peak, int64_t bytes)
{
    return gauges_add(total, bytes) > *peak && bytes > 0 && raise_peak(total, peak);
}

static inline bool add_to_total(struct wire_gauge *gauge, int64_t bytes)
{
    return add_with_peak(&gauge->total, &gauge->peak, bytes);
}

static void end_run_of_code(struct code_run *run)
{
    if (run->gauge != 0) {
        struct wire_code_gauge *gauge = SEGMENT_ITEM(struct wire_code_gauge, WIRE_CODE_GAUGES, run->gauge);
        add_with_peak(&gauge->total, &gauge->peak, run->bytes);
    }
    *run = (struct code_run){0};
}

static void extend_run_of_code(struct code_run *run, uint32_t gauge, int64_t bytes)
{
    if (run->gauge != gauge)
        end_run_of_code(run);
    *run = (struct code_run){gauge, run->bytes + bytes};
}

static struct wire_gauge *gauge_of_tag(uint32_t tag, bool external)
{
    struct wire_tag *mirrored = SEGMENT_ITEM(struct wire_tag, WIRE_TAGS, tag);
    return external ? &mirrored->external : &mirrored->name.heap;
}

static void end_run_of_tag(struct run *run)
{
    const struct wire_key *key = run->key;
    if (!key)
        return;
    const bool external = key->kind == WIRE_ACCOUNT_EXTERNAL;
    struct wire_gauge *own = gauge_of_tag(key->tag, external);
    gauges_add(&own->bytes, run->bytes);
    gauges_add(&own->blocks, run->blocks);
    add_to_total(own, run->bytes);
    for (uint32_t tag = names_parent(key->tag); tag != 0; tag = names_parent(tag))
        add_to_total(gauge_of_tag(tag, external), run->bytes);
    if (!external)
        add_to_total(&SEGMENT_ITEM(struct wire_name, WIRE_SUMMARIES, names_summary(key->tag))->heap, run->bytes);
    *run = (struct run){0};
}

static inline void end_run_of_name(struct run *run, enum wire_set set)
{
    if (!run->key)
        return;
    struct wire_gauge *gauge = &SEGMENT_ITEM(struct wire_name, WIRE_SET_SECTION + set, run->key->names[set])->heap;
    gauges_add(&gauge->blocks, run->blocks);
    add_to_total(gauge, run->bytes);
    *run = (struct run){0};
}

void gauges_end_batch(struct batch *batch)
{
    end_run_of_tag(&batch->tag);
    for (enum wire_set set = 0; set < WIRE_SET_COUNT; set++)
        end_run_of_name(&batch->names[set], set);
    end_run_of_code(&batch->function);
    end_run_of_code(&batch->module);
    struct wire_header *header = segment.header;
    if (add_to_total(&header->heap, batch->heap)) {
        header->peak_number++;
        atomic_store_explicit(&header->peak_time, clock_now(), memory_order_relaxed);
        atomic_store_explicit(&header->peak_frames, (int64_t)header->frames, memory_order_relaxed);
    }
    batch->heap = 0;
}

/* Every thread that changes the account has been through here first, so the one that wins has read values that no
 * change since the peak is part of. */
static void keep_values_at_peak(struct wire_account *account)
{
    uint32_t known = account->peak_number;
    const uint32_t latest = segment.header->peak_number;
    const int64_t bytes = account->bytes, blocks = account->blocks, variance = account->variance;
    if (known == latest ||
        (!os_is_single_threaded() && !atomic_compare_exchange_strong(&account->peak_number, &known, latest)))
        return;
    atomic_store_explicit(&account->bytes_at_peak, bytes, memory_order_relaxed);
    atomic_store_explicit(&account->blocks_at_peak, blocks, memory_order_relaxed);
    if (account->key.kind == WIRE_ACCOUNT_ESTIMATE)
        atomic_store_explicit(&account->variance_at_peak, (float)variance, memory_order_relaxed);
    if (os_is_single_threaded())
        atomic_store_explicit(&account->peak_number, latest, memory_order_release);
}

void gauges_add_to_account(uint32_t account, struct wire_change change)
{
    struct wire_account *totals = SEGMENT_ITEM(struct wire_account, WIRE_ACCOUNTS, account);
    keep_values_at_peak(totals);
    gauges_add(&totals->bytes, change.bytes);
    gauges_add(&totals->blocks, change.allocations - change.frees);
    gauges_add(&totals->allocations, change.allocations);
    gauges_flag_change(account);
}

static void extend_run(struct run *run, const struct wire_key *key, struct wire_change change)
{
    *run = (struct run){key, run->bytes + change.bytes, run->blocks + change.allocations - change.frees};
}

void gauges_post(struct batch *batch, uint32_t account, struct wire_change change)
{
    const struct wire_key *key = accounts_key(account);
    if (key->tag != WIRE_ID_OUTSIDE || account == ACCOUNT_PAUSED)
        gauges_add_to_account(account, change);
    if (key->tag == WIRE_ID_OUTSIDE)
        return;

    const struct wire_key *last = batch->tag.key;
    if (last && (last->tag != key->tag || last->kind != key->kind))
        end_run_of_tag(&batch->tag);
    extend_run(&batch->tag, key, change);
    if (key->kind == WIRE_ACCOUNT_EXTERNAL)
        return;
    batch->heap += change.bytes;
    const uint32_t function = accounts_function(account);
    if (function != 0) {
        extend_run_of_code(&batch->function, function, change.bytes);
        extend_run_of_code(&batch->module, code_gauges_parent(function), change.bytes);
    }
    for (enum wire_set set = 0; set < WIRE_SET_COUNT; set++) {
        struct run *run = &batch->names[set];
        if (run->key && run->key->names[set] != key->names[set])
            end_run_of_name(run, set);
        extend_run(run, key, change);
    }
}
