#include "segment/heap/account_values.h"

#include "base/mem.h"
#include "base/varint.h"
#include "segment/heap/pending.h"

bool account_values_resize(struct account_values *values, size_t count)
{
    if (!MEM_RESERVE(values->items, values->capacity, count))
        return false;
    for (size_t id = values->count; id < count; id++)
        values->items[id] = (struct account_value){0};
    values->count = count;
    return true;
}

/* If the thread has flushed meanwhile, the accounts may have its calls already. */
static bool is_still_pending(const struct pending *pending, const struct section_copy *threads,
                             const struct section_copy *threads_after)
{
    if (pending->thread >= threads_after->count)
        return false;
    const struct wire_thread *before = section_item(threads, pending->thread);
    const struct wire_thread *after = section_item(threads_after, pending->thread);
    return before->epoch % 2 == 0 && before->epoch == after->epoch;
}

static void add_deltas(struct account_values *values, const struct section_cache *sections,
                       const struct section_copy *threads_after)
{
    for (struct pending pending = {0}; pending_next(&pending, sections);) {
        if (pending.account >= values->count)
            continue;
        const struct wire_account *account = section_item(&sections->copies[WIRE_ACCOUNTS], pending.account);
        struct account_value *value = &values->items[pending.account];
        if (account->key.kind != WIRE_ACCOUNT_HEAP)
            continue;
        value->bytes += pending.bytes;
        value->blocks += pending.blocks;
        if (values->has_allocations && is_still_pending(&pending, &sections->copies[WIRE_THREADS], threads_after))
            value->allocations += pending.allocations;
    }
}

/* A reading of a busy host may miss calls, but counts none twice. So the higher of two readings is the better. */
bool account_values_of_present(struct account_values *values, const struct section_cache *sections,
                               const struct section_copy *threads_after)
{
    const struct section_copy *accounts = &sections->copies[WIRE_ACCOUNTS];
    if (!account_values_resize(values, accounts->count))
        return false;
    values->has_allocated = true;
    values->has_allocations = sections->opened.version > 1;
    for (size_t id = 0; id < values->count; id++) {
        const struct wire_account *account = section_item(accounts, id);
        struct account_value *value = &values->items[id];
        *value = (struct account_value){.bytes = bounded_signed(account->bytes),
                                        .blocks = bounded_signed(account->blocks),
                                        .allocated = account->allocated,
                                        .allocations = values->has_allocations ? bounded(account->allocations) : 0,
                                        .variance = account->variance,
                                        .earlier_allocations = value->allocations};
    }
    add_deltas(values, sections, threads_after);
    for (struct account_value *value = values->items; value && value < values->items + values->count; value++)
        value->allocations = larger(value->allocations, value->earlier_allocations);
    return true;
}

static struct account_value value_at_peak(const struct wire_account *account, uint32_t peak_number)
{
    if (account->peak_number != peak_number)
        return (struct account_value){.bytes = bounded_signed(account->bytes),
                                      .blocks = bounded_signed(account->blocks),
                                      .variance = account->variance};
    const float variance = account->key.kind == WIRE_ACCOUNT_ESTIMATE ? account->variance_at_peak : 0;
    return (struct account_value){.bytes = bounded_signed(account->bytes_at_peak),
                                  .blocks = bounded_signed(account->blocks_at_peak),
                                  .variance = variance > 0 && variance < (float)INT64_MAX ? (int64_t)variance : 0};
}

bool account_values_of_peak(struct account_values *values, const struct section_cache *sections)
{
    const struct section_copy *accounts = &sections->copies[WIRE_ACCOUNTS];
    if (!account_values_resize(values, accounts->count))
        return false;
    for (size_t id = 0; id < values->count; id++)
        values->items[id] = value_at_peak(section_item(accounts, id), sections->latest.peak_number);
    return true;
}

static void add_change(int64_t *value, struct varint_reader *in)
{
    *value = bounded(*value + bounded_signed(varint_get(in)));
}

bool account_values_apply_record(struct account_values *values, const struct section_cache *sections,
                                 const struct wire_record *record, const uint8_t *body, struct error *error)
{
    const struct section_copy *accounts = &sections->copies[WIRE_ACCOUNTS];
    struct varint_reader in = {.at = body, .end = body + record->size};
    values->has_allocations = true;
    if (record->type == WIRE_RECORD_ACCOUNTS)
        values->count = 0;
    for (size_t id = 0; !in.failed && in.at < in.end;) {
        const int64_t step = varint_get(&in);
        if (step <= 0 || (uint64_t)step >= accounts->count - id)
            return section_cache_damaged(error, "a sample holds an account that does not exist");
        id += (size_t)step;
        if (id >= values->count && !account_values_resize(values, id + 1))
            return section_cache_out_of_memory(error);
        const struct wire_account *account = section_item(accounts, id);
        struct account_value *value = &values->items[id];
        add_change(&value->bytes, &in);
        add_change(&value->blocks, &in);
        add_change(account->key.kind == WIRE_ACCOUNT_ESTIMATE ? &value->variance : &value->allocations, &in);
    }
    return !in.failed || section_cache_damaged(error, "a sample ends in mid-number");
}

void account_values_free(struct account_values *values)
{
    mem_free(values->items);
}
