#include "frames/timing.h"

#include "base/bounds.h"
#include "base/text_sanitize.h"
#include "base/xalloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void timing_begin(struct timing *timing)
{
    XRESERVE(timing->paths, timing->path_capacity, 1);
    timing->paths[timing->path_count++] = (struct scope_path){.origin = {.thread = "", .phase = ""}};
    timing_add_group(timing, "");
    timing_add_stat(timing, &(struct stat_info){.name = ""});
}

void timing_free(struct timing *timing)
{
    free(timing->groups);
    free(timing->stats);
    free(timing->paths);
    frame_list_free(&timing->recent);
    frame_list_free(&timing->kept);
    frame_list_free(&timing->brief);
    length_histogram_free(&timing->lengths);
    free(timing->open);
    *timing = (struct timing){0};
}

void timing_add_group(struct timing *timing, const char *name)
{
    XRESERVE(timing->groups, timing->group_capacity, timing->group_count + 1);
    timing->groups[timing->group_count++] = (struct stat_group){.name = name};
}

bool timing_add_stat(struct timing *timing, const struct stat_info *stat)
{
    if (stat->group >= timing->group_count || stat->kind >= WIRE_STAT_KIND_COUNT)
        return false;
    XRESERVE(timing->stats, timing->stat_capacity, timing->stat_count + 1);
    timing->stats[timing->stat_count++] = *stat;
    return true;
}

bool timing_add_path(struct timing *timing, const struct scope_path *path)
{
    if (path->parent >= timing->path_count || path->origin.path >= timing->path_count ||
        path->stat >= timing->stat_count || !wire_stat_is_scope(timing->stats[path->stat].kind))
        return false;
    XRESERVE(timing->paths, timing->path_capacity, timing->path_count + 1);
    timing->paths[timing->path_count++] = *path;
    return true;
}

uint32_t timing_find_group(const struct timing *timing, const char *name)
{
    for (uint32_t id = WIRE_FIRST_STAT_GROUP; id < timing->group_count; id++)
        if (strcasecmp(timing->groups[id].name, name) == 0)
            return id;
    return 0;
}

struct frame_run timing_around_open(const struct timing *timing, struct frame_stats *room[WIRE_HITCH_NEIGHBOURS + 1])
{
    const struct frame_list *recent = &timing->recent;
    const size_t before = (size_t)smaller((int64_t)recent->count, WIRE_HITCH_NEIGHBOURS);
    for (size_t i = 0; i < before; i++)
        room[i] = recent->items[recent->count - before + i];
    room[before] = timing->open;
    return (struct frame_run){.frames = room, .count = before + 1, .at = before};
}

/* The innermost command at or around a path, or 0. */
static uint32_t command_around(const struct timing *timing, uint32_t path)
{
    for (size_t depth = 0; path != 0 && depth <= WIRE_MAX_DEPTH; depth++, path = timing->paths[path].parent)
        if (timing_stat(timing, path)->kind == WIRE_STAT_COMMAND)
            return path;
    return 0;
}

struct origin_chain timing_chain(const struct timing *timing, uint32_t path)
{
    struct origin_chain chain = {.phase = ""};
    while (path != 0 && chain.count < COUNT_OF(chain.links)) {
        const struct command_origin *origin = &timing->paths[path].origin;
        if (!*chain.phase)
            chain.phase = origin->phase;
        if (origin->path == 0 && !*origin->thread)
            break;
        chain.first_cause = chain.links[chain.count++] = origin;
        path = command_around(timing, origin->path);
    }
    return chain;
}

static void append_name(struct place_text *place, const char *name)
{
    size_t used = strlen(place->text);
    if (used > 0 && used + 1 < sizeof place->text)
        place->text[used++] = '/';
    text_sanitize(place->text + used, sizeof place->text - used, name, strlen(name));
}

struct place_text timing_place(const struct timing *timing, const char *thread, uint32_t path)
{
    struct place_text place = {""};
    const char *names[sizeof place.text / 2];
    size_t count = 0, length = strlen(thread) + strlen("/...");
    for (; path != 0 && count < COUNT_OF(names); path = timing->paths[path].parent) {
        const char *name = timing_stat(timing, path)->name;
        length += strlen(name) + 1;
        if (count > 0 && length >= sizeof place.text)
            break;
        names[count++] = name;
    }
    append_name(&place, thread);
    if (path != 0)
        append_name(&place, "...");
    while (count > 0)
        append_name(&place, names[--count]);
    return place;
}

struct chain_text timing_chain_text(const struct timing *timing, uint32_t path)
{
    struct chain_text words = {""};
    const struct origin_chain chain = timing_chain(timing, path);
    size_t used = 0;
    for (size_t i = 0; i < chain.count; i++)
        used += (size_t)snprintf(words.text + used, sizeof words.text - used, "%s %s", i == 0 ? "queued in" : ", from",
                                 timing_place(timing, chain.links[i]->thread, chain.links[i]->path).text);
    return words;
}
