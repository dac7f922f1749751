#include "tracker/heap/counters.h"

#include "tracker/heap/accounts.h"
#include "tracker/names.h"
#include "tracker/segment/segment.h"

#include <stdlib.h>

/* Searches stay short while a quarter of the deltas are free. */
enum { MAX_USED_DELTAS = WIRE_DELTAS * 3 / 4 };

/* A delta keeps its slot through a flush, since taking a slot is slow. Now and then all slots are freed, so that an
 * idle account does not keep a busy one out of its home slot, and a small change reaches the peaks. */
enum { FILLINGS_BETWEEN_CLOSINGS = 16 };

/* When the room is used up, deltas that hold more than this are flushed, so that the peak of a small tag is seldom
 * missed. */
enum { MOST_LEFT_UNFLUSHED = WIRE_PENDING_LIMIT / 8 };

static_assert(WIRE_PENDING_LIMIT / THREAD_COUNTERS_BLOCK_COST * FILLINGS_BETWEEN_CLOSINGS <
                  1 << (WIRE_DELTA_BYTES_SHIFT - WIRE_ACCOUNT_BITS - 1),
              "a delta's count of blocks stays in its field");

static void add_to_total(struct wire_gauge *gauge, int64_t bytes)
{
    const int64_t total = atomic_fetch_add_explicit(&gauge->total, bytes, memory_order_relaxed) + bytes;
    int64_t peak = atomic_load_explicit(&gauge->peak, memory_order_relaxed);
    while (total > peak && !atomic_compare_exchange_weak(&gauge->peak, &peak, total)) {
    }
}

static void add_to_own(struct wire_gauge *gauge, int64_t bytes, int64_t blocks)
{
    atomic_fetch_add_explicit(&gauge->bytes, bytes, memory_order_relaxed);
    atomic_fetch_add_explicit(&gauge->blocks, blocks, memory_order_relaxed);
    add_to_total(gauge, bytes);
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
    add_to_own(gauge_of_tag(key->tag, external), run->bytes, run->blocks);
    for (uint32_t tag = names_parent(key->tag); tag != 0; tag = names_parent(tag))
        add_to_total(gauge_of_tag(tag, external), run->bytes);
    if (!external) {
        add_to_total(&SEGMENT_ITEM(struct wire_name, WIRE_SUMMARIES, names_summary(key->tag))->heap, run->bytes);
        add_to_total(&segment.header->heap, run->bytes);
    }
    *run = (struct run){0};
}

static void end_run_of_name(struct run *run, enum wire_set set)
{
    if (run->key)
        add_to_own(&SEGMENT_ITEM(struct wire_name, WIRE_SET_SECTION + set, run->key->names[set])->heap, run->bytes,
                   run->blocks);
    *run = (struct run){0};
}

void thread_counters_end_batch(struct batch *batch)
{
    end_run_of_tag(&batch->tag);
    for (enum wire_set set = 0; set < WIRE_SET_COUNT; set++)
        end_run_of_name(&batch->names[set], set);
}

static void extend_run(struct run *run, const struct wire_key *key, int64_t bytes, int64_t blocks)
{
    *run = (struct run){key, run->bytes + bytes, run->blocks + blocks};
}

void thread_counters_post(struct batch *batch, uint32_t account, int64_t bytes, int64_t blocks)
{
    const struct wire_key *key = accounts_key(account);
    if (key->tag == WIRE_ID_OUTSIDE || (bytes == 0 && blocks == 0))
        return;
    struct wire_account *counters = SEGMENT_ITEM(struct wire_account, WIRE_ACCOUNTS, account);
    atomic_fetch_add_explicit(&counters->bytes, bytes, memory_order_relaxed);
    atomic_fetch_add_explicit(&counters->blocks, blocks, memory_order_relaxed);

    const struct wire_key *last = batch->tag.key;
    if (last && (last->tag != key->tag || last->kind != key->kind))
        end_run_of_tag(&batch->tag);
    extend_run(&batch->tag, key, bytes, blocks);
    for (enum wire_set set = 0; key->kind != WIRE_ACCOUNT_EXTERNAL && set < WIRE_SET_COUNT; set++) {
        struct run *run = &batch->names[set];
        if (run->key && run->key->names[set] != key->names[set])
            end_run_of_name(run, set);
        extend_run(run, key, bytes, blocks);
    }
}

static void flush_deltas(struct thread_counters *counters, struct batch *batch, bool gains_too)
{
    for (uint32_t i = 0; i < counters->used_count; i++) {
        _Atomic uint64_t *slot = &counters->wire->deltas[counters->used[i]];
        const uint64_t delta = atomic_load_explicit(slot, memory_order_relaxed);
        const uint32_t account = wire_delta_account(delta);
        if (delta != account && (gains_too || wire_delta_bytes(delta) < 0)) {
            if (accounts_has(account)) /* the file is not ours alone */
                thread_counters_post(batch, account, wire_delta_bytes(delta), wire_delta_blocks(delta));
            atomic_store_explicit(slot, account, memory_order_relaxed);
        }
    }
}

