#include "source/source_demands.h"

#include "assets/logs/join.h"
#include "attribution/read_options.h"
#include "base/xalloc.h"
#include "source/source_ops.h"

#include <stdlib.h>
#include <string.h>

struct demand_cache {
    struct join join;
    struct tables stages; /* sorting them is the costly part, so they are kept */
    uint64_t stages_version;
};

static const struct demand_list no_demands;

static struct demand_cache *cache_of(struct source *source)
{
    if (!source->demand_cache)
        source->demand_cache = xalloc(1, sizeof *source->demand_cache);
    return source->demand_cache;
}

bool source_is_event_log(const struct source *source)
{
    return source->ops == &event_log_ops;
}

bool source_has_memory(const struct source *source, struct error *error)
{
    return !source_is_event_log(source) ||
           error_set(error,
                     "an asset event log has no figures of memory; it answers 'stat assets' and 'why ASSET', and "
                     "joins a process or a recording with --events FILE");
}

bool source_follows_logs(const struct source *source)
{
    return source_is_event_log(source) || (source->read_options && source->read_options->logs.count > 0);
}

const struct demand_list *source_demands(struct source *source)
{
    struct source *current = source_current(source);
    const struct demand_list *own = current->ops->demands ? current->ops->demands(current) : &no_demands;
    if (!source_follows_logs(source))
        return own;
    join_update(&cache_of(source)->join, own,
                source->read_options ? event_logs_read(&source->read_options->logs) : &no_demands);
    return &source->demand_cache->join.list;
}

struct demand_view source_demand_view(struct source *source, const struct snapshot *snapshot)
{
    /* Nothing tells whether a log's writer has ended. */
    const bool is_log = source_is_event_log(source);
    return (struct demand_view){.list = source_demands(source),
                                .now = is_log ? clock_wall() : snapshot->time,
                                .has_ended = !is_log && snapshot->state != PROCESS_LIVE};
}

/* A recording has the tables of its own time, which know nothing of the logs that are given now. */
static void drop_recorded_tables(struct tables *tables)
{
    struct tables others = {0};
    for (size_t i = 0; i < tables->count; i++)
        if (strcmp(tables->items[i]->name, ASSET_COUNTS_TABLE) != 0 &&
            strcmp(tables->items[i]->name, ASSET_STAGES_TABLE) != 0)
            tables_add_copy(&others, tables->items[i]);
    tables_free(tables);
    *tables = others;
}

static void add_tables(struct demand_cache *cache, const struct demand_view *view, struct tables *tables)
{
    if (cache->stages_version != view->list->version) {
        cache->stages_version = view->list->version;
        tables_reset(&cache->stages);
        demand_status_add_stages(&cache->stages, view);
    }
    if (tables_find(tables, ASSET_COUNTS_TABLE, ""))
        drop_recorded_tables(tables);
    demand_status_add_counts(tables, view);
    tables_add_copy(tables, cache->stages.items[0]);
}

void source_add_demands(struct source *source, struct raw_snapshot *raw)
{
    struct snapshot *snapshot = &raw->counted;
    const struct demand_view view = source_demand_view(source, snapshot);
    for (size_t i = 0; i < view.list->warning_count; i++)
        if (!snapshot_has_warning(snapshot, view.list->warnings[i].text))
            snapshot_warn(snapshot, "%s", view.list->warnings[i].text);
    if (view.list->count > 0 &&
        (!tables_find(&snapshot->tables, ASSET_COUNTS_TABLE, "") || source_follows_logs(source)))
        add_tables(cache_of(source), &view, &snapshot->tables);
}

void source_forget_demands(struct source *source)
{
    if (!source->demand_cache)
        return;
    join_free(&source->demand_cache->join);
    tables_free(&source->demand_cache->stages);
    free(source->demand_cache);
    source->demand_cache = NULL;
}
