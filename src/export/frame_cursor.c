#include "export/frame_cursor.h"

#include "base/bounds.h"

static int64_t move_to(struct frame_cursor *cursor, int64_t frame)
{
    const int64_t passed = frame > cursor->done ? frame - cursor->done : 0;
    cursor->done += passed;
    return passed;
}

void frame_cursor_restart(struct frame_cursor *cursor, const struct snapshot *snapshot)
{
    const int64_t frames = larger(snapshot->frames, 0);
    *cursor =
        (struct frame_cursor){.since = snapshot->time, .image = snapshot->started, .done = frames, .sampled = frames};
}

void frame_cursor_note_present(struct frame_cursor *cursor, const struct snapshot *snapshot)
{
    /* A live process may have counted its latest frame and not sampled it yet. */
    if (snapshot->started == cursor->image && snapshot->frames > 0)
        cursor->sampled = snapshot->frames - (snapshot->state == PROCESS_LIVE);
}

bool frame_cursor_wants(const struct frame_cursor *cursor, const struct snapshot *snapshot)
{
    return snapshot->ends_frame && snapshot->time > cursor->since;
}

int64_t frame_cursor_follow_exec(struct frame_cursor *cursor, const struct snapshot *snapshot)
{
    if (snapshot->started == cursor->image)
        return 0;
    const int64_t lost = frame_cursor_finish(cursor);
    *cursor = (struct frame_cursor){.since = cursor->since, .image = snapshot->started};
    return lost;
}

int64_t frame_cursor_advance(struct frame_cursor *cursor, const struct snapshot *snapshot)
{
    int64_t lost = 0;
    if (frame_cursor_wants(cursor, snapshot)) {
        lost = move_to(cursor, larger(snapshot->frames, 0) - 1);
        cursor->since = snapshot->time - 1; /* after a failed exec the ring is read again */
    }
    if (snapshot->ends_frame)
        move_to(cursor, snapshot->frames);
    return lost;
}

int64_t frame_cursor_advance_old(struct frame_cursor *cursor, const struct snapshot *snapshot)
{
    if (!snapshot->ends_frame || snapshot->frames <= 0)
        return 0;
    const int64_t missing =
        snapshot->started == cursor->image && cursor->done > 0 ? move_to(cursor, snapshot->frames - 1) : 0;
    cursor->image = snapshot->started;
    cursor->done = snapshot->frames;
    return missing;
}

int64_t frame_cursor_finish(struct frame_cursor *cursor)
{
    return move_to(cursor, cursor->sampled);
}
