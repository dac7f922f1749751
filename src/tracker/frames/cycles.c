#include "tracker/frames/cycles.h"

#include "tracker/frames/paths.h"
#include "tracker/frames/stats.h"
#include "tracker/segment/losses.h"

uint32_t cycles_generation;

uint32_t cycles_enter_command(struct track *track, uint32_t stat, struct wire_origin origin,
                              struct enqueue_info enqueued, const char *detail)
{
    const struct node_key key = {track->current, stat, paths_bound_origin(stat >> STAT_ID_SHIFT, origin)};
    struct scope_node *node = nodes_find(track, &key, true);
    if (!node)
        return 0;
    const int64_t now = tsc_clock_read(&track->watch);
    frames_tick(now); /* or the wait would go to the window before the call's */
    calls_begin(node->calls, enqueued, detail, now);
    cycles_open(track, node, true, now);
    return node->id;
}

static void close_until(struct track *track, const struct scope_node *outer, int64_t now)
{
    while (track->current != outer) {
        struct wire_span spans[CALL_MAX_SPANS + 1];
        const struct scope_node *node = track->current;
        const uint32_t count = node->calls ? calls_end(node->calls, now - node->began, spans) : 0;
        spans[count] = cycles_close(track, now);
        spans_write(&track->spans, track->id, spans, count + 1, now);
    }
}

static const struct scope_node *find_open(const struct track *track, uint32_t node)
{
    const struct scope_node *open = track ? track->current : NULL;
    while (open && open->id != node)
        open = open->key.parent;
    return open;
}

void cycles_leave_inside(struct track *track, uint32_t node)
{
    const struct scope_node *open = find_open(track, node);
    if (open && open != track->current)
        close_until(track, open, tsc_clock_read(&track->watch));
}

void cycles_leave_slowly(struct track *track, uint32_t node)
{
    const struct scope_node *open = find_open(track, node);
    if (open) {
        const int64_t now = tsc_clock_read(&track->watch);
        close_until(track, open->key.parent, now);
        frames_tick(now);
    } else {
        losses_count(WIRE_LOSS_CYCLE_ORDER);
    }
}

void cycles_end_thread(struct track *track)
{
    const int64_t now = tsc_clock_read(&track->watch);
    close_until(track, &track->root, now);
    tracks_give_back(track, now);
}

bool cycles_publish(void)
{
    return paths_publish() && stats_publish();
}

void cycles_after_fork(void)
{
    cycles_generation++;
    stats_after_fork();
    paths_after_fork();
    nodes_after_fork();
    tracks_after_fork();
    spans_after_fork();
    frames_after_fork();
}
