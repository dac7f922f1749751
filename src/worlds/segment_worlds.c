#include "worlds/segment_worlds.h"

#include "snapshot/gap.h"
#include "worlds/world_tables.h"

static void read_up_to(struct segment_worlds *self, struct segment_reader *segment, int64_t time)
{
    world_reader_update(&self->reader, segment);
    self->cursor.read_at = larger(time, self->reader.worlds.newest);
}

static void warn_of_lost_events(struct segment_worlds *self, struct snapshot *snapshot)
{
    self->cursor.has_lost |= *self->reader.damage.text || self->reader.events.overtaken;
    if (self->cursor.has_lost)
        gap_note(snapshot, GAP_WORLDS);
    if (*self->reader.damage.text)
        snapshot_warn(snapshot, "figures of worlds are missing: %s", self->reader.damage.text);
    if (self->reader.events.overtaken)
        snapshot_warn(snapshot, "events of worlds were overwritten before they were read, so their window is shorter "
                                "and a peak may be missed; read more often");
    self->reader.events.overtaken = false;
}

void segment_worlds_now(struct segment_worlds *self, struct segment_reader *segment, struct snapshot *snapshot)
{
    /* A killed program's window ends at its last sign of life, and its snapshot is dated just after that. */
    read_up_to(self, segment, snapshot->time - (snapshot->state == PROCESS_DEAD));
    const struct memory_sample memory = {.time = snapshot->time,
                                         .heap = snapshot_builtin_bytes(snapshot, GROUP_DEFAULT, BUILTIN_HEAP),
                                         .measured = snapshot->measured,
                                         .resident = snapshot_builtin_bytes(snapshot, GROUP_DEFAULT, BUILTIN_TOTAL)};
    if (self->reader.worlds.count > 0)
        world_reader_note_memory(&self->reader, &memory);

    const int64_t start =
        window_cursor_begin_present(&self->cursor, segment_reader_sections(segment), WIRE_WORLD_RING, snapshot);
    const struct window_times now = {.time = self->cursor.read_at, .previous = start, .present = true};
    world_tables_add(&snapshot->tables, &self->reader.worlds, &now);
    self->cursor.present = now.time;
    warn_of_lost_events(self, snapshot);
}

void segment_worlds_past(struct segment_worlds *self, struct segment_reader *segment, struct snapshot *snapshot)
{
    if (snapshot->time > self->cursor.read_at)
        read_up_to(self, segment, snapshot->time);
    const struct window_times then = {.time = snapshot->time,
                                      .previous = window_cursor_begin_past(&self->cursor, snapshot->time)};
    world_tables_add(&snapshot->tables, &self->reader.worlds, &then);
    self->cursor.past = then.time;
}

void segment_worlds_drain(struct segment_worlds *self, struct segment_reader *segment)
{
    const int64_t now = section_cache_wall_time(segment_reader_sections(segment), clock_now());
    if (window_cursor_wants_drain(&self->cursor, now))
        read_up_to(self, segment, now);
}

void segment_worlds_free(struct segment_worlds *self)
{
    world_reader_free(&self->reader);
    *self = (struct segment_worlds){0};
}
