#include "frames/timing_names.h"

#include <stdlib.h>

static void read_groups(const struct timing_names *names, struct timing *timing, const struct section_copy *copy)
{
    for (size_t id = 1; id < copy->count; id++) {
        const struct wire_stat_group *wire = section_item(copy, id);
        if (id == timing->group_count)
            timing_add_group(timing, string_table_text(&names->labels, wire->name));
        timing->groups[id].on = wire->on;
        timing->groups[id].verbose = wire->verbose;
    }
}

static bool read_stats(const struct timing_names *names, struct timing *timing, const struct section_copy *copy,
                       struct error *error)
{
    while (timing->stat_count < copy->count) {
        const struct wire_stat *wire = section_item(copy, timing->stat_count);
        const struct stat_info stat = {
            .name = string_table_text(&names->labels, wire->name), .group = wire->group, .kind = wire->kind};
        if (!timing_add_stat(timing, &stat))
            return section_cache_damaged(error, "a stat is in no group, or of no kind");
    }
    return true;
}

static bool read_paths(const struct timing_names *names, struct timing *timing, const struct section_copy *copy,
                       struct error *error)
{
    while (timing->path_count < copy->count) {
        const struct wire_path *wire = section_item(copy, timing->path_count);
        const struct scope_path path = {.parent = wire->parent,
                                        .stat = wire->stat,
                                        .origin = {.path = wire->origin.path,
                                                   .thread = string_table_text(&names->labels, wire->origin.thread),
                                                   .phase = string_table_text(&names->labels, wire->origin.phase)}};
        if (!timing_add_path(timing, &path))
            return section_cache_damaged(error, "a path of scopes leads nowhere");
    }
    return true;
}

static void read_tracks(struct timing_names *names, const struct section_copy *copy)
{
    names->threads[0] = "";
    for (size_t id = 1; id < copy->count; id++) {
        const struct wire_track *track = section_item(copy, id);
        const char *name = string_table_text(&names->labels, track->name);
        names->threads[id] = *name ? name : "(unnamed)";
        names->thread_ids[id] = track->thread_id != 0 ? track->thread_id : names->thread_ids[id];
    }
    names->track_count = (size_t)larger(copy->count, 1);
}

/* Each section is copied before the sections that it refers to. */
bool timing_names_update(struct timing_names *names, struct timing *timing, struct section_cache *cache,
                         struct error *error)
{
    if (!section_cache_copy_to(cache, WIRE_NODES, &names->nodes, error) ||
        !section_cache_copy(cache, WIRE_TRACKS, error) || !section_cache_copy(cache, WIRE_PATHS, error) ||
        !section_cache_copy(cache, WIRE_STATS, error) || !section_cache_copy(cache, WIRE_STAT_GROUPS, error) ||
        !string_table_update(&names->labels, cache, error))
        return false;
    if (timing->path_count == 0)
        timing_begin(timing);
    read_tracks(names, &cache->copies[WIRE_TRACKS]);
    read_groups(names, timing, &cache->copies[WIRE_STAT_GROUPS]);
    return read_stats(names, timing, &cache->copies[WIRE_STATS], error) &&
           read_paths(names, timing, &cache->copies[WIRE_PATHS], error);
}

void timing_names_free(struct timing_names *names)
{
    string_table_free(&names->labels);
    free(names->nodes.bytes);
}

/* A race in the host can leave a scope's parent out of a frame. The nearest ancestor that is there stands in. */
static uint32_t find_parent(const struct timing_names *names, const struct frame_stats *frame, uint32_t id)
{
    const uint32_t track = ((const struct wire_node *)section_item(&names->nodes, id))->track;
    for (size_t depth = 0; depth <= WIRE_MAX_DEPTH; depth++) {
        const struct wire_node *node = section_item(&names->nodes, id);
        if (node->parent == 0 || node->parent >= id)
            break;
        id = node->parent;
        const struct frame_scope *parent = frame_find(frame, id);
        if (parent && parent->track == track)
            return (uint32_t)(parent - frame->scopes);
    }
    return NO_PARENT;
}

bool timing_names_place(const struct timing_names *names, const struct timing *timing, const struct frame_stats *frame,
                        int64_t id, struct frame_scope *scope)
{
    const uint32_t before = frame->scope_count > 0 ? frame->scopes[frame->scope_count - 1].node : 0;
    if (id <= before || id >= names->nodes.count)
        return false;
    const struct wire_node *node = section_item(&names->nodes, (size_t)id);
    if (node->path == 0 || node->path >= timing->path_count || node->track == 0 || node->track >= names->track_count)
        return false;
    *scope = (struct frame_scope){.node = (uint32_t)id,
                                  .parent = find_parent(names, frame, (uint32_t)id),
                                  .path = node->path,
                                  .track = node->track,
                                  .thread = names->threads[node->track],
                                  .detail = ""};
    return true;
}
