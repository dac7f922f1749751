#include "worlds/world_reader.h"

#include "base/clock.h"
#include "base/varint.h"
#include "base/xalloc.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEPT_EVENTS = 1 << 18,  /* several times what the ring holds */
    KEPT_SAMPLES = 1 << 15, /* of memory; several times what the main ring holds */
};

/* So that a burst of samples, such as one for each frame, does not outweigh the rest of a slope's window. */
#define SHORTEST_SAMPLE_STEP (SECOND / 2)

static struct world_rebuild rebuild_of(const struct world_reader *self, const struct section_cache *sections,
                                       const struct wire_world *wire, uint64_t index)
{
    const struct wire_rebuild *stored = &wire->rebuilds[index % WIRE_KEPT_REBUILDS];
    struct world_rebuild rebuild = {.number = bounded((int64_t)index) + 1,
                                    .time = section_cache_wall_time(sections, stored->time),
                                    .size = stored->size < LARGEST_VALUE ? (int64_t)stored->size : LARGEST_VALUE,
                                    .trigger = string_table_text(&self->labels, stored->trigger),
                                    .reason = string_table_text(&self->labels, stored->reason),
                                    .fallback = string_table_text(&self->labels, stored->fallback),
                                    .stage_count = (size_t)smaller(stored->stage_count, LLM_REBUILD_STAGES)};
    for (size_t i = 0; i < rebuild.stage_count; i++) {
        rebuild.stages[i].name = string_table_text(&self->labels, stored->stage_names[i]);
        rebuild.stages[i].time = bounded(stored->stage_times[i]);
    }
    return rebuild;
}

static void take_levels(struct world *world, const struct section_cache *sections, const struct wire_world *wire)
{
    for (size_t i = 0; i < WIRE_LEVEL_COUNT; i++) {
        const int64_t value = wire->levels[i].value, time = wire->levels[i].time;
        const bool is_time = i == WIRE_LEVEL_PRESSURE && value != 0;
        world->levels[i] =
            (struct world_level){.value = is_time ? section_cache_wall_time(sections, value) : bounded(value),
                                 .time = time != 0 ? section_cache_wall_time(sections, time) : UNAVAILABLE};
    }
}

/* The first world has no name, so every other must have a name. */
static bool is_taken(const struct worlds *worlds, size_t id, const char *name)
{
    while (id-- > 0)
        if (worlds->items[id].name && strcmp(worlds->items[id].name, name) == 0)
            return true;
    return false;
}

/* A rebuild is whole if it was finished before the copy, and its place not taken until after. */
static bool read_world(struct world_reader *self, struct section_cache *sections, size_t id)
{
    const struct wire_section *section = &sections->opened.sections[WIRE_WORLDS];
    const uint64_t at = section->offset + id * section->stride, steps = at + offsetof(struct wire_world, rebuild_steps);
    struct wire_world wire;
    uint64_t before, after;
    if (!section_cache_read(sections, steps, &before, sizeof before, &self->damage) ||
        !section_cache_read(sections, at, &wire, sizeof wire, &self->damage) ||
        !section_cache_read(sections, steps, &after, sizeof after, &self->damage) ||
        !string_table_update(&self->labels, sections, &self->damage))
        return false;

    struct world *world = &self->worlds.items[id];
    const char *name = id == 0 ? "" : string_table_text(&self->labels, wire.name);
    if (!world->name && is_taken(&self->worlds, id, name))
        section_cache_damaged(&self->damage, "a world has no name of its own");
    else if (!world->name)
        world->name = name;
    world->is_server = wire.flags & LLM_WORLD_DEDICATED_SERVER;
    world->began = section_cache_wall_time(sections, wire.began);
    take_levels(world, sections, &wire);

    const uint64_t finished = before / 2, begun = after / 2 + after % 2;
    world->rebuild_count = 0;
    for (uint64_t end = finished; begun >= finished && end > 0 && begun - end < WIRE_KEPT_REBUILDS; end--)
        world->rebuilds[world->rebuild_count++] = rebuild_of(self, sections, &wire, end - 1);
    return true;
}

static bool read_worlds(struct world_reader *self, struct section_cache *sections)
{
    struct worlds *worlds = &self->worlds;
    uint32_t count;
    if (!section_cache_count(sections, WIRE_WORLDS, &count, &self->damage))
        return false;
    XRESERVE(worlds->items, worlds->capacity, count);
    for (size_t id = 0; id < count; id++) {
        if (!read_world(self, sections, id))
            return false;
        worlds->count = (size_t)larger((int64_t)worlds->count, (int64_t)id + 1);
    }
    return true;
}

