#include "frames/timing.h"

#include "base/text_sanitize.h"
#include "base/xalloc.h"
#include "segment/section_cache.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* More than a ring of the host's holds once it is decoded. */
#define HEAVIEST_LIST ((size_t)48 << 20)

void timing_begin(struct timing *timing)
{
    XRESERVE(timing->paths, timing->path_capacity, 1);
    timing->paths[timing->path_count++] = (struct timed_path){.origin = {.thread = "", .phase = ""}};
    timing_add_group(timing, "");
    timing_add_stat(timing, &(struct timed_stat){.name = ""});
}

void timing_free(struct timing *timing)
{
    free(timing->groups);
    free(timing->stats);
    free(timing->paths);
    frame_list_free(&timing->recent);
    frame_list_free(&timing->kept);
    frame_list_free(&timing->brief);
    free(timing->open);
    *timing = (struct timing){0};
}

void timing_add_group(struct timing *timing, const char *name)
{
    XRESERVE(timing->groups, timing->group_capacity, timing->group_count + 1);
    timing->groups[timing->group_count++] = (struct timed_group){.name = name};
}

bool timing_add_stat(struct timing *timing, const struct timed_stat *stat)
{
    if (stat->group >= timing->group_count || stat->kind >= WIRE_STAT_KIND_COUNT)
        return false;
    XRESERVE(timing->stats, timing->stat_capacity, timing->stat_count + 1);
    timing->stats[timing->stat_count++] = *stat;
    return true;
}

bool timing_add_path(struct timing *timing, const struct timed_path *path)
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

uint32_t timing_command_around(const struct timing *timing, uint32_t path)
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
        const struct timed_origin *origin = &timing->paths[path].origin;
        if (!*chain.phase)
            chain.phase = origin->phase;
        if (origin->path == 0 && !*origin->thread)
            break;
        chain.links[chain.count++] = origin;
        path = timing_command_around(timing, origin->path);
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

static size_t frame_weight(const struct timed_frame *frame)
{
    size_t size =
        sizeof *frame + frame->scope_count * sizeof *frame->scopes + frame->value_count * sizeof *frame->values;
    for (size_t i = 0; i < frame->scope_count; i++)
        size += *frame->scopes[i].detail ? strlen(frame->scopes[i].detail) + 1 : 0;
    return size;
}

struct timed_frame *frame_copy(const struct timed_frame *frame)
{
    struct timed_frame *copy = xresize(NULL, frame_weight(frame));
    *copy = *frame;
    copy->scopes = (struct timed_scope *)(copy + 1);
    copy->values = (struct timed_value *)(copy->scopes + frame->scope_count);
    char *text = (char *)(copy->values + frame->value_count);
    for (size_t i = 0; i < frame->value_count; i++)
        copy->values[i] = frame->values[i];
    for (size_t i = 0; i < frame->scope_count; i++) {
        const char *detail = frame->scopes[i].detail;
        copy->scopes[i] = frame->scopes[i];
        copy->scopes[i].detail = *detail ? text : "";
        if (*detail)
            text = stpcpy(text, detail) + 1;
    }
    return copy;
}

const struct timed_scope *frame_find(const struct timed_frame *frame, uint32_t node)
{
    size_t low = 0, high = frame->scope_count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (frame->scopes[middle].node < node)
            low = middle + 1;
        else
            high = middle;
    }
    return low < frame->scope_count && frame->scopes[low].node == node ? &frame->scopes[low] : NULL;
}

/* Until a scope's turn comes, its own time holds the sum of its children's. */
void frame_balance(struct timed_frame *frame)
{
    for (size_t i = 0; i < frame->scope_count; i++)
        frame->scopes[i].own_time = 0;
    for (size_t i = frame->scope_count; i-- > 0;) {
        struct timed_scope *scope = &frame->scopes[i];
        scope->time = larger(scope->time, scope->own_time);
        scope->own_time = scope->time - scope->own_time;
        if (scope->parent != NO_PARENT)
            frame->scopes[scope->parent].own_time = bounded(frame->scopes[scope->parent].own_time + scope->time);
    }
}

static void drop_oldest(struct frame_list *list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        list->weight -= frame_weight(list->items[i]);
        free(list->items[i]);
    }
    list->count -= count;
    if (list->count > 0)
        memmove(list->items, list->items + count, list->count * sizeof(struct timed_frame *));
}

bool frame_list_add(struct frame_list *list, const struct timed_frame *frame)
{
    if (list->count > 0 && frame->end < list->items[list->count - 1]->end)
        return false;
    if (list->weight > HEAVIEST_LIST)
        drop_oldest(list, (list->count + 3) / 4);
    mem_reserve(&list->items, &list->capacity, list->count + 1, sizeof(struct timed_frame *));
    list->items[list->count++] = frame_copy(frame);
    list->weight += frame_weight(frame);
    return true;
}

void frame_list_forget(struct frame_list *list, int64_t moment)
{
    drop_oldest(list, frame_list_until(list, moment));
}

void frame_list_free(struct frame_list *list)
{
    drop_oldest(list, list->count);
    free(list->items);
    *list = (struct frame_list){0};
}

size_t frame_list_until(const struct frame_list *list, int64_t moment)
{
    size_t low = 0, high = list->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (list->items[middle]->end <= moment)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool adjoins_next(const struct frame_list *list, size_t index)
{
    return index + 1 < list->count && list->items[index]->end == frame_begin(list->items[index + 1]);
}

struct frame_run frame_list_around(const struct frame_list *list, size_t index)
{
    size_t first = index, last = index;
    while (first > 0 && index - first < WIRE_HITCH_NEIGHBOURS && adjoins_next(list, first - 1))
        first--;
    while (last - index < WIRE_HITCH_NEIGHBOURS && adjoins_next(list, last))
        last++;
    return (struct frame_run){.frames = list->items + first, .count = last - first + 1, .at = index - first};
}