static void step_epoch(struct wire_thread *wire)
{
    const uint32_t epoch = atomic_load_explicit(&wire->epoch, memory_order_relaxed);
    atomic_store_explicit(&wire->epoch, epoch + 1, memory_order_release);
    atomic_thread_fence(memory_order_release);
}

static void flush(struct thread_counters *counters)
{
    if (counters->used_count > 0) {
        step_epoch(counters->wire);
        /* Negative deltas first, or bytes that moved between two children would count twice in their parent's peak. */
        struct batch batch = {0};
        flush_deltas(counters, &batch, false);
        flush_deltas(counters, &batch, true);
        thread_counters_end_batch(&batch);
        step_epoch(counters->wire);
    }
    counters->room[ALLOCATED] = counters->room[FREED] = counters->wire ? WIRE_PENDING_LIMIT : 0;
}

void thread_counters_close(struct thread_counters *counters)
{
    flush(counters);
    for (uint32_t i = 0; i < counters->used_count; i++)
        atomic_store_explicit(&counters->wire->deltas[counters->used[i]], 0, memory_order_relaxed);
    counters->used_count = counters->times_full = 0;
}

/* Takes a slot if the account has none. NULL only if something else has written to the file. */
static _Atomic uint64_t *find_delta(struct thread_counters *counters, uint32_t account)
{
    for (uint32_t step = 0; step < WIRE_DELTAS; step++) {
        const uint32_t at = (account + step) % WIRE_DELTAS;
        _Atomic uint64_t *delta = &counters->wire->deltas[at];
        const uint64_t value = atomic_load_explicit(delta, memory_order_relaxed);
        if (value == 0) {
            counters->used[counters->used_count++] = (uint8_t)at;
            atomic_store_explicit(delta, account, memory_order_release);
        }
        if (value == 0 || wire_delta_account(value) == account)
            return delta;
    }
    return NULL;
}

/* Gives back the room of allocations and frees that have cancelled out, as most do in a program that churns. That
 * spares the gauges, whose cache lines all threads fight over. False if too much is left. */
static bool reclaim_room(struct thread_counters *counters)
{
    int64_t held[2] = {0};
    for (uint32_t i = 0; i < counters->used_count; i++) {
        const int64_t bytes =
            wire_delta_bytes(atomic_load_explicit(&counters->wire->deltas[counters->used[i]], memory_order_relaxed));
        held[bytes < 0 ? FREED : ALLOCATED] += llabs(bytes);
    }
    if (!counters->wire || held[ALLOCATED] > MOST_LEFT_UNFLUSHED || held[FREED] > MOST_LEFT_UNFLUSHED)
        return false;
    counters->room[ALLOCATED] = WIRE_PENDING_LIMIT - held[ALLOCATED];
    counters->room[FREED] = WIRE_PENDING_LIMIT - held[FREED];
    return true;
}

/* Makes sure of a free slot, and of room unless the block is larger than WIRE_PENDING_LIMIT. */
static void make_room(struct thread_counters *counters, enum change change, uint64_t size)
{
    const bool is_full = !thread_counters_has_room(counters, change, size);
    if (counters->used_count >= MAX_USED_DELTAS || (is_full && ++counters->times_full >= FILLINGS_BETWEEN_CLOSINGS))
        thread_counters_close(counters);
    else if (is_full && !(reclaim_room(counters) && thread_counters_has_room(counters, change, size)))
        flush(counters);
}

void thread_counters_record(struct thread_counters *counters, enum change change, uint32_t account, uint64_t size)
{
    if (counters)
        make_room(counters, change, size);

    _Atomic uint64_t *delta =
        counters && thread_counters_has_room(counters, change, size) ? find_delta(counters, account) : NULL;
    if (delta) {
        const uint64_t before = atomic_load_explicit(delta, memory_order_relaxed);
        atomic_store_explicit(delta, thread_counters_delta_after(before, change, size), memory_order_relaxed);
        counters->room[change] -= (int64_t)size + THREAD_COUNTERS_BLOCK_COST;
        return;
    }
    struct batch batch = {0};
    struct wire_thread *wire = counters ? counters->wire : NULL;
    if (wire)
        step_epoch(wire);
    if (change == ALLOCATED)
        thread_counters_post(&batch, account, (int64_t)size, 1);
    else
        thread_counters_post(&batch, account, -(int64_t)size, -1);
    thread_counters_end_batch(&batch);
    if (wire)
        step_epoch(wire);
}
