#include "session/call_tree.h"

#include "base/hash.h"
#include "base/name_map.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_FRAMES = 128 };

bool subject_of_row(enum group_id group, const char *name, struct subject *subject)
{
    char whole[ORIGIN_NAME_SIZE];
    subject->group = group >= GROUP_FIRST_PLATFORM_SET ? GROUP_PLATFORM
                     : group >= GROUP_FIRST_SET        ? GROUP_DEFAULT
                                                       : group;
    if (group_heap_twin(group) == GROUP_MODULES)
        origin_join(whole, "", name, NULL);
    else if (group_heap_twin(group) == GROUP_FUNCTIONS)
        origin_join(whole, "", "", name);
    else if (group < GROUP_OVERHEAD)
        snprintf(whole, sizeof whole, "%s", name);
    else
        return false;
    origin_split(whole, &subject->origin);
    return true;
}

static bool takes(const char *part, const char *name)
{
    return !*part || strncmp(part, name, ORIGIN_PART_SIZE - 1) == 0;
}

/* A function's tree has both of its rows. */
static bool takes_function(const char *part, const struct share *share)
{
    const size_t length = strlen(part);
    return takes(part, share->function) ||
           (strncmp(part, share->function, length) == 0 && strcmp(share->function + length, STACKLESS_SUFFIX) == 0);
}

bool subject_has(const struct subject *subject, const struct snapshot *moment, const struct share *share)
{
    const struct origin *origin = &subject->origin;
    const char *tag = origin_tag_of(moment, subject->group, share);
    if (!tag || !takes(origin->module, share->module) || !takes_function(origin->function, share))
        return false;
    const size_t length = strlen(origin->tag);
    const bool with_children = subject->group != GROUP_SUMMARY && !*origin->module;
    return takes(origin->tag, tag) || (with_children && strncmp(tag, origin->tag, length) == 0 && tag[length] == '/');
}

enum group_id calls_group(const struct subject *subject)
{
    return subject->group == GROUP_PLATFORM ? GROUP_PLATFORM_FUNCTIONS : GROUP_FUNCTIONS;
}

/* The walk down one stack. */
struct descent {
    struct snapshot *calls;
    enum group_id group;
    struct name_map *rows;
    uint32_t parent;
    uint64_t key; /* of the frames so far: the same at every moment, and short however deep they go */
};

/* With the terminator, so that two parts cannot pass for one. */
static uint64_t mix(uint64_t key, const char *text)
{
    return hash_long(key, text, strlen(text) + 1);
}

/* Returns whether the walk goes on. */
static bool descend(struct descent *descent, const struct frame *frame, const struct share *share)
{
    struct group *group = &descent->calls->groups[descent->group];
    char place[ORIGIN_PART_SIZE] = "", key[24];
    if (frame->file)
        snprintf(place, sizeof place, "%.1000s:%" PRIu32, frame->file, frame->line);
    descent->key = mix(mix(mix(descent->key, frame->module), frame->function), place);
    snprintf(key, sizeof key, "%" PRIx64, descent->key);

    size_t at = group->count;
    const bool first = !name_map_get(descent->rows, key, &at);
    if (first && at >= CALLS_MAX_ROWS && descent->parent != NO_PARENT)
        return false;
    if (first) {
        char name[ORIGIN_NAME_SIZE];
        origin_join(name, key, frame->module, frame->function);
        const char *kept = snapshot_text(descent->calls, name, strlen(name));
        struct row *row = snapshot_add_row(descent->calls, descent->group, kept, ROW_TAG);
        if (!row || !name_map_put(descent->rows, key, at)) {
            descent->calls->out_of_memory = true;
            return false;
        }
        row->parent = descent->parent;
        row->summary = *place ? snapshot_text(descent->calls, place, strlen(place)) : NULL;
    }
    /* A function may be known exactly while its callers are only sampled. */
    struct share part = *share;
    part.estimate |= descent->parent != NO_PARENT && share->error > 0;
    origin_add_share(&group->rows[at], &part, first);
    descent->parent = (uint32_t)at;
    return true;
}

static void add_stack(struct descent descent, struct source *source, const struct share *share)
{
    struct frame frames[MOST_FRAMES + 1];
    bool cut = false;
    size_t depth = source_stack(source, share->stack, frames, MOST_FRAMES, &cut), first = 0;
    while (first < depth && frames[first].wrapper)
        first++;
    if (first == depth)
        frames[depth++] = (struct frame){.function = share->function, .module = share->module};
    else if (cut)
        frames[depth++] = (struct frame){.function = "(stack cut short)", .module = ""};
    frames[first].function = share->function; /* which tells whether the blocks are (no stack) */
    for (size_t i = first; i < depth; i++)
        if (!descend(&descent, &frames[i], share))
            break;
}

bool calls_build(struct snapshot *calls, struct source *source, const struct snapshot *moment,
                 const struct subject *subject)
{
    struct name_map rows = {0};
    const struct descent top = {.calls = calls,
                                .group = calls_group(subject),
                                .rows = &rows,
                                .parent = NO_PARENT,
                                .key = UINT64_C(14695981039346656037)};
    snapshot_reset(calls);
    calls->groups[top.group].on = moment->share_count > 0;
    for (const struct share *share = moment->shares; share < moment->shares + moment->share_count; share++)
        if ((share->bytes != 0 || share->blocks != 0) && subject_has(subject, moment, share))
            add_stack(top, source, share);
    name_map_free(&rows);
    return !calls->out_of_memory;
}
