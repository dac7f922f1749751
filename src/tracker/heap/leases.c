#include "tracker/heap/leases.h"

#include "base/bounds.h"
#include "tracker/heap/accounts.h"
#include "tracker/heap/gauges.h"
#include "tracker/os/lock.h"
#include "tracker/os/threads.h"
#include "tracker/segment/segment.h"

/* The ring's samples follow the gauges, so a heap that really shrinks must not hide behind its credit for long. */
enum { MISSES_FOR_A_LEASE = 128, MOST_BLOCKS_OF_CREDIT = 64, MOST_CREDIT = 64 << 20 };

static struct {
    struct lock lock;
    struct leases *_Atomic first;
    _Atomic uint32_t grants;
} holders;

static void post(struct batch *batch, uint32_t account, int64_t bytes)
{
    if (bytes != 0 && accounts_has(account)) /* the file is not ours alone */
        gauges_post(batch, account, (struct wire_change){.bytes = bytes});
}

/* A holder may be changing its credit meanwhile. After the fence, it is sure to find that it has been revoked, and then
 * it posts the difference. */
static void revoke_all(void)
{
    if (!holders.first)
        return;
    for (struct leases *holder = holders.first; holder; holder = holder->next)
        holder->revoked = true;
    os_fence_all_threads();
    for (struct leases *holder; (holder = holders.first);) {
        struct batch batch = {0};
        for (struct wire_lease *lease = holder->wire; lease < holder->wire + WIRE_LEASES; lease++) {
            const int64_t credit = larger(wire_lease_credit(lease), 0);
            if (credit == 0)
                continue;
            lease->returned += (uint32_t)credit;
            post(&batch, lease->account, -credit);
        }
        gauges_end_batch(&batch);
        holders.first = holder->next;
        holder->is_listed = false;
    }
    segment.header->has_leases = false;
}

int64_t leases_read_without_credit(const _Atomic int64_t *total)
{
    const uint32_t grants = holders.grants;
    if (!holders.first) {
        const int64_t value = *total;
        if (atomic_load(&holders.grants) == grants)
            return value;
    }
    lock_take(&holders.lock);
    revoke_all();
    const int64_t value = *total;
    lock_drop(&holders.lock);
    return value;
}

void leases_end(struct leases *leases)
{
    if (!leases->wire)
        return;
    lock_take(&holders.lock);
    if (leases->is_listed)
        revoke_all();
    lock_drop(&holders.lock);

    struct batch batch = {0};
    for (struct wire_lease *lease = leases->wire; lease < leases->wire + WIRE_LEASES; lease++) {
        post(&batch, lease->account, -wire_lease_credit(lease));
        lease->account = lease->bytes = lease->returned = 0;
    }
    *leases = (struct leases){0};
    gauges_end_batch(&batch);
}

/* An account that just grows or shrinks has no use for a lease. */
bool leases_note_miss(struct leases *leases, uint32_t account, int64_t block_size)
{
    struct lease_slot *slot = &leases->slots[account % WIRE_LEASES];
    const int64_t bytes = bounded(SEGMENT_ITEM(struct wire_account, WIRE_ACCOUNTS, account)->bytes);
    if (slot->account != ACCOUNT_NONE)
        return false;
    if (slot->candidate == ACCOUNT_NONE ||
        (slot->candidate != account && ++slot->misses_of_others > 2 * MISSES_FOR_A_LEASE))
        *slot = (struct lease_slot){.candidate = account, .bytes_before_misses = bytes};
    if (slot->candidate != account || ++slot->misses < MISSES_FOR_A_LEASE)
        return false;
    slot->candidate = ACCOUNT_NONE;
    const int64_t drift = larger(bytes - slot->bytes_before_misses, slot->bytes_before_misses - bytes);
    return drift / (MISSES_FOR_A_LEASE / 4) < larger(block_size, WIRE_PENDING_LIMIT) && os_can_fence_all_threads();
}

void leases_grant(struct leases *leases, struct wire_lease wire[WIRE_LEASES], uint32_t account, int64_t block_size)
{
    struct lease_slot *slot = &leases->slots[account % WIRE_LEASES];
    lock_take(&holders.lock);
    if (!leases->revoked) {
        leases->wire = wire;
        wire[account % WIRE_LEASES].account = slot->account = account;
        slot->most_credit = (uint32_t)smaller(smaller(block_size, MOST_CREDIT) * MOST_BLOCKS_OF_CREDIT, MOST_CREDIT);
        if (!leases->is_listed) {
            leases->next = holders.first;
            leases->is_listed = true;
            holders.first = leases;
        }
        holders.grants++;
        segment.header->has_leases = true;
    }
    lock_drop(&holders.lock);
}

int64_t leases_take_up_to(struct leases *leases, uint32_t account, int64_t bytes)
{
    if (!leases_cover(leases, account))
        return 0;
    const int64_t taken = smaller(bytes, leases->wire[account % WIRE_LEASES].bytes);
    return leases_try(leases, account, taken) ? taken : 0;
}

void leases_after_fork(void)
{
    lock_after_fork(&holders.lock);
    holders.first = NULL;
}