/* SERIES_COUNT for an event from a later release. */
static size_t series_of_event(int64_t event)
{
    static_assert(WIRE_WORLD_REBUILT - WIRE_WORLD_STREAMING_FRAME == SERIES_REBUILT - SERIES_FRAMES, "the same order");
    if (event >= 0 && event < WIRE_WORLD_FIGURE_COUNT)
        return (size_t)event;
    if (event >= WIRE_WORLD_STEADY_FRAME && event <= WIRE_WORLD_REBUILT)
        return SERIES_FRAMES + (size_t)larger(event - WIRE_WORLD_STREAMING_FRAME, 0);
    return SERIES_COUNT;
}

static bool take_event(struct world_reader *self, int64_t time, struct varint_reader body)
{
    struct worlds *worlds = &self->worlds;
    const int64_t id = varint_get(&body);
    const int64_t event = varint_get(&body);
    const struct time_series_point point = {time, bounded(varint_get(&body)), event == WIRE_WORLD_STREAMING_FRAME};
    if (body.failed || id <= 0 || (uint64_t)id >= worlds->count)
        return section_cache_damaged(&self->damage, "an event is of no world");
    if (time < worlds->newest)
        return section_cache_damaged(&self->damage, "a world's events are out of order");

    if (self->follows_a_gap)
        worlds->lost_until = time;
    self->follows_a_gap = false;
    worlds->newest = time;
    if (series_of_event(event) == SERIES_COUNT)
        return true;
    time_series_add(&worlds->items[id].series[series_of_event(event)], point);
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
            for (size_t series = 0; series < SERIES_COUNT; series++)
                self->event_count -= time_series_forget(&worlds->items[id].series[series], self->oldest);
    }
}

/* The worlds are read after the events, so that every event's world is known. One bad event does not spoil the
 * others. */
static void read_events(struct world_reader *self, struct section_cache *sections)
{
    struct ring_cursor *cursor = &self->events;
    const uint64_t expected = cursor->position;
    ring_cursor_fill(cursor, WIRE_WORLD_RING, sections, &self->damage);
    self->follows_a_gap |= cursor->position - (cursor->size - cursor->at) != expected;
    read_worlds(self, sections);

    struct wire_record record;
    const uint8_t *body;
    while (ring_cursor_next(cursor, &record, &body, &self->damage) == READ_OK)
        if (record.type == WIRE_RECORD_WORLD)
            take_event(self, section_cache_wall_time(sections, record.time),
                       (struct varint_reader){.at = body, .end = body + record.size});
    forget_old_events(self);
}

static void note_sample(struct time_series *series, int64_t time, int64_t bytes)
{
    const struct time_series_point *last = time_series_latest(series, INT64_MAX);
    if (time == UNAVAILABLE || bytes == UNAVAILABLE || (last && time - last->time < SHORTEST_SAMPLE_STEP))
        return;
    if (series->count == KEPT_SAMPLES)
        time_series_forget(series, series->points[KEPT_SAMPLES / 2].time);
    time_series_add(series, (struct time_series_point){.time = time, .value = bounded(bytes)});
}

void world_reader_note_memory(struct world_reader *self, const struct memory_sample *sample)
{
    note_sample(&self->worlds.heap, sample->time, sample->heap);
    note_sample(&self->worlds.resident, sample->measured, sample->resident);
}

void world_reader_update(struct world_reader *self, struct segment_reader *segment)
{
    struct section_cache *sections = segment_reader_sections(segment);
    uint32_t count;
    if (!section_cache_count(sections, WIRE_WORLDS, &count, &self->damage))
        return;
    if (count == 0) {
        self->events.started = true; /* the ring was seen empty, so any event that is missed counts as lost */
        return;
    }
    read_events(self, sections);
    for (struct memory_sample sample; segment_reader_next_memory(segment, &sample);)
        world_reader_note_memory(self, &sample);
}

void world_reader_free(struct world_reader *self)
{
    struct worlds *worlds = &self->worlds;
    for (size_t id = 0; id < worlds->count; id++)
        for (size_t series = 0; series < SERIES_COUNT; series++)
            time_series_free(&worlds->items[id].series[series]);
    free(worlds->items);
    time_series_free(&worlds->heap);
    time_series_free(&worlds->resident);
    string_table_free(&self->labels);
    ring_cursor_free(&self->events);
    *self = (struct world_reader){0};
}
