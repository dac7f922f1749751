#include "worlds/world_reader.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/varint.h"

#include <string.h>

enum {
    KEPT_EVENTS = 1 << 18,  /* several times what the ring holds */
    KEPT_SAMPLES = 1 << 15, /* of memory; likewise */
};

/* So that a burst of samples, such as one for each frame, does not outweigh the rest of a slope's window. */
#define SHORTEST_SAMPLE_STEP (SECOND / 2)

static struct world_rebuild rebuild_of(const struct world_reader *self, const struct reader *reader,
                                       const struct wire_world *wire, uint64_t index)
{
    const struct wire_rebuild *stored = &wire->rebuilds[index % WIRE_KEPT_REBUILDS];
    struct world_rebuild rebuild = {.number = bounded((int64_t)index) + 1,
                                    .time = reader_wall_time(reader, stored->time),
                                    .size = stored->size < LARGEST_FIGURE ? (int64_t)stored->size : LARGEST_FIGURE,
                                    .trigger = label_list_text(&self->labels, stored->trigger),
                                    .reason = label_list_text(&self->labels, stored->reason),
                                    .fallback = label_list_text(&self->labels, stored->fallback),
                                    .stage_count = (size_t)smaller(stored->stage_count, LLM_REBUILD_STAGES)};
    for (size_t i = 0; i < rebuild.stage_count; i++) {
        rebuild.stages[i].name = label_list_text(&self->labels, stored->stage_names[i]);
        rebuild.stages[i].time = bounded(stored->stage_times[i]);
    }
    return rebuild;
}

static void take_levels(struct world *world, const struct reader *reader, const struct wire_world *wire)
{
    for (size_t i = 0; i < WIRE_LEVEL_COUNT; i++) {
        const int64_t value = wire->levels[i].value, time = wire->levels[i].time;
        const bool is_moment = i == WIRE_LEVEL_PRESSURE && value != 0;
        world->levels[i] = (struct world_level){.value = is_moment ? reader_wall_time(reader, value) : bounded(value),
                                                .time = time != 0 ? reader_wall_time(reader, time) : UNAVAILABLE};
    }
}

/* The first world has no name, so no other can be without one. */
static bool is_taken(const struct worlds *worlds, size_t id, const char *name)
{
    while (id-- > 0)
        if (worlds->items[id].name && strcmp(worlds->items[id].name, name) == 0)
            return true;
    return false;
}

/* A rebuild is whole if it was finished before the copy, and its place not taken until after. */
static bool read_world(struct world_reader *self, struct reader *reader, size_t id)
{
    const struct wire_section *section = &reader->opened.sections[WIRE_WORLDS];
    const uint64_t at = section->offset + id * section->stride, steps = at + offsetof(struct wire_world, rebuild_steps);
    struct wire_world wire;
    uint64_t before, after;
    if (!reader_read(reader, steps, &before, sizeof before, &self->damage) ||
        !reader_read(reader, at, &wire, sizeof wire, &self->damage) ||
        !reader_read(reader, steps, &after, sizeof after, &self->damage) ||
        !label_list_update(&self->labels, reader, &self->damage))
        return false;

    struct world *world = &self->worlds.items[id];
    const char *name = id == 0 ? "" : label_list_text(&self->labels, wire.name);
    if (!world->name && is_taken(&self->worlds, id, name))
        reader_damaged(&self->damage, "a world has no name of its own");
    else if (!world->name)
        world->name = name;
    world->is_server = wire.flags & LLM_WORLD_DEDICATED_SERVER;
    world->began = reader_wall_time(reader, wire.began);
    take_levels(world, reader, &wire);

    const uint64_t finished = before / 2, begun = after / 2 + after % 2;
    world->rebuild_count = 0;
    for (uint64_t end = finished; begun >= finished && end > 0 && begun - end < WIRE_KEPT_REBUILDS; end--)
        world->rebuilds[world->rebuild_count++] = rebuild_of(self, reader, &wire, end - 1);
    return true;
}

static bool read_worlds(struct world_reader *self, struct reader *reader)
{
    struct worlds *worlds = &self->worlds;
    uint32_t count;
    if (!reader_count(reader, WIRE_WORLDS, &count, &self->damage))
        return false;
    if (!MEM_RESERVE(worlds->items, worlds->capacity, count))
        return reader_out_of_memory(&self->damage);
    for (size_t id = 0; id < count; id++) {
        if (!read_world(self, reader, id))
            return false;
        worlds->count = (size_t)larger((int64_t)worlds->count, (int64_t)id + 1);
    }
    return true;
}

/* TRACK_COUNT for an event of a later library. */
static size_t track_of(int64_t event)
{
    static_assert(WIRE_WORLD_REBUILT - WIRE_WORLD_STREAMING_FRAME == TRACK_REBUILT - TRACK_FRAMES, "the same order");
    if (event >= 0 && event < WIRE_WORLD_FIGURE_COUNT)
        return (size_t)event;
    if (event >= WIRE_WORLD_STEADY_FRAME && event <= WIRE_WORLD_REBUILT)
        return TRACK_FRAMES + (size_t)larger(event - WIRE_WORLD_STREAMING_FRAME, 0);
    return TRACK_COUNT;
}

