#include "tracker/heap/counters.h"

#include "tracker/heap/accounts.h"
#include "tracker/names.h"
#include "tracker/segment/segment.h"

#include <stdlib.h>

/* Searches stay short while a quarter of the lines are free. */
enum { MAX_USED_LINES = WIRE_LINES * 3 / 4 };

/* Lines stay open when they are settled, as opening one takes the slow path. Now and then they are all closed, so that
 * an account that has fallen idle does not keep a busy one from its first choice, and a small one shows in the peaks.
 */
enum { FILLINGS_BETWEEN_CLOSINGS = 16 };

/* A full ledger whose lines hold more than this is settled, so that the peak of a small tag is seldom missed. */
enum { MOST_LEFT_UNSETTLED = WIRE_PENDING_LIMIT / 8 };

static_assert(WIRE_PENDING_LIMIT / LEDGER_BLOCK_COST * FILLINGS_BETWEEN_CLOSINGS <
                  1 << (WIRE_LINE_BYTES_SHIFT - WIRE_ACCOUNT_BITS - 1),
              "a line's count of blocks stays in its field");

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

static void end_streak_of_tag(struct streak *streak)
{
    const struct wire_key *key = streak->key;
    if (!key)
        return;
    const bool external = key->kind == WIRE_ACCOUNT_EXTERNAL;
    add_to_own(gauge_of_tag(key->tag, external), streak->bytes, streak->blocks);
    for (uint32_t tag = names_parent(key->tag); tag != 0; tag = names_parent(tag))
        add_to_total(gauge_of_tag(tag, external), streak->bytes);
    if (!external) {
        add_to_total(&SEGMENT_ITEM(struct wire_name, WIRE_SUMMARIES, names_summary(key->tag))->heap, streak->bytes);
        add_to_total(&segment.header->heap, streak->bytes);
    }
    *streak = (struct streak){0};
}

static void end_streak_of_name(struct streak *streak, enum wire_set set)
{
    if (streak->key)
        add_to_own(&SEGMENT_ITEM(struct wire_name, WIRE_SET_SECTION + set, streak->key->names[set])->heap,
                   streak->bytes, streak->blocks);
    *streak = (struct streak){0};
}

void ledger_end_posting(struct posting *posting)
{
    end_streak_of_tag(&posting->tag);
    for (enum wire_set set = 0; set < WIRE_SET_COUNT; set++)
        end_streak_of_name(&posting->names[set], set);
}

static void extend_streak(struct streak *streak, const struct wire_key *key, int64_t bytes, int64_t blocks)
{
    *streak = (struct streak){key, streak->bytes + bytes, streak->blocks + blocks};
}

void ledger_post(struct posting *posting, uint32_t account, int64_t bytes, int64_t blocks)
{
    const struct wire_key *key = accounts_key(account);
    if (key->tag == WIRE_ID_OUTSIDE || (bytes == 0 && blocks == 0))
        return;
    struct wire_account *counters = SEGMENT_ITEM(struct wire_account, WIRE_ACCOUNTS, account);
    atomic_fetch_add_explicit(&counters->bytes, bytes, memory_order_relaxed);
    atomic_fetch_add_explicit(&counters->blocks, blocks, memory_order_relaxed);

    const struct wire_key *last = posting->tag.key;
    if (last && (last->tag != key->tag || last->kind != key->kind))
        end_streak_of_tag(&posting->tag);
    extend_streak(&posting->tag, key, bytes, blocks);
    for (enum wire_set set = 0; key->kind != WIRE_ACCOUNT_EXTERNAL && set < WIRE_SET_COUNT; set++) {
        struct streak *streak = &posting->names[set];
        if (streak->key && streak->key->names[set] != key->names[set])
            end_streak_of_name(streak, set);
        extend_streak(streak, key, bytes, blocks);
    }
}

