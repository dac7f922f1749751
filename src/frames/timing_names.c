#include "frames/timing_names.h"

#include "base/mem.h"

static bool read_groups(const struct timing_tables *tables, struct timing *timing, const struct section_copy *copy,
                        struct error *error)
{
    if (!MEM_RESERVE(timing->groups, timing->group_capacity, copy->count))
        return reader_out_of_memory(error);
    for (size_t id = 1; id < copy->count; id++) {
        const struct wire_stat_group *group = section_item(copy, id);
        const char *name =
            id < timing->group_count ? timing->groups[id].name : label_list_text(&tables->labels, group->name);
        timing->groups[id] = (struct timed_group){.name = name, .on = group->on, .verbose = group->verbose};
    }
    timing->group_count = (size_t)larger(copy->count, (int64_t)timing->group_count);
    return true;
}

static bool read_stats(const struct timing_tables *tables, struct timing *timing, const struct section_copy *copy,
                       struct error *error)
{
    if (!MEM_RESERVE(timing->stats, timing->stat_capacity, copy->count))
        return reader_out_of_memory(error);
    while (timing->stat_count < copy->count) {
        const struct wire_stat *stat = section_item(copy, timing->stat_count);
        if (stat->group >= timing->group_count || stat->kind >= WIRE_STAT_KIND_COUNT)
            return reader_damaged(error, "a stat is in no group, or of no kind");
        timing->stats[timing->stat_count++] = (struct timed_stat){
            .name = label_list_text(&tables->labels, stat->name), .group = stat->group, .kind = stat->kind};
    }
    return true;
}

static bool read_paths(const struct timing_tables *tables, struct timing *timing, const struct section_copy *copy,
                       struct error *error)
{
    if (!MEM_RESERVE(timing->paths, timing->path_capacity, copy->count))
        return reader_out_of_memory(error);
    while (timing->path_count < copy->count) {
        const struct wire_path *wire = section_item(copy, timing->path_count);
        const struct timed_path path = {.parent = wire->parent,
                                        .stat = wire->stat,
                                        .origin = {.path = wire->origin.path,
                                                   .thread = label_list_text(&tables->labels, wire->origin.thread),
                                                   .phase = label_list_text(&tables->labels, wire->origin.phase)}};
        if (!timing_path_fits(timing, &path))
            return reader_damaged(error, "a path of scopes leads nowhere");
        timing->paths[timing->path_count++] = path;
    }
    return true;
}

static void read_lanes(struct timing_tables *tables, const struct section_copy *copy)
{
    tables->threads[0] = "";
    for (size_t id = 1; id < copy->count; id++) {
        const struct wire_lane *lane = section_item(copy, id);
        const char *name = label_list_text(&tables->labels, lane->name);
        tables->threads[id] = *name ? name : "(unnamed)";
    }
    tables->lane_count = (size_t)larger(copy->count, 1);
}

/* Each section is copied before those that it refers to. */
bool timing_tables_update(struct timing_tables *tables, struct timing *timing, struct reader *reader,
                          struct error *error)
{
    if (!reader_copy_to(reader, WIRE_NODES, &tables->nodes, error) || !reader_copy(reader, WIRE_LANES, error) ||
        !reader_copy(reader, WIRE_PATHS, error) || !reader_copy(reader, WIRE_STATS, error) ||
        !reader_copy(reader, WIRE_STAT_GROUPS, error) || !label_list_update(&tables->labels, reader, error))
        return false;
    if (timing->path_count == 0 && !timing_begin(timing))
        return reader_out_of_memory(error);
    read_lanes(tables, &reader->copies[WIRE_LANES]);
    return read_groups(tables, timing, &reader->copies[WIRE_STAT_GROUPS], error) &&
           read_stats(tables, timing, &reader->copies[WIRE_STATS], error) &&
           read_paths(tables, timing, &reader->copies[WIRE_PATHS], error);
}

void timing_tables_free(struct timing_tables *tables)
{
    label_list_free(&tables->labels);
    mem_free(tables->nodes.bytes);
}

/* A race in the host can leave a scope's parent out of a frame. The nearest ancestor that is there stands in. */
static uint32_t find_parent(const struct timing_tables *tables, const struct timed_frame *frame, uint32_t id)
{
    const uint32_t lane = ((const struct wire_node *)section_item(&tables->nodes, id))->lane;
    for (size_t depth = 0; depth <= WIRE_MAX_DEPTH; depth++) {
        const struct wire_node *node = section_item(&tables->nodes, id);
        if (node->parent == 0 || node->parent >= id)
            break;
        id = node->parent;
        const struct timed_scope *parent = frame_find(frame, id);
        if (parent && parent->lane == lane)
            return (uint32_t)(parent - frame->scopes);
    }
    return NO_PARENT;
}

bool timing_tables_place(const struct timing_tables *tables, const struct timing *timing,
                         const struct timed_frame *frame, int64_t id, struct timed_scope *scope)
{
    const uint32_t before = frame->scope_count > 0 ? frame->scopes[frame->scope_count - 1].node : 0;
    if (id <= before || id >= tables->nodes.count)
        return false;
    const struct wire_node *node = section_item(&tables->nodes, (size_t)id);
    if (node->path == 0 || node->path >= timing->path_count || node->lane == 0 || node->lane >= tables->lane_count)
        return false;
    *scope = (struct timed_scope){.node = (uint32_t)id,
                                  .parent = find_parent(tables, frame, (uint32_t)id),
                                  .path = node->path,
                                  .lane = node->lane,
                                  .thread = tables->threads[node->lane],
                                  .detail = ""};
    return true;
}