static bool take_event(struct world_reader *self, int64_t time, struct varint_reader body)
{
    struct worlds *worlds = &self->worlds;
    const int64_t id = varint_get(&body);
    const int64_t event = varint_get(&body);
    const struct track_point point = {time, bounded(varint_get(&body)), event == WIRE_WORLD_STREAMING_FRAME};
    if (body.failed || id <= 0 || (uint64_t)id >= worlds->count)
        return reader_damaged(&self->damage, "an event is of no world");
    if (time < worlds->newest)
        return reader_damaged(&self->damage, "a world's events are out of order");

    if (self->follows_a_gap)
        worlds->lost_until = time;
    self->follows_a_gap = false;
    worlds->newest = time;
    if (track_of(event) == TRACK_COUNT)
        return true;
    if (!track_add(&worlds->items[id].tracks[track_of(event)], point))
        return reader_out_of_memory(&self->damage);
    if (self->event_count++ == 0)
        self->oldest = time;
    return true;
}

/* Halves the time that is kept until the events fit. */
static void forget_old_events(struct world_reader *self)
{
    struct worlds *worlds = &self->worlds;
    while (self->event_count > KEPT_EVENTS) {
        self->oldest += (worlds->newest - self->oldest + 1) / 2;
        worlds->lost_until = larger(worlds->lost_until, self->oldest);
        for (size_t id = 0; id < worlds->count; id++)
            for (size_t track = 0; track < TRACK_COUNT; track++)
                self->event_count -= track_forget(&worlds->items[id].tracks[track], self->oldest);
    }
}

/* The worlds are read after the events, so that they explain each one. One bad event does not spoil the others. */
static void read_events(struct world_reader *self, struct reader *reader)
{
    struct ring_cursor *cursor = &self->events;
    const uint64_t expected = cursor->position;
    cursor->later_ring = WIRE_WORLD_RING;
    ring_cursor_fill(cursor, reader, &self->damage);
    self->follows_a_gap |= cursor->position - (cursor->size - cursor->at) != expected;
    read_worlds(self, reader);

    struct wire_record record;
    const uint8_t *body;
    while (ring_cursor_next(cursor, &record, &body, &self->damage) == READ_OK)
        if (record.type == WIRE_RECORD_WORLD)
            take_event(self, reader_wall_time(reader, record.time),
                       (struct varint_reader){.at = body, .end = body + record.size});
    forget_old_events(self);
}

static void note_sample(struct world_reader *self, struct track *track, int64_t time, int64_t bytes)
{
    const struct track_point *last = track_latest(track, INT64_MAX);
    if (time == UNAVAILABLE || bytes == UNAVAILABLE || (last && time - last->time < SHORTEST_SAMPLE_STEP))
        return;
    if (track->count == KEPT_SAMPLES)
        track_forget(track, track->points[KEPT_SAMPLES / 2].time);
    if (!track_add(track, (struct track_point){.time = time, .value = bounded(bytes)}))
        reader_out_of_memory(&self->damage);
}

void world_reader_note_memory(struct world_reader *self, const struct snapshot *snapshot)
{
    note_sample(self, &self->worlds.heap, snapshot->time, snapshot_bytes(snapshot, GROUP_DEFAULT, "Heap"));
    note_sample(self, &self->worlds.resident, snapshot->measured, snapshot_bytes(snapshot, GROUP_DEFAULT, "Total"));
}

/* Damage to the main ring is told by whoever reads the figures of memory. */
static void read_memory(struct world_reader *self, const struct reader *reader)
{
    struct error ignored;
    if (!self->sampler)
        self->sampler = sampler_open(reader->io, &ignored);
    while (self->sampler && sampler_next_past(self->sampler, &self->moment, &ignored) == READ_OK)
        world_reader_note_memory(self, &self->moment);
}

void world_reader_update(struct world_reader *self, struct reader *reader)
{
    uint32_t count;
    if (!reader_count(reader, WIRE_WORLDS, &count, &self->damage))
        return;
    if (count == 0) {
        self->events.started = true; /* it has seen the ring empty, so it is owed every event */
        return;
    }
    read_events(self, reader);
    read_memory(self, reader);
}

void world_reader_free(struct world_reader *self)
{
    struct worlds *worlds = &self->worlds;
    for (size_t id = 0; id < worlds->count; id++)
        for (size_t track = 0; track < TRACK_COUNT; track++)
            track_free(&worlds->items[id].tracks[track]);
    mem_free(worlds->items);
    track_free(&worlds->heap);
    track_free(&worlds->resident);
    label_list_free(&self->labels);
    ring_cursor_free(&self->events);
    sampler_close(self->sampler);
    snapshot_free(&self->moment);
    *self = (struct world_reader){0};
}
