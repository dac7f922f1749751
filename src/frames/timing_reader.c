#include "frames/timing_reader.h"

#include "base/text.h"
#include "base/varint.h"

#include <stdlib.h>

/* How often the open frame is read again when a frame ends meanwhile. */
enum { ATTEMPTS = 3 };

static void add_value(struct timing_reader *self, uint32_t stat, int64_t bits)
{
    const bool is_float = wire_stat_is_float(self->timing.stats[stat].kind);
    frame_builder_add_value(&self->builder, stat, is_float ? wire_float_of(bits) : (double)bits);
}

static void decode_detail(struct varint_reader *body, char *detail, size_t size)
{
    const int64_t length = varint_get(body);
    body->failed |= length < 0 || length > body->end - body->at;
    if (body->failed)
        return;
    text_escape(detail, size, (const char *)body->at, (size_t)length);
    body->at += length;
}

static void decode_scopes(struct timing_reader *self, struct varint_reader *body)
{
    char detail[TEXT_ESCAPED_SIZE(WIRE_MAX_NAME)] = "";
    for (int64_t node; (node = varint_get(body)) != 0;) {
        struct frame_scope scope;
        if (!timing_names_place(&self->names, &self->timing, &self->builder.frame, node, &scope)) {
            body->failed = true;
            return;
        }
        scope.calls = bounded(varint_get(body));
        scope.time = bounded(varint_get(body));
        scope.bytes = bounded(varint_get(body));
        if (timing_stat(&self->timing, scope.path)->kind == WIRE_STAT_COMMAND) {
            scope.queue_time = bounded(varint_get(body));
            scope.longest_queue_time = bounded(varint_get(body));
            scope.slowest = bounded(varint_get(body));
            scope.queued_frame = bounded(varint_get(body));
            decode_detail(body, detail, sizeof detail);
            scope.detail = detail;
        }
        frame_builder_add_scope(&self->builder, &scope);
    }
}

static void decode_values(struct timing_reader *self, struct varint_reader *body)
{
    const struct timing *timing = &self->timing;
    for (int64_t stat; (stat = varint_get(body)) != 0;) {
        body->failed |= stat < 0 || (uint64_t)stat >= timing->stat_count ||
                        wire_stat_is_scope(timing->stats[stat].kind) ||
                        self->builder.frame.value_count == timing->stat_count;
        if (!body->failed)
            add_value(self, (uint32_t)stat, varint_get(body));
    }
}

static bool decode_frame(struct timing_reader *self, const struct section_cache *cache,
                         const struct wire_record *record, struct varint_reader body, struct error *error)
{
    struct frame_stats head = {.end = section_cache_wall_time(cache, record->time),
                               .hitch = record->flags & WIRE_RECORD_IS_HITCH};
    head.number = bounded(varint_get(&body));
    head.length = bounded(varint_get(&body));
    const int64_t track = varint_get(&body);
    head.threshold = bounded(varint_get(&body));
    head.bytes = bounded(varint_get(&body));
    if (track < 0 || (uint64_t)track >= self->names.track_count)
        return section_cache_damaged(error, "a frame was ended by no thread");
    head.track = (uint32_t)track;
    head.thread = self->names.threads[track];
    frame_builder_begin(&self->builder, &head);
    decode_scopes(self, &body);
    decode_values(self, &body);
    return !body.failed || section_cache_damaged(error, "a frame makes no sense");
}

/* One bad frame does not spoil the frames after it. */
static void take_frames(struct timing_reader *self, const struct section_cache *cache, struct ring_cursor *cursor,
                        struct frame_list *list)
{
    struct wire_record record;
    const uint8_t *body;
    while (ring_cursor_next(cursor, &record, &body, &self->damage) == READ_OK) {
        if (record.type != WIRE_RECORD_FRAME ||
            !decode_frame(self, cache, &record, (struct varint_reader){.at = body, .end = body + record.size},
                          &self->damage))
            continue;
        const struct frame_stats *frame = frame_builder_finish(&self->builder);
        if (!frame_list_add(list, frame))
            section_cache_damaged(&self->damage, "frames are out of order");
        else if (list == &self->timing.recent && frame->number > 0)
            length_histogram_add(&self->timing.lengths, frame->length);
    }
}

static int64_t gain(int64_t total, int64_t before)
{
    return bounded((int64_t)((uint64_t)total - (uint64_t)before));
}

/* A killed program leaves no time of death, but it lived when its newest open scope began, and for as long as any one
 * thread has been timed in this frame. */
static int64_t last_sign_of_life(const struct section_copy *nodes, int64_t began)
{
    int64_t latest = began, timed[WIRE_MAX_TRACKS] = {0};
    for (size_t id = 1; id < nodes->count; id++) {
        const struct wire_node *node = section_item(nodes, id);
        if (node->time & 1)
            latest = larger(latest, began + gain(node->time_before, wire_open_sum_at(node->time, began)));
        else if (node->parent == 0 && node->track < WIRE_MAX_TRACKS)
            timed[node->track] = bounded(timed[node->track] + gain(wire_open_sum_at(node->time, 0), node->time_before));
    }
    for (size_t track = 0; track < WIRE_MAX_TRACKS; track++)
        latest = larger(latest, began + timed[track]);
    return latest;
}

