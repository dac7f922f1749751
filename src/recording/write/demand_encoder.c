#include "recording/write/demand_encoder.h"

#include "base/order.h"
#include "base/xalloc.h"
#include "recording/write/encoding.h"

#include <stdlib.h>

enum { USUAL_RECORD = 256 << 10 };

struct encoded_demand {
    uint64_t key;
    uint32_t hash; /* of its entry */
    bool is_finished, is_listed;
};

static void put_event(struct buffer *out, const struct demand_event *event, int64_t since)
{
    int64_t flags = (event->is_fault ? EVENT_FLAG_FAULT : 0) | (event->is_shared ? EVENT_FLAG_SHARED : 0);
    for (size_t i = 0; i < DEMAND_COST_COUNT; i++)
        flags |= event->costs[i] != UNAVAILABLE ? EVENT_FLAG_FIRST_COST << i : 0;
    put_number(out, event->from);
    put_number(out, event->to);
    put_number(out, event->outcome);
    put_number(out, flags);
    put_string(out, event->reason);
    put_number(out, event->begin - since);
    put_number(out, event->end - event->begin);
    for (size_t i = 0; i < DEMAND_COST_COUNT; i++)
        if (event->costs[i] != UNAVAILABLE)
            put_number(out, event->costs[i]);
}

static void put_demand(struct buffer *out, const struct demand *demand)
{
    const char *const *const strings[] = RECORDING_DEMAND_STRINGS(demand);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        put_string(out, *strings[i]);
    put_number(out, demand->built_target != NULL);
    if (demand->built_target) {
        put_string(out, demand->built_revision);
        put_string(out, demand->built_target);
    }
    put_number(out, (int64_t)demand->id);
    put_number(out, (int64_t)demand->generation);
    put_number(out, demand->flags);
    put_number(out, demand->faults);
    put_number(out, demand->began);
    put_size(out, demand->event_count);
    for (size_t i = 0; i < demand->event_count; i++)
        put_event(out, &demand->events[i], demand_time_before(demand, i));
}

static void begin_record(struct demand_encoder *encoder, const struct demand_list *list)
{
    put_number(&encoder->record, (int64_t)list->count + list->dropped_finished + list->dropped_unfinished);
    put_number(&encoder->record, list->dropped_unfinished);
}

static void put_entry(struct demand_encoder *encoder, struct buffer *out, const struct demand_list *list, uint64_t key)
{
    if (encoder->record.size > USUAL_RECORD) {
        put_record(out, RECORD_DEMANDS, &encoder->record);
        begin_record(encoder, list);
    }
    put_number(&encoder->record, (int64_t)key);
    put_bytes(&encoder->record, &encoder->entry);
}

static int compare_keys(const void *left, const void *right)
{
    const struct encoded_demand *a = left, *b = right;
    return COMPARE(a->key, b->key);
}

/* Marks the demand as still listed, and returns whether the file already has it in this state. */
static bool note_listed(const struct demand_encoder *encoder, const struct encoded_demand *now)
{
    struct encoded_demand *last =
        encoder->last ? bsearch(now, encoder->last, encoder->last_count, sizeof *now, compare_keys) : NULL;
    if (last)
        last->is_listed = true;
    return last && last->hash == now->hash;
}

void demand_encoder_put(struct demand_encoder *encoder, struct buffer *out, const struct demand_list *list)
{
    if (list->version == encoder->version || list->count + encoder->last_count == 0)
        return;
    struct encoded_demand *listed = xalloc(list->count, sizeof *listed);

    begin_record(encoder, list);
    for (size_t i = 0; i < list->count; i++) {
        const struct demand *demand = list->items[i];
        put_demand(&encoder->entry, demand);
        listed[i] = (struct encoded_demand){.key = demand->key,
                                            .hash = hash_bytes(encoder->entry.bytes, encoder->entry.size),
                                            .is_finished = demand_is_finished(demand)};
        if (note_listed(encoder, &listed[i]))
            buffer_clear(&encoder->entry);
        else
            put_entry(encoder, out, list, demand->key);
    }
    /* A demand that has left the list may have finished unseen, and must not look stuck for ever. */
    for (size_t i = 0; i < encoder->last_count; i++)
        if (!encoder->last[i].is_listed && !encoder->last[i].is_finished)
            put_entry(encoder, out, list, encoder->last[i].key);
    put_record(out, RECORD_DEMANDS, &encoder->record);

    qsort(listed, list->count, sizeof *listed, compare_keys);
    free(encoder->last);
    encoder->last = listed;
    encoder->last_count = list->count;
    encoder->version = list->version;
}

void demand_encoder_free(struct demand_encoder *encoder)
{
    free(encoder->last);
    buffer_free(&encoder->record);
    buffer_free(&encoder->entry);
}
