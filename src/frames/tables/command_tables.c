/* Commands by name, by phase and by origin. A command that runs inside another is taken out of the outer command's
 * cost, so that each table adds up. */
#include "frames/tables/window_tables.h"

#include "base/bounds.h"
#include "base/xalloc.h"
#include "frames/tables/aggregate.h"
#include "frames/tables/per_second.h"
#include "frames/thread_load.h"

#include <math.h>
#include <stdlib.h>

enum { CALLS, TIME_MEAN, TIME_MAX, QUEUE_MEAN, QUEUE_MAX, BYTES, SLOWEST, DETAIL };

static const struct table_column columns[] = {
    [CALLS] = {"calls", "CALLS", TABLE_COUNT, .importance = 5, .sums = true},
    [TIME_MEAN] = {"time_mean", "AVG", TABLE_TIME, .importance = 7, .sums = true},
    [TIME_MAX] = {"time_max", "MAX", TABLE_TIME, .importance = 6},
    [QUEUE_MEAN] = {"queue_mean", "QUEUE", TABLE_TIME, .importance = 4},
    [QUEUE_MAX] = {"queue_max", "Q MAX", TABLE_TIME, .importance = 2},
    [BYTES] = {"allocated", "ALLOC", TABLE_BYTES, .importance = 3, .sums = true},
    [SLOWEST] = {"slowest", "SLOWEST", TABLE_TIME, .importance = 1},
    [DETAIL] = {"slowest_detail", "DETAIL", TABLE_TEXT, .importance = 0},
};

enum grouping { BY_COMMAND, BY_PHASE, BY_ORIGIN, GROUPING_COUNT };

/* A row with a text is a phase, or an origin's thread with the path as its key. Any other is a command, keyed by stat.
 */
struct command_sums {
    const struct timing *timing;
    struct aggregate by[GROUPING_COUNT];
    struct cost {
        int64_t time, bytes;
    } * costs; /* of one frame's scopes */
    size_t cost_capacity;
};

static void add_cost(struct aggregate *aggregate, uint32_t id, const struct frame_scope *scope, struct cost cost,
                     bool queued)
{
    for (; id != NO_PARENT; id = aggregate->rows[id].parent) {
        struct aggregate_row *row = &aggregate->rows[id];
        aggregate_add(aggregate, id, MEASURE_CALLS, scope->calls);
        aggregate_add(aggregate, id, MEASURE_TIME, cost.time);
        aggregate_add(aggregate, id, MEASURE_BYTES, cost.bytes);
        if (scope->slowest != UNAVAILABLE && (!row->slowest || scope->slowest > row->slowest->slowest))
            row->slowest = scope;
        if (!queued || scope->queue_time == UNAVAILABLE)
            continue;
        aggregate_add(aggregate, id, MEASURE_QUEUE_TIME, scope->queue_time);
        aggregate_add(aggregate, id, MEASURE_QUEUED_CALLS, scope->calls);
        row->longest_queue_time = larger(row->longest_queue_time, scope->longest_queue_time);
    }
}

static void add_command(struct command_sums *self, const struct frame_scope *scope, struct cost cost)
{
    static const char no_phase[] = "(no phase)", no_origin[] = "(unknown)";
    const struct origin_chain chain = timing_chain(self->timing, scope->path);
    uint32_t parents[GROUPING_COUNT] = {NO_PARENT, NO_PARENT, NO_PARENT};
    parents[BY_PHASE] = aggregate_row(&self->by[BY_PHASE], NO_PARENT, 0, *chain.phase ? chain.phase : no_phase);
    if (chain.count == 0)
        parents[BY_ORIGIN] = aggregate_row(&self->by[BY_ORIGIN], NO_PARENT, 0, no_origin);
    for (size_t i = chain.count; i-- > 0;)
        parents[BY_ORIGIN] =
            aggregate_row(&self->by[BY_ORIGIN], parents[BY_ORIGIN], chain.links[i]->path, chain.links[i]->thread);
    for (enum grouping by = 0; by < GROUPING_COUNT; by++)
        add_cost(&self->by[by], aggregate_row(&self->by[by], parents[by], self->timing->paths[scope->path].stat, NULL),
                 scope, cost, chain.count > 0);
}

