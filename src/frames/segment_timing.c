#include "frames/segment_timing.h"

#include "base/clock.h"
#include "base/plural.h"
#include "frames/tables/window_tables.h"
#include "snapshot/gap.h"

#include <inttypes.h>

/* Frames that snapshots have already covered are kept up to this number, for graphs and dumps. */
enum { KEPT_FRAMES = 1024 };

static void forget_old_frames(struct segment_timing *self)
{
    struct frame_list *recent = &self->frames.timing.recent;
    const size_t covered = frame_list_until(recent, self->cursor.present - SECOND);
    if (covered > 2 * (size_t)KEPT_FRAMES)
        frame_list_forget(recent, recent->items[covered - KEPT_FRAMES]->end);
}

static void read_frames(struct segment_timing *self, struct section_cache *cache, enum process_state state, int64_t now)
{
    const struct frame_list *recent = &self->frames.timing.recent;
    const struct frame_stats last = recent->count > 0 ? *recent->items[recent->count - 1] : (struct frame_stats){0};
    timing_reader_update(&self->frames, cache, state, now);
    if (self->frames.frames.overtaken && recent->count > 0) {
        const int64_t taken = (int64_t)(recent->count - frame_list_until(recent, last.end));
        self->overwritten += bounded(recent->items[recent->count - 1]->number - last.number - taken);
    }
    self->cursor.has_lost |= self->frames.frames.overtaken;
    self->frames.frames.overtaken = false;
}

static void add_tables(const struct timing *timing, const struct frame_window *window, int64_t *covered,
                       struct snapshot *snapshot)
{
    window_tables_add(&snapshot->tables, timing, window);
    if (window->count > 0)
        *covered = window->frames[window->count - 1]->end;
}

static void warn_of_lost_frames(struct segment_timing *self, struct snapshot *snapshot)
{
    self->cursor.has_lost |= *self->frames.damage.text != '\0';
    if (self->cursor.has_lost)
        gap_note(snapshot, GAP_FRAMES);
    if (*self->frames.damage.text)
        snapshot_warn(snapshot, "frame stats are missing: %s", self->frames.damage.text);
    if (self->overwritten > 0)
        snapshot_warn(snapshot,
                      "the stats of %" PRId64
                      " frame%s were overwritten before they were read, so a maximum may be too low; read "
                      "more often, or see 'stat hitches'",
                      self->overwritten, plural(self->overwritten));
}

void segment_timing_now(struct segment_timing *self, struct section_cache *cache, struct snapshot *snapshot)
{
    const struct timing *timing = &self->frames.timing;
    if (snapshot->state == PROCESS_LIVE)
        forget_old_frames(self);
    read_frames(self, cache, snapshot->state, snapshot->time);
    self->cursor.read_at = snapshot->state == PROCESS_LIVE ? snapshot->time : INT64_MAX;

    const int64_t covered = window_cursor_begin_present(&self->cursor, cache, WIRE_FRAME_RING, snapshot);
    const struct frame_window window = window_of_present(timing, covered > 0 ? covered : INT64_MAX, snapshot->time);
    add_tables(timing, &window, &self->cursor.present, snapshot);
    /* With no frame so far, every frame that comes is new. */
    self->cursor.present = larger(self->cursor.present, timing->started);
    warn_of_lost_frames(self, snapshot);
}

void segment_timing_past(struct segment_timing *self, struct section_cache *cache, struct snapshot *snapshot)
{
    if (snapshot->time > self->cursor.read_at) {
        const struct frame_list *recent = &self->frames.timing.recent;
        read_frames(self, cache, PROCESS_LIVE, snapshot->time);
        self->cursor.read_at = larger(snapshot->time, recent->count > 0 ? recent->items[recent->count - 1]->end : 0);
    }
    const int64_t covered = window_cursor_begin_past(&self->cursor, snapshot->time);
    const struct frame_window window = window_of_past(&self->frames.timing, covered, snapshot->time);
    add_tables(&self->frames.timing, &window, &self->cursor.past, snapshot);
}

void segment_timing_drain(struct segment_timing *self, struct section_cache *cache)
{
    const int64_t now = section_cache_wall_time(cache, clock_now());
    if (!window_cursor_wants_drain(&self->cursor, now))
        return;
    read_frames(self, cache, PROCESS_LIVE, now);
    self->cursor.read_at = now;
}

bool segment_timing_switch_group(const struct section_cache *cache, uint32_t group, bool on, struct error *error)
{
    const struct wire_section *groups = &cache->opened.sections[WIRE_STAT_GROUPS];
    const uint8_t byte = on;
    return section_cache_write(cache,
                               groups->offset + (uint64_t)group * groups->stride + offsetof(struct wire_stat_group, on),
                               &byte, sizeof byte, error);
}

bool segment_timing_set_threshold(const struct section_cache *cache, int64_t threshold, struct error *error)
{
    return section_cache_write(cache, offsetof(struct wire_header, control.hitch_threshold), &threshold,
                               sizeof threshold, error);
}

void segment_timing_free(struct segment_timing *self)
{
    timing_reader_free(&self->frames);
    span_reader_free(&self->spans);
    *self = (struct segment_timing){0};
}
