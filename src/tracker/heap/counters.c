#include "tracker/heap/counters.h"

#include "base/bounds.h"
#include "tracker/heap/accounts.h"
#include "tracker/heap/gauges.h"

/* A delta keeps its slot through a flush, since taking a slot is slow. Now and then all slots are freed, so that an
 * idle account does not keep a busy one out of its home slot, and a small change reaches the peaks. */
enum { FILLINGS_BETWEEN_CLEARINGS = 16 };

/* Searches stay short while a quarter of the slots are free. */
enum { MOST_SLOTS = WIRE_DELTAS * 3 / 4 };

static_assert(2 * WIRE_PENDING_LIMIT / THREAD_COUNTERS_CALL_COST * FILLINGS_BETWEEN_CLEARINGS <
                  1 << WIRE_DELTA_CALL_BITS,
              "a delta's counts of calls stay in their fields");

uint32_t thread_counters_probe(struct thread_counters *counters, uint32_t account)
{
    for (uint32_t step = 0; step < WIRE_DELTAS; step++) {
        const uint8_t at = (uint8_t)((account + step) % WIRE_DELTAS);
        const uint32_t owner = atomic_load_explicit(&counters->wire->accounts[at], memory_order_relaxed);
        if (owner == ACCOUNT_NONE) {
            if (counters->used_count >= MOST_SLOTS)
                break;
            counters->used[counters->used_count++] = at;
            atomic_store_explicit(&counters->wire->accounts[at], account, memory_order_release);
        }
        if (owner == ACCOUNT_NONE || owner == account)
            return at;
    }
    return WIRE_DELTAS;
}

static void step_epoch(struct wire_thread *wire)
{
    const uint32_t epoch = atomic_load_explicit(&wire->epoch, memory_order_relaxed);
    atomic_store_explicit(&wire->epoch, epoch + 1, memory_order_release);
    atomic_thread_fence(memory_order_release);
}

/* A delta whose bytes have cancelled out can wait, unless its slot is about to be freed. */
enum flushed { LOSSES, GAINS, ALL };

static void post_deltas(struct thread_counters *counters, struct batch *batch, enum flushed which)
{
    struct wire_thread *wire = counters->wire;
    for (uint32_t i = 0; i < counters->used_count; i++) {
        const uint8_t at = counters->used[i];
        const uint64_t delta = atomic_load_explicit(&wire->deltas[at], memory_order_relaxed);
        const struct wire_change change = wire_delta_unpack(delta);
        if (which == LOSSES ? change.bytes >= 0 : which == GAINS ? change.bytes <= 0 : delta == 0)
            continue;
        if (accounts_has(wire->accounts[at])) /* the file is not ours alone */
            gauges_post(batch, wire->accounts[at], change);
        atomic_store_explicit(&wire->deltas[at], 0, memory_order_relaxed);
    }
}

static void free_slots(struct thread_counters *counters)
{
    for (uint32_t i = 0; i < counters->used_count; i++)
        atomic_store_explicit(&counters->wire->accounts[counters->used[i]], 0, memory_order_relaxed);
    counters->used_count = counters->times_full = 0;
}

static void flush(struct thread_counters *counters, enum flushed which)
{
    struct batch batch = {0};
    step_epoch(counters->wire);
    post_deltas(counters, &batch, LOSSES);
    post_deltas(counters, &batch, which);
    gauges_end_batch(&batch);
    if (which == ALL)
        free_slots(counters);
    step_epoch(counters->wire);
    counters->room[GAIN] = counters->room[LOSS] = WIRE_PENDING_LIMIT;
}

void thread_counters_end_leases(struct thread_counters *counters)
{
    step_epoch(counters->wire);
    leases_end(&counters->leases);
    step_epoch(counters->wire);
}

void thread_counters_close(struct thread_counters *counters)
{
    if (!counters->wire)
        return;
    flush(counters, ALL);
    thread_counters_end_leases(counters);
    counters->room[GAIN] = counters->room[LOSS] = 0;
}

/* Gives back the room of allocations and frees that have cancelled out, as most do in a program that churns. That
 * spares the gauges, whose cache lines all threads fight over. False if too much is left. */
static bool reclaim_room(struct thread_counters *counters)
{
    int64_t gains = 0, losses = 0;
    for (uint32_t i = 0; i < counters->used_count; i++) {
        const uint64_t delta = atomic_load_explicit(&counters->wire->deltas[counters->used[i]], memory_order_relaxed);
        gains += larger(wire_delta_unpack(delta).bytes, 0);
        losses -= smaller(wire_delta_unpack(delta).bytes, 0);
    }
    counters->room[GAIN] = WIRE_PENDING_LIMIT - gains;
    counters->room[LOSS] = WIRE_PENDING_LIMIT - losses;
    return gains <= THREAD_COUNTERS_MOST_LEFT && losses <= THREAD_COUNTERS_MOST_LEFT;
}

static void make_room(struct thread_counters *counters, int64_t bytes)
{
    if (counters->used_count >= MOST_SLOTS || ++counters->times_full >= FILLINGS_BETWEEN_CLEARINGS)
        flush(counters, ALL);
    else if (larger(bytes, -bytes) + THREAD_COUNTERS_CALL_COST > WIRE_PENDING_LIMIT - THREAD_COUNTERS_MOST_LEFT ||
             !reclaim_room(counters))
        flush(counters, GAINS);
}

static void post_change(uint32_t account, struct wire_change change)
{
    struct batch batch = {0};
    gauges_post(&batch, account, change);
    gauges_end_batch(&batch);
}

void thread_counters_record(struct thread_counters *counters, uint32_t account, struct wire_change change)
{
    if (!counters || !counters->wire) {
        post_change(account, change);
        return;
    }
    make_room(counters, change.bytes);
    if (thread_counters_try(counters, account, change))
        return;
    step_epoch(counters->wire);
    if (change.bytes > 0)
        change.bytes -= leases_take_up_to(&counters->leases, account, change.bytes);
    if (leases_are_revoked(&counters->leases))
        leases_end(&counters->leases);
    post_change(account, change);
    step_epoch(counters->wire);
}

void thread_counters_consider_lease(struct thread_counters *counters, uint32_t account, uint64_t size)
{
    if (counters->wire && leases_note_miss(&counters->leases, account, (int64_t)size))
        leases_grant(&counters->leases, counters->wire->leases, account, (int64_t)size);
}
