#include "tracker/frames/tracks.h"

#include "tracker/memory/chunked_array.h"
#include "tracker/names.h"
#include "tracker/os/lock.h"
#include "tracker/segment/segment.h"

#include <string.h>

_Atomic uint32_t tracks_renamings;

static struct {
    struct lock lock;
    struct chunked_array array;
    _Atomic uint32_t added, taken;
} tracks;

struct track_name {
    uint32_t name, pool;
};

static struct track *track_at(uint32_t id)
{
    return chunked_array_item(&tracks.array, sizeof(struct track), id);
}

static struct wire_track *mirror_of(const struct track *track)
{
    return SEGMENT_ITEM(struct wire_track, WIRE_TRACKS, track->id);
}

static struct track_name register_name(const char *name)
{
    char pool[WIRE_MAX_NAME + 1];
    const size_t whole = strnlen(name, WIRE_MAX_NAME);
    size_t length = whole;
    while (length > 0 && name[length - 1] >= '0' && name[length - 1] <= '9')
        length--;
    while (length > 0 && length < whole && strchr(" -_#:./", name[length - 1]))
        length--;
    length = length > 0 ? length : whole;
    memcpy(pool, name, length);
    pool[length] = '\0';
    return whole > 0 ? (struct track_name){names_register_label(name), names_register_label(pool)}
                     : (struct track_name){WIRE_ID_OTHER, WIRE_ID_OTHER};
}

static struct track_name system_name(void)
{
    char name[OS_THREAD_NAME_SIZE];
    os_thread_name(name);
    return register_name(name);
}

static void set_name(struct track *track, struct track_name name)
{
    track->pool = name.pool;
    mirror_of(track)->name = name.name;
}

static struct track *add(void)
{
    const uint32_t id = tracks.added + 1;
    if (!chunked_array_reserve(&tracks.array, sizeof(struct track), id, WIRE_PART_THREADS) ||
        !segment_append(WIRE_TRACKS, id, &(struct wire_track){0}, 1))
        return NULL;
    if (id == 1)
        tsc_clock_choose_source();
    struct track *track = track_at(id);
    *track = (struct track){.current = &track->root, .guess = &track->root.after_closing, .id = id};
    tracks.added = id;
    return track;
}

/* A track keeps its nodes and its past, so one from another thread pool is the last resort. */
static struct track *choose(uint32_t pool)
{
    struct track *any_idle = NULL;
    for (uint32_t id = 1; id <= tracks.added; id++) {
        struct track *track = track_at(id);
        if (!track->thread && track->pool == pool)
            return track;
        any_idle = track->thread ? any_idle : track;
    }
    struct track *added = add();
    return added ? added : any_idle;
}

static struct track *take(struct thread *thread, struct track_name name)
{
    lock_take(&tracks.lock);
    struct track *track = thread->track = choose(name.pool);
    if (track) {
        track->thread = thread;
        track->phase = 0;
        track->named_by_program = false;
        set_name(track, name);
        mirror_of(track)->thread_id = os_thread_id();
        tracks.taken++;
    }
    lock_drop(&tracks.lock);
    return track;
}

static struct thread *thread_that_can_have_a_track(void)
{
    struct thread *thread = thread_get();
    return thread && (thread->track || tracks.taken + 1 < segment.sections[WIRE_TRACKS].capacity) ? thread : NULL;
}

struct track *track_get_slowly(void)
{
    const uint32_t renamings = tracks_renamings;
    struct thread *thread = thread_that_can_have_a_track();
    if (!thread)
        return NULL;
    if (!thread->track)
        take(thread, system_name());
    else if (!thread->track->named_by_program)
        set_name(thread->track, system_name());
    if (thread->track)
        thread->track->renamings = renamings;
    return thread->track;
}

void tracks_name_mine(const char *name)
{
    struct thread *thread = thread_that_can_have_a_track();
    const struct track_name registered = register_name(name);
    if (thread && (thread->track || take(thread, registered))) {
        set_name(thread->track, registered);
        thread->track->named_by_program = true;
    }
}

bool tracks_has(uint32_t id)
{
    return id != 0 && id <= tracks.added;
}

void tracks_give_back(struct track *track, int64_t now)
{
    spans_give_block_back(&track->spans, now);
    lock_take(&tracks.lock);
    mirror_of(track)->thread_id = 0;
    track->thread = NULL;
    tracks.taken--;
    lock_drop(&tracks.lock);
}

void tracks_after_fork(void)
{
    lock_after_fork(&tracks.lock);
    tracks.added = tracks.taken = 0;
}
