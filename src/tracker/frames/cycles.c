#include "tracker/frames/cycles.h"

#include "tracker/frames/paths.h"
#include "tracker/frames/stats.h"
#include "tracker/segment/losses.h"

uint32_t cycles_generation;

uint32_t cycles_enter_command(struct lane *lane, uint32_t stat, struct wire_origin origin, struct ticket ticket,
                              const char *detail)
{
    const struct node_key key = {lane->current, stat, paths_bound_origin(stat >> STAT_ID_SHIFT, origin)};
    struct node *node = nodes_find(lane, &key, true);
    if (!node)
        return 0;
    const int64_t now = stopwatch_read(&lane->watch);
    frames_tick(now); /* or the wait would go to the window before the call's */
    calls_begin(node->calls, ticket, detail, now);
    cycles_open(lane, node, true, now);
    return node->id;
}

static void close_until(struct lane *lane, const struct node *outer, int64_t now)
{
    while (lane->current != outer) {
        struct wire_span spans[CALL_MAX_SPANS + 1];
        const struct node *node = lane->current;
        const uint32_t count = node->calls ? calls_end(node->calls, now - node->began, spans) : 0;
        spans[count] = cycles_close(lane, now);
        spans_write(&lane->spans, lane->id, spans, count + 1, now);
    }
}

static const struct node *find_open(const struct lane *lane, uint32_t node)
{
    const struct node *open = lane ? lane->current : NULL;
    while (open && open->id != node)
        open = open->key.parent;
    return open;
}

void cycles_leave_inside(struct lane *lane, uint32_t node)
{
    const struct node *open = find_open(lane, node);
    if (open && open != lane->current)
        close_until(lane, open, stopwatch_read(&lane->watch));
}

void cycles_leave_slowly(struct lane *lane, uint32_t node)
{
    const struct node *open = find_open(lane, node);
    if (open) {
        const int64_t now = stopwatch_read(&lane->watch);
        close_until(lane, open->key.parent, now);
        frames_tick(now);
    } else {
        losses_count(WIRE_LOSS_CYCLE_ORDER);
    }
}

void cycles_end_thread(struct lane *lane)
{
    const int64_t now = stopwatch_read(&lane->watch);
    close_until(lane, &lane->root, now);
    lanes_give_back(lane, now);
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
    lanes_after_fork();
    spans_after_fork();
    frames_after_fork();
}
