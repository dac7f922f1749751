#include "recording/read/demand_decoder.h"

#include "base/bounds.h"
#include "base/mem.h"
#include "base/text.h"
#include "recording/read/decoding.h"
#include "wire/layout.h"

#define LATEST_TIME (INT64_MAX / 4 * 3)

enum { CONTEXT_TEXTS = 8 };

struct texts {
    char items[CONTEXT_TEXTS + DEMAND_MAX_EVENTS][TEXT_ESCAPED_SIZE(WIRE_MAX_NAME)];
    size_t count;
};

static const char *get_text(struct varint_reader *reader, struct texts *texts)
{
    char *text = texts->items[texts->count++];
    get_string(reader, text, sizeof *texts->items);
    return text;
}

static int64_t get_time(struct varint_reader *reader, int64_t since)
{
    const int64_t time = recording_sum(since, varint_get(reader));
    reader->failed |= time < 0 || time > LATEST_TIME;
    return time;
}

static struct demand_event get_event(struct varint_reader *reader, int64_t since, struct texts *texts)
{
    struct demand_event event = {0};
    event.from = (uint8_t)get_below(reader, WIRE_STATE_COUNT);
    event.to = (uint8_t)get_below(reader, WIRE_STATE_COUNT);
    event.outcome = (uint8_t)get_below(reader, LLM_OUTCOME_FAILED + 1);
    const int64_t flags = varint_get(reader);
    event.is_fault = flags & EVENT_FLAG_FAULT;
    event.is_shared = flags & EVENT_FLAG_SHARED;
    event.reason = get_text(reader, texts);
    event.begin = get_time(reader, since);
    event.end = get_time(reader, event.begin);
    reader->failed |= event.end < event.begin || event.outcome == LLM_OUTCOME_IMPLIED;

    for (size_t i = 0; i < DEMAND_COST_COUNT; i++) {
        const bool is_given = flags & EVENT_FLAG_FIRST_COST << i;
        event.costs[i] = is_given ? varint_get(reader) : UNAVAILABLE;
        reader->failed |= is_given && (event.costs[i] < -LARGEST_VALUE || event.costs[i] > LARGEST_VALUE);
    }
    return event;
}

static bool take_demand(struct demand_decoder *decoder, uint64_t key, struct varint_reader reader)
{
    struct texts texts;
    struct demand_event events[DEMAND_MAX_EVENTS];
    struct demand demand = {.key = key, .events = events};
    const char **const strings[] = RECORDING_DEMAND_STRINGS(&demand);
    texts.count = 0;
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        *strings[i] = get_text(&reader, &texts);
    if (varint_get(&reader) != 0) {
        demand.built_revision = get_text(&reader, &texts);
        demand.built_target = get_text(&reader, &texts);
    }
    demand.id = (uint64_t)varint_get(&reader);
    demand.generation = (uint64_t)varint_get(&reader);
    demand.flags = (uint32_t)varint_get(&reader) & DEMAND_ALL_FLAGS;
    demand.faults = (uint32_t)varint_get(&reader);
    demand.began = get_time(&reader, 0);
    demand.event_count = get_below(&reader, DEMAND_MAX_EVENTS + 1);
    for (size_t i = 0; i < demand.event_count; i++)
        /* cppcheck-suppress unreadVariable ; `demand` points to them */
        events[i] = get_event(&reader, demand_time_before(&demand, i), &texts);
    if (!reader.failed)
        demand_store_put(&decoder->store, &demand);
    return !reader.failed;
}

bool demand_decoder_take(struct demand_decoder *decoder, struct varint_reader content)
{
    const int64_t begun = bounded(varint_get(&content)), dropped_unfinished = bounded(varint_get(&content));
    while (has_more(&content)) {
        const uint64_t key = (uint64_t)varint_get(&content);
        const struct varint_reader entry = get_bytes(&content);
        if (content.failed)
            break;
        if (entry.at == entry.end)
            demand_store_remove(&decoder->store, key);
        else
            content.failed = !take_demand(decoder, key, entry);
    }
    struct demand_list *list = &decoder->list;
    *list = decoder->store.list;
    list->dropped_unfinished += dropped_unfinished;
    list->dropped_finished = larger(list->dropped_finished, begun - (int64_t)list->count - list->dropped_unfinished);
    return !content.failed;
}

void demand_decoder_free(struct demand_decoder *decoder)
{
    demand_store_free(&decoder->store);
}
