#include "recording/read/activity_decoder.h"

#include "base/bounds.h"
#include "recording/read/decoding.h"

#include <stdlib.h>

static void take_names(struct activity_log *log, struct varint_reader *in)
{
    char name[RECORDING_TEXT_SIZE], module[RECORDING_TEXT_SIZE];
    activity_log_begin(log);
    get_string(in, log->lack.text, sizeof log->lack.text);
    for (size_t left = get_count(in); left > 0 && !in->failed; left--) {
        get_string(in, name, sizeof name);
        in->failed |= !activity_log_add_thread(log, name);
    }
    for (size_t left = get_count(in); left > 0 && !in->failed; left--) {
        get_string(in, name, sizeof name);
        get_string(in, module, sizeof module);
        activity_log_add_function(log, &(struct activity_function){name, module, varint_get(in) & 1});
    }
    for (size_t left = get_count(in); left > 0 && !in->failed; left--) {
        const size_t caller = log->node_count - get_below(in, log->node_count + 1);
        in->failed |= !activity_log_add_node(log, (uint32_t)caller, (uint32_t)get_below(in, log->function_count));
    }
}

static struct tally_item *get_items(struct varint_reader *in, size_t count)
{
    struct tally_item *items = xalloc(count, sizeof *items);
    for (size_t i = 0; i < count; i++) {
        items[i].key.thread = (uint32_t)get_below(in, UINT32_MAX);
        items[i].key.kind = (enum activity_kind)get_below(in, ACTIVITY_KIND_COUNT);
        items[i].key.stack = (uint32_t)get_below(in, UINT32_MAX);
        items[i].amount = bounded(varint_get(in));
    }
    return items;
}

static struct frame_sleep *get_sleeps(struct varint_reader *in, size_t count, int64_t begin)
{
    struct frame_sleep *sleeps = xalloc(count, sizeof *sleeps);
    for (size_t i = 0; i < count; i++) {
        sleeps[i].end = recording_sum(i > 0 ? sleeps[i - 1].end : begin, varint_get(in));
        sleeps[i].blocked = bounded(varint_get(in));
    }
    return sleeps;
}

static void take_stretch(struct activity_log *log, struct varint_reader *in)
{
    const int64_t flags = varint_get(in);
    struct stretch stretch = {.hitch = flags & STRETCH_FLAG_HITCH, .begin = larger(varint_get(in), 0)};
    stretch.end = recording_sum(stretch.begin, bounded(varint_get(in)));
    stretch.frames = bounded(varint_get(in));
    stretch.thread = (uint32_t)get_below(in, UINT32_MAX);
    stretch.item_count = get_count(in);
    struct tally_item *items = get_items(in, stretch.item_count);
    stretch.sleep_count = get_count(in);
    struct frame_sleep *sleeps = get_sleeps(in, stretch.sleep_count, stretch.begin);
    stretch.items = items;
    stretch.sleeps = sleeps;
    in->failed =
        in->failed || !(flags & STRETCH_FLAG_OPEN ? activity_log_set_open : activity_log_add_stretch)(log, &stretch);
    free(items);
    free(sleeps);
}

bool activity_decoder_take(struct activity_log *log, uint32_t type, struct varint_reader content)
{
    if (type == RECORD_ACTIVITY_NAMES)
        take_names(log, &content);
    else if (type == RECORD_STRETCH)
        take_stretch(log, &content);
    return !content.failed;
}