static bool add_open_scopes(struct timing_reader *self, int64_t now, struct error *error)
{
    const struct frame_stats *frame = &self->builder.frame;
    for (uint32_t id = 1; id < self->names.nodes.count; id++) {
        const struct wire_node *node = section_item(&self->names.nodes, id);
        const int64_t time = smaller(gain(wire_open_sum_at(node->time, now), node->time_before), frame->length);
        const int64_t calls = gain(node->calls, node->calls_before);
        if (time == 0 && calls == 0 && !(node->time & 1))
            continue;
        struct frame_scope scope;
        if (!timing_names_place(&self->names, &self->timing, frame, id, &scope))
            return section_cache_damaged(error, "a scope is on no path or thread");
        scope.time = time;
        scope.calls = calls;
        scope.bytes = scope.queue_time = scope.longest_queue_time = scope.slowest = UNAVAILABLE;
        scope.running = node->time & 1;
        frame_builder_add_scope(&self->builder, &scope);
    }
    return true;
}

static void add_open_values(struct timing_reader *self, const struct section_copy *stats)
{
    const struct timing *timing = &self->timing;
    for (uint32_t id = 1; id < stats->count; id++)
        if (!wire_stat_is_scope(timing->stats[id].kind) && timing->groups[timing->stats[id].group].on)
            add_value(self, id, ((const struct wire_stat *)section_item(stats, id))->value);
}

static void read_open_frame(struct timing_reader *self, const struct section_cache *cache, int64_t wall_time,
                            struct error *error)
{
    struct timing *timing = &self->timing;
    const struct wire_identity *identity = &cache->opened.identity;
    const int64_t began = identity->began + gain(cache->latest.frame_began, identity->began);
    int64_t now = larger(identity->began + gain(wall_time, identity->began_wall), began);
    if (timing->state == PROCESS_DEAD)
        now = larger(now, last_sign_of_life(&self->names.nodes, began));

    const struct frame_stats *last = timing->recent.count > 0 ? timing->recent.items[timing->recent.count - 1] : NULL;
    const int64_t frames = bounded((int64_t)cache->latest.frames);
    struct frame_stats head = {.number = frames,
                               .end = section_cache_wall_time(cache, now),
                               .length = bounded(now - began),
                               .threshold = timing->threshold,
                               .bytes = UNAVAILABLE,
                               .track = last && last->track < self->names.track_count ? last->track : 0,
                               .open = true};
    head.hitch = head.number > 0 && head.length > head.threshold && timing->state != PROCESS_EXITED;
    head.thread = self->names.threads[head.track];
    frame_builder_begin(&self->builder, &head);
    if (!add_open_scopes(self, now, error))
        return;
    add_open_values(self, &cache->copies[WIRE_STATS]);
    timing->open = frame_copy(frame_builder_finish(&self->builder));
}

/* Sets `steady` if no frame ended meanwhile, so that the nodes are those of one open frame. */
static bool read_once(struct timing_reader *self, struct section_cache *cache, bool *steady, struct error *error)
{
    const int64_t began = cache->latest.frame_began;
    self->timing.hitch_count = bounded((int64_t)cache->latest.hitches); /* before the ring, so no hitch seems lost */
    /* If one ring is damaged, the other ring and the open frame are still read. */
    ring_cursor_fill(&self->hitches, WIRE_HITCH_RING, cache, error);
    ring_cursor_fill(&self->frames, WIRE_FRAME_RING, cache, error);
    if (!timing_names_update(&self->names, &self->timing, cache, error) || !section_cache_update_header(cache, error))
        return false;
    *steady = cache->latest.frame_began == began;
    take_frames(self, cache, &self->hitches, &self->timing.kept);
    take_frames(self, cache, &self->frames, &self->timing.recent);
    return true;
}

void timing_reader_update(struct timing_reader *self, struct section_cache *cache, enum process_state state,
                          int64_t now)
{
    struct timing *timing = &self->timing;
    const struct wire_header *header = &cache->latest;
    free(timing->open);
    timing->open = NULL;
    if (!section_cache_update_header(cache, &self->damage))
        return;

    const bool used = header->frame_began != 0 || header->sections[WIRE_STAT_GROUPS].count > WIRE_FIRST_STAT_GROUP;
    self->frames.started |= !used; /* it has seen the ring empty, so any frame that it misses is a loss */
    bool steady = false;
    for (int attempt = 0; used && !steady && attempt < ATTEMPTS; attempt++)
        if (!read_once(self, cache, &steady, &self->damage))
            break;
    const int64_t threshold = header->control.hitch_threshold;
    timing->started = cache->opened.identity.began_wall;
    timing->state = state;
    timing->threshold = threshold > 0 ? bounded(threshold) : WIRE_DEFAULT_HITCH_THRESHOLD;
    if (steady && header->frame_began != 0)
        read_open_frame(self, cache, now, &self->damage);
}

void timing_reader_free(struct timing_reader *self)
{
    timing_free(&self->timing);
    timing_names_free(&self->names);
    ring_cursor_free(&self->frames);
    ring_cursor_free(&self->hitches);
    frame_builder_free(&self->builder);
    *self = (struct timing_reader){0};
}
