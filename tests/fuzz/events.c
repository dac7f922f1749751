/* Any text as an asset event log. Whatever demands come of it must go through a recording unchanged. */
#include "fuzz.h"

#include "assets/logs/event_log.h"
#include "recording/format.h"
#include "recording/read/demand_decoder.h"
#include "recording/write/demand_encoder.h"
#include "target/target.h"

#include <unistd.h>

static void require_the_same(const struct demand *a, const struct demand *b)
{
    REQUIRE(b && strcmp(a->asset, b->asset) == 0 && a->state == b->state && a->last_good == b->last_good);
    REQUIRE(a->faults == b->faults && a->changed == b->changed && a->event_count == b->event_count);
}

static void require_a_round_trip(const struct demand_list *list)
{
    struct demand_encoder encoder = {0};
    struct demand_decoder recorded = {0};
    struct buffer out = {0};
    struct record_header frame;
    demand_encoder_put(&encoder, &out, list);
    for (size_t at = 0; at < out.size; at += sizeof frame + frame.size) {
        const uint8_t *content = (const uint8_t *)out.bytes + at + sizeof frame;
        memcpy(&frame, out.bytes + at, sizeof frame);
        REQUIRE(demand_decoder_take(&recorded, (struct varint_reader){.at = content, .end = content + frame.size}));
    }
    REQUIRE(recorded.list.count == list->count);
    for (size_t i = 0; i < list->count; i++)
        require_the_same(list->items[i], demand_store_find(&recorded.store, list->items[i]->key));
    buffer_free(&out);
    demand_decoder_free(&recorded);
    demand_encoder_free(&encoder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!event_log_recognises(data, size))
        return 0;
    fuzz_target(data, size, NULL);

    struct error error;
    const struct fuzz_file file = fuzz_file(data, size);
    struct source *source = target_open(file.path, &error);
    close(file.fd);
    if (source)
        require_a_round_trip(source_demands(source));
    source_close(source);
    return 0;
}
