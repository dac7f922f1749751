/* Counting. A thread writes its changes to lines of its own in the segment, with no lock and no atomic
 * read-modify-write, and readers add those lines in, so the figures are exact at every instant. Now and then the thread
 * settles them into the shared gauges, which is where peaks are seen.
 *
 * Invariant: the gains on a thread's lines add up to at most WIRE_PENDING_LIMIT bytes, and so do the losses. That
 * bounds the error of every peak. A ledger belongs to one thread; the gauges are for any. */
#ifndef TRACKER_HEAP_COUNTERS_H
#define TRACKER_HEAP_COUNTERS_H

#include "tracker/os/os.h"
#include "wire/layout.h"

enum change { ALLOCATED, FREED };

/* Every block uses up this much more room than its size, which keeps a line's count of blocks in its field. */
enum { LEDGER_BLOCK_COST = 16 };

/* Zeroed, it has no room, so every change takes the slow path until it is given a place in the segment. */
struct ledger {
    struct wire_thread *wire;
    int64_t room[2]; /* by enum change: bytes until it is full */
    uint32_t used_count, fillings;
    uint8_t used[WIRE_LINES];
};

static inline uint64_t ledger_line_after(uint64_t line, enum change change, uint64_t size)
{
    const uint64_t step = (size << WIRE_LINE_BYTES_SHIFT) + (UINT64_C(1) << WIRE_ACCOUNT_BITS);
    return change == ALLOCATED ? line + step : line - step;
}

static inline bool ledger_has_room(const struct ledger *ledger, enum change change, uint64_t size)
{
    return (int64_t)size + LEDGER_BLOCK_COST <= ledger->room[change];
}

/* A line as it is about to be written. */
struct ledger_entry {
    _Atomic uint64_t *line;
    uint64_t value;
};

/* The fast path: there is room, and the account has its first choice of line. Room that goes to an entry which is never
 * written only fills the ledger sooner. */
ALWAYS_INLINE bool ledger_prepare(struct ledger *ledger, enum change change, uint32_t account, uint64_t size,
                                  struct ledger_entry *entry)
{
    if (UNLIKELY((ledger->room[change] -= (int64_t)size + LEDGER_BLOCK_COST) < 0))
        return false;
    entry->line = &ledger->wire->lines[account % WIRE_LINES];
    const uint64_t before = atomic_load_explicit(entry->line, memory_order_relaxed);
    entry->value = ledger_line_after(before, change, size);
    return LIKELY(wire_line_account(before ^ account) == 0);
}

ALWAYS_INLINE void ledger_write(struct ledger_entry entry)
{
    atomic_store_explicit(entry.line, entry.value, memory_order_relaxed);
}

ALWAYS_INLINE bool ledger_try(struct ledger *ledger, enum change change, uint32_t account, uint64_t size)
{
    struct ledger_entry entry;
    if (UNLIKELY(!ledger_prepare(ledger, change, account, size, &entry)))
        return false;
    ledger_write(entry);
    return true;
}

/* The same for an account that has any line open. Lines are opened at the first free place from the first choice. */
static inline bool ledger_try_any_line(struct ledger *ledger, enum change change, uint32_t account, uint64_t size)
{
    for (uint32_t step = 0; step < WIRE_LINES && ledger_has_room(ledger, change, size); step++) {
        _Atomic uint64_t *line = &ledger->wire->lines[(account + step) % WIRE_LINES];
        const uint64_t before = atomic_load_explicit(line, memory_order_relaxed);
        if (before == 0)
            break;
        if (wire_line_account(before) == account) {
            ledger->room[change] -= (int64_t)size + LEDGER_BLOCK_COST;
            ledger_write((struct ledger_entry){line, ledger_line_after(before, change, size)});
            return true;
        }
    }
    return false;
}

/* Always succeeds. Without a ledger, or one that has no place in the segment, the change goes straight to the gauges.
 */
void ledger_record(struct ledger *ledger, enum change change, uint32_t account, uint64_t size);

/* Settles, and gives up every line. */
void ledger_close(struct ledger *ledger);

/* Changes on their way to the gauges, where each costs several atomic additions of 6 ns. So a streak of accounts with
 * the same tag is posted to it as one, and likewise for the name in each set. Zeroed, it is empty. */
struct posting {
    struct streak {
        const struct wire_key *key;
        int64_t bytes, blocks;
    } tag, names[WIRE_SET_COUNT];
};

void ledger_post(struct posting *posting, uint32_t account, int64_t bytes, int64_t blocks);
void ledger_end_posting(struct posting *posting);

#endif
