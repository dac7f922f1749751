#include "session/call_tree.h"

#include "base/hash.h"
#include "base/name_map.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_FRAMES = 128 };

bool subject_of_row(enum group_id group, const char *name, struct subject *subject)
{
    char whole[CODE_ROW_NAME_SIZE];
    subject->group = group >= GROUP_FIRST_PLATFORM_SET ? GROUP_PLATFORM
                     : group >= GROUP_FIRST_SET        ? GROUP_DEFAULT
                                                       : group;
    if (group_heap_set(group) == GROUP_MODULES)
        code_row_join(whole, "", name, NULL);
    else if (group_heap_set(group) == GROUP_FUNCTIONS)
        code_row_join(whole, "", "", name);
    else if (group < GROUP_OVERHEAD)
        snprintf(whole, sizeof whole, "%s", name);
    else
        return false;
    code_row_split(whole, &subject->code_row);
    return true;
}

static bool takes(const char *part, const char *name)
{
    return !*part || strncmp(part, name, CODE_ROW_PART_SIZE - 1) == 0;
}

/* A function's tree has both of its rows. */
static bool takes_function(const char *part, const struct function_usage *share)
{
    const size_t length = strlen(part);
    return takes(part, share->function) ||
           (strncmp(part, share->function, length) == 0 && strcmp(share->function + length, STACKLESS_SUFFIX) == 0);
}

bool subject_has(const struct subject *subject, const struct snapshot *moment, const struct function_usage *share)
{
    const struct code_row *code_row = &subject->code_row;
    const char *tag = code_row_tag_of(moment, subject->group, share);
    if (!tag || !takes(code_row->module, share->module) || !takes_function(code_row->function, share))
        return false;
    const size_t length = strlen(code_row->tag);
    const bool with_children = subject->group != GROUP_SUMMARY && !*code_row->module;
    return takes(code_row->tag, tag) ||
           (with_children && strncmp(tag, code_row->tag, length) == 0 && tag[length] == '/');
}

enum group_id calls_group(const struct subject *subject)
{
    return subject->group == GROUP_PLATFORM ? GROUP_PLATFORM_FUNCTIONS : GROUP_FUNCTIONS;
}

/* The walk down one stack. */
struct stack_walk {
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
static bool descend(struct stack_walk *walk, const struct frame *frame, const struct function_usage *share)
{
    struct group *group = &walk->calls->groups[walk->group];
    char place[CODE_ROW_PART_SIZE] = "", key[24];
    if (frame->file)
        snprintf(place, sizeof place, "%.1000s:%" PRIu32, frame->file, frame->line);
    walk->key = mix(mix(mix(walk->key, frame->module), frame->function), place);
    snprintf(key, sizeof key, "%" PRIx64, walk->key);

    size_t at = group->count;
    const bool first = !name_map_get(walk->rows, key, &at);
    if (first && at >= CALLS_MAX_ROWS && walk->parent != NO_PARENT)
        return false;
    if (first) {
        char name[CODE_ROW_NAME_SIZE];
        code_row_join(name, key, frame->module, frame->function);
        const char *kept = snapshot_text(walk->calls, name, strlen(name));
        struct row *row = snapshot_add_row(walk->calls, walk->group, kept, ROW_TAG);
        name_map_put(walk->rows, key, at);
        row->parent = walk->parent;
        row->summary = *place ? snapshot_text(walk->calls, place, strlen(place)) : NULL;
    }
    /* A function may be known exactly while its callers are only sampled. */
    struct function_usage part = *share;
    part.estimate |= walk->parent != NO_PARENT && share->error > 0;
    code_row_add_share(&group->rows[at], &part, first);
    walk->parent = (uint32_t)at;
    return true;
}

static void add_stack(struct stack_walk walk, struct source *source, const struct function_usage *share)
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
        if (!descend(&walk, &frames[i], share))
            break;
}

bool calls_build(struct snapshot *calls, struct source *source, const struct snapshot *moment,
                 const struct subject *subject)
{
    struct name_map rows = {0};
    const struct stack_walk top = {.calls = calls,
                                   .group = calls_group(subject),
                                   .rows = &rows,
                                   .parent = NO_PARENT,
                                   .key = UINT64_C(14695981039346656037)};
    snapshot_reset(calls);
    calls->groups[top.group].on = moment->function_usage_count > 0;
    for (const struct function_usage *share = moment->function_usages;
         share < moment->function_usages + moment->function_usage_count; share++)
        if ((share->bytes != 0 || share->blocks != 0) && subject_has(subject, moment, share))
            add_stack(top, source, share);
    name_map_free(&rows);
    return true;
}