static void add_frame(struct command_sums *self, const struct frame_stats *frame)
{
    for (size_t i = 0; i < frame->scope_count; i++) {
        const struct frame_scope *scope = &frame->scopes[i];
        self->costs[i] = (struct cost){scope->time, scope->bytes};
        const uint32_t outer = scope_is_command(self->timing, scope)
                                   ? frame_command_around(self->timing, frame, scope->parent)
                                   : NO_PARENT;
        if (outer == NO_PARENT)
            continue;
        self->costs[outer].time = bounded(self->costs[outer].time - scope->time);
        if (!frame->open)
            self->costs[outer].bytes = bounded(self->costs[outer].bytes - scope->bytes);
    }
    for (size_t i = 0; i < frame->scope_count; i++)
        if (scope_is_command(self->timing, &frame->scopes[i]))
            add_command(self, &frame->scopes[i], self->costs[i]);
}

static void show(struct aggregate *aggregate, size_t index, const struct timing *timing, struct table *table)
{
    const struct aggregate_row *sums = &aggregate->rows[index];
    const struct place_text place = timing_place(timing, sums->text ? sums->text : timing->stats[sums->key].name,
                                                 sums->text ? (uint32_t)sums->key : 0);
    struct table_row *row = aggregate_show(aggregate, index, table, &(struct table_row){.name = place.text});
    aggregate_set_mean(aggregate, index, MEASURE_CALLS, CALLS);
    aggregate_set_mean(aggregate, index, MEASURE_TIME, TIME_MEAN);
    aggregate_set_most(aggregate, index, MEASURE_TIME, TIME_MAX);
    aggregate_set_mean(aggregate, index, MEASURE_BYTES, BYTES);
    const double queued = sums->sums[MEASURE_QUEUED_CALLS].total;
    table_set(row, QUEUE_MEAN, queued > 0 ? sums->sums[MEASURE_QUEUE_TIME].total / queued : NAN);
    table_set(row, QUEUE_MAX, queued > 0 ? (double)sums->longest_queue_time : NAN);
    table_set_int(row, SLOWEST, sums->slowest ? sums->slowest->slowest : UNAVAILABLE);
    if (sums->slowest && *sums->slowest->detail)
        table_set_text(row, DETAIL, sums->slowest->detail);
}

static void add_table(struct tables *tables, struct command_sums *self, enum grouping by)
{
    static const struct {
        const char *subject, *row_title, *descriptions[2];
    } heads[] = {
        [BY_COMMAND] = {"command", "COMMAND", {PER_SECOND, "per frame"}},
        [BY_PHASE] = {"phase", "PHASE", {"by phase, " PER_SECOND, "by phase, per frame"}},
        [BY_ORIGIN] = {"origin", "ORIGIN", {"from the first cause, " PER_SECOND, "from the first cause, per frame"}},
    };
    struct aggregate *aggregate = &self->by[by];
    struct table *table = TABLE_ADD(
        tables, .name = "commands", .subject = heads[by].subject, .title = "Commands",
        .description = heads[by].descriptions[window_has_frames(aggregate->window)], .row_title = heads[by].row_title,
        TABLE_COLUMNS(columns), .order = TABLE_LARGEST_FIRST, .window = window_for_table(aggregate->window, "process"));
    for (size_t i = 0; i < aggregate->count; i++)
        show(aggregate, i, self->timing, table);
}

void command_tables_add(struct tables *tables, const struct timing *timing, const struct frame_window *window)
{
    struct command_sums self = {.timing = timing};
    for (size_t i = 0; i < window_size(window); i++) {
        for (enum grouping by = 0; by < GROUPING_COUNT; by++) {
            self.by[by].window = window;
            self.by[by].frame = i;
        }
        XRESERVE(self.costs, self.cost_capacity, window_frame(window, i)->scope_count);
        add_frame(&self, window_frame(window, i));
    }
    for (enum grouping by = 0; by < GROUPING_COUNT; by++) {
        if (self.by[by].count > 0)
            add_table(tables, &self, by);
        aggregate_free(&self.by[by]);
    }
    free(self.costs);
}