static void settle_lines(struct ledger *ledger, struct posting *posting, bool gains_too)
{
    for (uint32_t i = 0; i < ledger->used_count; i++) {
        _Atomic uint64_t *slot = &ledger->wire->lines[ledger->used[i]];
        const uint64_t line = atomic_load_explicit(slot, memory_order_relaxed);
        const uint32_t account = wire_line_account(line);
        if (line != account && (gains_too || wire_line_bytes(line) < 0)) {
            if (accounts_has(account)) /* the file is not ours alone */
                ledger_post(posting, account, wire_line_bytes(line), wire_line_blocks(line));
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

static void settle(struct ledger *ledger)
{
    if (ledger->used_count > 0) {
        step_epoch(ledger->wire);
        /* Losses first, or bytes that moved between two children would count twice in their parent's peak. */
        struct posting posting = {0};
        settle_lines(ledger, &posting, false);
        settle_lines(ledger, &posting, true);
        ledger_end_posting(&posting);
        step_epoch(ledger->wire);
    }
    ledger->room[ALLOCATED] = ledger->room[FREED] = ledger->wire ? WIRE_PENDING_LIMIT : 0;
}

void ledger_close(struct ledger *ledger)
{
    settle(ledger);
    for (uint32_t i = 0; i < ledger->used_count; i++)
        atomic_store_explicit(&ledger->wire->lines[ledger->used[i]], 0, memory_order_relaxed);
    ledger->used_count = ledger->fillings = 0;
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

/* Gives back the room of allocations and frees that have cancelled out, as most do in a program that churns. That
 * spares the gauges, whose cache lines all threads fight over. False if too much is left. */
static bool reclaim_room(struct ledger *ledger)
{
    int64_t held[2] = {0};
    for (uint32_t i = 0; i < ledger->used_count; i++) {
        const int64_t bytes =
            wire_line_bytes(atomic_load_explicit(&ledger->wire->lines[ledger->used[i]], memory_order_relaxed));
        held[bytes < 0 ? FREED : ALLOCATED] += llabs(bytes);
    }
    if (!ledger->wire || held[ALLOCATED] > MOST_LEFT_UNSETTLED || held[FREED] > MOST_LEFT_UNSETTLED)
        return false;
    ledger->room[ALLOCATED] = WIRE_PENDING_LIMIT - held[ALLOCATED];
    ledger->room[FREED] = WIRE_PENDING_LIMIT - held[FREED];
    return true;
}

/* Makes sure of a free line, and of room unless the block is too large for any ledger. */
static void make_room(struct ledger *ledger, enum change change, uint64_t size)
{
    const bool is_full = !ledger_has_room(ledger, change, size);
    if (ledger->used_count >= MAX_USED_LINES || (is_full && ++ledger->fillings >= FILLINGS_BETWEEN_CLOSINGS))
        ledger_close(ledger);
    else if (is_full && !(reclaim_room(ledger) && ledger_has_room(ledger, change, size)))
        settle(ledger);
}

void ledger_record(struct ledger *ledger, enum change change, uint32_t account, uint64_t size)
{
    if (ledger)
        make_room(ledger, change, size);

    _Atomic uint64_t *line = ledger && ledger_has_room(ledger, change, size) ? find_line(ledger, account) : NULL;
    if (line) {
        const uint64_t before = atomic_load_explicit(line, memory_order_relaxed);
        atomic_store_explicit(line, ledger_line_after(before, change, size), memory_order_relaxed);
        ledger->room[change] -= (int64_t)size + LEDGER_BLOCK_COST;
        return;
    }
    struct posting posting = {0};
    struct wire_thread *wire = ledger ? ledger->wire : NULL;
    if (wire)
        step_epoch(wire);
    if (change == ALLOCATED)
        ledger_post(&posting, account, (int64_t)size, 1);
    else
        ledger_post(&posting, account, -(int64_t)size, -1);
    ledger_end_posting(&posting);
    if (wire)
        step_epoch(wire);
}
