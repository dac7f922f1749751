#include "tracker/ledger.h"

#include "tracker/accounts.h"
#include "tracker/names.h"
#include "tracker/segment.h"

/* Searches stay short while a quarter of the lines are free. */
enum { MAX_USED_LINES = WIRE_LINES * 3 / 4 };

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

void ledger_post(uint32_t account, int64_t bytes, int64_t blocks)
{
    if (account == ACCOUNT_PAUSED || (bytes == 0 && blocks == 0))
        return;
    bool external;
    const struct wire_account charged = accounts_describe(account, &external);
    add_to_own(gauge_of_tag(charged.tag, external), bytes, blocks);
    for (uint32_t tag = names_parent(charged.tag); tag != 0; tag = names_parent(tag))
        add_to_total(gauge_of_tag(tag, external), bytes);
    if (external)
        return;

    add_to_total(&SEGMENT_ITEM(struct wire_name, WIRE_SUMMARIES, names_summary(charged.tag))->heap, bytes);
    add_to_total(&segment.header->heap, bytes);
    for (enum wire_set set = 0; set < WIRE_SET_COUNT; set++)
        add_to_own(&SEGMENT_ITEM(struct wire_name, WIRE_SET_SECTION + set, charged.names[set])->heap, bytes, blocks);
}

static void settle_lines(struct ledger *ledger, bool gains_too)
{
    for (uint32_t i = 0; i < ledger->used_count; i++) {
        _Atomic uint64_t *slot = &ledger->wire->lines[ledger->used[i]];
        const uint64_t line = atomic_load_explicit(slot, memory_order_relaxed);
        if (line != 0 && (gains_too || wire_line_bytes(line) < 0)) {
            if (accounts_has(wire_line_account(line))) /* the file is not ours alone */
                ledger_post(wire_line_account(line), wire_line_bytes(line), wire_line_blocks(line));
            atomic_store_explicit(slot, 0, memory_order_relaxed);
        }
    }
}

static void step_epoch(struct wire_thread *wire)
{
    const uint32_t epoch = atomic_load_explicit(&wire->epoch, memory_order_relaxed);
    atomic_store_explicit(&wire->epoch, epoch + 1, memory_order_release);
    atomic_thread_fence(memory_order_release);
}

void ledger_settle(struct ledger *ledger)
{
    if (!ledger->wire)
        return;
    if (ledger->used_count > 0) {
        step_epoch(ledger->wire);
        /* Losses first, or bytes that moved between two children would count twice in their parent's peak. */
        settle_lines(ledger, false);
        settle_lines(ledger, true);
        step_epoch(ledger->wire);
    }
    ledger->used_count = 0;
    ledger->room[ALLOCATED] = ledger->room[FREED] = WIRE_PENDING_LIMIT;
}

/* Opens a line if the account has none. NULL only if something else has written to the file. */
static _Atomic uint64_t *find_line(struct ledger *ledger, uint32_t account)
{
    for (uint32_t step = 0; step < WIRE_LINES; step++) {
        const uint32_t at = (account + step) % WIRE_LINES;
        _Atomic uint64_t *line = &ledger->wire->lines[at];
        const uint64_t value = atomic_load_explicit(line, memory_order_relaxed);
        if (value == 0) {
            ledger->used[ledger->used_count++] = (uint8_t)at;
            atomic_store_explicit(line, account, memory_order_release);
        }
        if (value == 0 || wire_line_account(value) == account)
            return line;
    }
    return NULL;
}

void ledger_record(struct ledger *ledger, enum change change, uint32_t account, uint64_t size)
{
    const uint64_t cost = size + LEDGER_BLOCK_COST;
    if (ledger && (cost > ledger->room[change] || ledger->used_count >= MAX_USED_LINES))
        ledger_settle(ledger);

    _Atomic uint64_t *line = ledger && cost <= ledger->room[change] ? find_line(ledger, account) : NULL;
    if (line) {
        const uint64_t before = atomic_load_explicit(line, memory_order_relaxed);
        atomic_store_explicit(line, ledger_line_after(before, change, size), memory_order_relaxed);
        ledger->room[change] -= (uint32_t)cost;
    } else if (change == ALLOCATED) {
        ledger_post(account, (int64_t)size, 1);
    } else {
        ledger_post(account, -(int64_t)size, -1);
    }
}
