#include "tracker/segment/account_samples.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/varint.h"
#include "tracker/heap/accounts.h"
#include "tracker/heap/gauges.h"
#include "tracker/memory/chunked_array.h"
#include "tracker/memory/pages.h"
#include "tracker/segment/ring.h"
#include "tracker/segment/segment.h"
#include "tracker/thread.h"

enum {
    /* A reader begins at a whole record, so the ring holds at least this many unless they are too large for that. */
    WHOLE_RECORDS_PER_RING = 4,
    /* So that the ring of 2 MiB spans a quarter of an hour. */
    RING_BYTES_PER_SECOND = 2048,
    LARGEST_ENTRY = 4 * VARINT_MAX_SIZE,
};

/* In the order of the record. */
enum value { BYTES, BLOCKS, CALLS_OR_VARIANCE, VALUE_COUNT };

struct account_state {
    int64_t written[VALUE_COUNT], pending[VALUE_COUNT];
};

static struct {
    struct chunked_array states;
    uint32_t count;
    uint8_t *body; /* with room for half of the ring */
    uint32_t body_room;
    int64_t room_for_changes; /* in bytes, before the next whole record */
    int64_t next_time;
    bool is_in_step; /* the ring ends with what `states` hold */
} history;

static struct account_state *state_at(uint32_t account)
{
    return chunked_array_item(&history.states, sizeof(struct account_state), account);
}

static bool make_room(void)
{
    if (!history.body) {
        history.body_room = segment.sections[WIRE_ACCOUNT_RING].capacity / 2;
        history.body = pages_new(history.body_room, WIRE_PART_TABLES);
    }
    for (; history.count == 0 || accounts_has(history.count); history.count++)
        if (!chunked_array_reserve(&history.states, sizeof(struct account_state), history.count, WIRE_PART_TABLES))
            return false;
    return history.body != NULL;
}

static void add_up_pending(void)
{
    for (uint32_t number = 0; number < threads_attached(); number++) {
        const struct wire_thread *thread = SEGMENT_ITEM(struct wire_thread, WIRE_THREADS, number);
        for (uint32_t entry = 0; entry < WIRE_PENDING_ENTRIES; entry++) {
            struct wire_change change;
            const uint32_t account = wire_thread_pending(thread, entry, &change);
            if (account == ACCOUNT_NONE || account >= history.count)
                continue;
            gauges_flag_change(account);
            int64_t *pending = state_at(account)->pending;
            pending[BYTES] += change.bytes;
            pending[BLOCKS] += change.allocations - change.frees;
            pending[CALLS_OR_VARIANCE] += change.allocations;
        }
    }
}

/* Leaves the account's present values in its state, and gives what to write. Returns whether that is anything. */
static bool take_account(uint32_t account, bool whole, int64_t values[VALUE_COUNT])
{
    const struct wire_account *shown = SEGMENT_ITEM(struct wire_account, WIRE_ACCOUNTS, account);
    const int64_t posted[VALUE_COUNT] = {
        shown->bytes, shown->blocks, shown->key.kind == WIRE_ACCOUNT_ESTIMATE ? shown->variance : shown->allocations};
    struct account_state *state = state_at(account);
    bool differs = false;
    for (enum value i = 0; i < VALUE_COUNT; i++) {
        const int64_t present = bounded(bounded_signed(posted[i]) + state->pending[i]);
        values[i] = whole ? present : present - state->written[i];
        differs |= values[i] != 0;
        state->written[i] = present;
        state->pending[i] = 0;
    }
    return differs;
}

struct encoder {
    bool whole;
    uint32_t size; /* past the body's room if it does not fit */
    uint32_t previous;
};

static void put_account(struct encoder *encoder, uint32_t account)
{
    int64_t values[VALUE_COUNT];
    if (!take_account(account, encoder->whole, values) || accounts_key(account)->tag == WIRE_ID_OUTSIDE)
        return;
    if (encoder->size + LARGEST_ENTRY > history.body_room) {
        encoder->size = history.body_room + 1;
        return;
    }
    uint8_t *out = varint_put(history.body + encoder->size, account - encoder->previous);
    for (enum value i = 0; i < VALUE_COUNT; i++)
        out = varint_put(out, values[i]);
    encoder->size = (uint32_t)(out - history.body);
    encoder->previous = account;
}

/* Returns the body's size. */
static uint32_t encode(bool whole)
{
    struct encoder encoder = {.whole = whole};
    add_up_pending();
    for (uint32_t first = 0; first < history.count; first += GAUGES_ACCOUNTS_PER_FLAG) {
        atomic_bool *changed = &gauges_changed[first / GAUGES_ACCOUNTS_PER_FLAG];
        const bool is_complete = first + GAUGES_ACCOUNTS_PER_FLAG <= history.count; /* else it may have newer ones */
        if (!*changed && !whole)
            continue;
        if (is_complete)
            *changed = false;
        for (uint32_t account = first; account < first + GAUGES_ACCOUNTS_PER_FLAG && account < history.count; account++)
            put_account(&encoder, account);
    }
    return encoder.size;
}

static void write_record(struct wire_record record)
{
    history.is_in_step = record.size <= history.body_room && ring_write(WIRE_ACCOUNT_RING, record, history.body);
    if (record.type == WIRE_RECORD_ACCOUNTS)
        history.room_for_changes = segment.sections[WIRE_ACCOUNT_RING].capacity / WHOLE_RECORDS_PER_RING;
    else
        history.room_for_changes -= (int64_t)wire_record_span(record.size);
}

bool account_samples_are_due(int64_t now)
{
    return now >= history.next_time;
}

void account_samples_write(int64_t time)
{
    const bool whole = !history.is_in_step || history.room_for_changes <= 0;
    history.is_in_step = false;
    if (!make_room())
        return;
    const uint32_t size = encode(whole);
    write_record((struct wire_record){
        .size = size, .type = whole ? WIRE_RECORD_ACCOUNTS : WIRE_RECORD_ACCOUNT_CHANGES, .time = time});
    history.next_time = whole && history.is_in_step ? 0 : time + (int64_t)size * SECOND / RING_BYTES_PER_SECOND;
}

void account_samples_repeat(int64_t time)
{
    if (history.is_in_step)
        write_record((struct wire_record){.type = WIRE_RECORD_ACCOUNT_CHANGES, .time = time});
}

void account_samples_after_fork(void)
{
    history.is_in_step = false;
    history.next_time = 0;
}
