#include "worlds/segment_worlds.h"

#include "base/clock.h"
#include "segment/ring_start.h"
#include "snapshot/gap.h"
#include "worlds/world_tables.h"

#define KEEP_UP_INTERVAL (200 * MILLISECOND)

static void read_up_to(struct segment_worlds *self, struct section_cache *reader, int64_t time)
{
    world_reader_update(&self->reader, reader);
    self->read_at = larger(time, self->reader.worlds.newest);
}

static void add_tables(const struct segment_worlds *self, const struct world_moment *moment, struct snapshot *snapshot)
{
    world_tables_add(&snapshot->tables, &self->reader.worlds, moment);
    snapshot->out_of_memory |= tables_failed(&snapshot->tables);
}

void segment_worlds_now(struct segment_worlds *self, struct section_cache *reader, struct snapshot *snapshot)
{
    read_up_to(self, reader, snapshot->time);
    /* A world's last event may be a killed program's last sign of life. */
    if (snapshot->state == PROCESS_DEAD)
        snapshot->time = larger(snapshot->time, self->reader.worlds.newest + 1);
    if (self->reader.worlds.count > 0)
        world_reader_note_memory(&self->reader, snapshot);

    const struct world_moment now = {
        .time = self->read_at, .given = larger(self->present, self->past), .present = true};
    add_tables(self, &now, snapshot);
    self->has_lost |= *self->reader.damage.text || self->reader.events.overtaken ||
                      (self->present == 0 && ring_start_is_lost(reader, WIRE_WORLD_RING, snapshot));
    self->present = now.time;

    if (self->has_lost)
        gap_note(snapshot, GAP_WORLDS);
    if (*self->reader.damage.text)
        snapshot_warn(snapshot, "figures of worlds are missing: %s", self->reader.damage.text);
    if (self->reader.events.overtaken)
        snapshot_warn(snapshot, "events of worlds were overwritten before they were read, so their window is shorter "
                                "and a peak may be missed; read more often");
    self->reader.events.overtaken = false;
}

void segment_worlds_past(struct segment_worlds *self, struct section_cache *reader, struct snapshot *snapshot)
{
    if (snapshot->time > self->read_at)
        read_up_to(self, reader, snapshot->time);
    const int64_t given = self->present <= snapshot->time ? larger(self->past, self->present) : self->past;
    add_tables(self, &(struct world_moment){.time = snapshot->time, .given = given}, snapshot);
    self->past_before = self->past;
    self->past = snapshot->time;
}

void segment_worlds_keep_up(struct segment_worlds *self, struct section_cache *reader)
{
    const int64_t now = section_cache_wall_time(reader, clock_now());
    if (now - self->read_at >= KEEP_UP_INTERVAL)
        read_up_to(self, reader, now);
}

void segment_worlds_pass_over(struct segment_worlds *self)
{
    self->past = self->past_before;
}

void segment_worlds_free(struct segment_worlds *self)
{
    world_reader_free(&self->reader);
    *self = (struct segment_worlds){0};
}
