#include "tracker/frames/tracks.h"

#include "tracker/memory/chunked_array.h"
#include "tracker/names.h"
#include "tracker/os/lock.h"
#include "tracker/segment/segment.h"

#include <string.h>

_Atomic uint32_t lanes_renamings;

static struct {
    struct lock lock;
    struct shelf shelf;
    _Atomic uint32_t added, taken;
} lanes;

struct lane_name {
    uint32_t name, pool;
};

static struct lane *lane_at(uint32_t id)
{
    return shelf_item(&lanes.shelf, sizeof(struct lane), id);
}

static struct wire_lane *mirror_of(const struct lane *lane)
{
    return SEGMENT_ITEM(struct wire_lane, WIRE_LANES, lane->id);
}

static struct lane_name register_name(const char *name)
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
    return whole > 0 ? (struct lane_name){names_register_label(name), names_register_label(pool)}
                     : (struct lane_name){WIRE_ID_OTHER, WIRE_ID_OTHER};
}

static struct lane_name system_name(void)
{
    char name[OS_THREAD_NAME_SIZE];
    os_thread_name(name);
    return register_name(name);
}

static void set_name(struct lane *lane, struct lane_name name)
{
    lane->pool = name.pool;
    mirror_of(lane)->name = name.name;
}

static struct lane *add(void)
{
    const uint32_t id = lanes.added + 1;
    if (!shelf_reserve(&lanes.shelf, sizeof(struct lane), id, WIRE_PART_THREADS) ||
        !segment_append(WIRE_LANES, id, &(struct wire_lane){0}, 1))
        return NULL;
    struct lane *lane = lane_at(id);
    *lane = (struct lane){.current = &lane->root, .guess = &lane->root.after_closing, .id = id};
    lanes.added = id;
    return lane;
}

/* A lane brings its nodes and its past with it, so another pool's is the last resort. */
static struct lane *choose(uint32_t pool)
{
    struct lane *any_idle = NULL;
    for (uint32_t id = 1; id <= lanes.added; id++) {
        struct lane *lane = lane_at(id);
        if (!lane->thread && lane->pool == pool)
            return lane;
        any_idle = lane->thread ? any_idle : lane;
    }
    struct lane *added = add();
    return added ? added : any_idle;
}

static struct lane *take(struct thread *thread, struct lane_name name)
{
    lock_take(&lanes.lock);
    struct lane *lane = thread->lane = choose(name.pool);
    if (lane) {
        lane->thread = thread;
        lane->phase = 0;
        lane->named_by_program = false;
        set_name(lane, name);
        mirror_of(lane)->thread_id = os_thread_id();
        lanes.taken++;
    }
    lock_drop(&lanes.lock);
    return lane;
}

static struct thread *thread_that_can_have_a_lane(void)
{
    struct thread *thread = thread_get();
    return thread && (thread->lane || lanes.taken + 1 < segment.sections[WIRE_LANES].capacity) ? thread : NULL;
}

struct lane *lane_get_slowly(void)
{
    const uint32_t renamings = lanes_renamings;
    struct thread *thread = thread_that_can_have_a_lane();
    if (!thread)
        return NULL;
    if (!thread->lane)
        take(thread, system_name());
    else if (!thread->lane->named_by_program)
        set_name(thread->lane, system_name());
    if (thread->lane)
        thread->lane->renamings = renamings;
    return thread->lane;
}

void lanes_name_mine(const char *name)
{
    struct thread *thread = thread_that_can_have_a_lane();
    const struct lane_name registered = register_name(name);
    if (thread && (thread->lane || take(thread, registered))) {
        set_name(thread->lane, registered);
        thread->lane->named_by_program = true;
    }
}

bool lanes_has(uint32_t id)
{
    return id != 0 && id <= lanes.added;
}

void lanes_give_back(struct lane *lane, int64_t now)
{
    spans_give_block_back(&lane->spans, now);
    lock_take(&lanes.lock);
    mirror_of(lane)->thread_id = 0;
    lane->thread = NULL;
    lanes.taken--;
    lock_drop(&lanes.lock);
}

void lanes_after_fork(void)
{
    lock_after_fork(&lanes.lock);
    lanes.added = lanes.taken = 0;
}
