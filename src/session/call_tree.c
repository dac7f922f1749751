#include "session/call_tree.h"

#include "base/hash.h"
#include "base/name_map.h"
#include "base/xalloc.h"
#include "profile/memory_profile.h"
#include "session/code_rows.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The walk down one stack. */
struct stack_walk {
    struct call_tree *tree;
    struct name_map *rows; /* from key to index */
    uint32_t parent;
    uint64_t key; /* of the frames so far: the same in every snapshot, and short however deep they go */
};

/* With the terminator, so that two parts cannot pass for one. */
static uint64_t mix(uint64_t key, const char *text)
{
    return hash_long(key, text, strlen(text) + 1);
}

static void add_row(const struct stack_walk *walk, const char *key, const struct profile_frame *frame,
                    const char *location)
{
    struct call_tree *tree = walk->tree;
    const size_t index = tree->rows.groups[tree->group].count;
    char name[CODE_ROW_NAME_SIZE];
    code_row_join(name, key, frame->module, frame->function);
    snapshot_add_row(&tree->rows, tree->group, snapshot_text(&tree->rows, name, strlen(name)), ROW_TAG)->parent =
        walk->parent;
    XRESERVE(tree->locations, tree->location_capacity, index + 1);
    tree->locations[index] = snapshot_text(&tree->rows, location, strlen(location));
    name_map_put(walk->rows, key, index);
}

/* Adds the usage to the frame's row. Returns whether the walk goes on. */
static bool descend(struct stack_walk *walk, const struct profile_frame *frame, const struct function_usage *usage)
{
    struct group *group = &walk->tree->rows.groups[walk->tree->group];
    char location[CODE_ROW_PART_SIZE] = "", key[24];
    if (*frame->file)
        snprintf(location, sizeof location, "%.1000s:%" PRIu32, frame->file, frame->line);
    walk->key = mix(mix(mix(walk->key, frame->module), frame->function), location);
    snprintf(key, sizeof key, "%" PRIx64, walk->key);

    size_t index = group->count;
    const bool is_new = !name_map_get(walk->rows, key, &index);
    if (is_new && index >= CALL_TREE_MAX_ROWS && walk->parent != NO_PARENT)
        return false;
    if (is_new)
        add_row(walk, key, frame, location);
    code_row_add_usage(&group->rows[index], usage, is_new);
    walk->parent = (uint32_t)index;
    return true;
}

static void add_sample(struct stack_walk walk, const struct profile *profile, const struct profile_sample *sample)
{
    struct function_usage usage = {.mapping = walk.tree->group == GROUP_PLATFORM_FUNCTIONS,
                                   .estimate = sample->estimate,
                                   .bytes = profile_value(profile, sample, MEMORY_BYTES),
                                   .blocks = profile_value(profile, sample, MEMORY_BLOCKS),
                                   .reserved = profile_value(profile, sample, MEMORY_RESERVED),
                                   .error = sample->error};
    struct profile_frame top = profile->frames[sample->stack[0]];
    char *row_name = xformat("%s%s", top.function, sample->stackless ? STACKLESS_SUFFIX : "");
    top.function = row_name;
    descend(&walk, &top, &usage);
    free(row_name);

    /* A function may be known exactly while its callers are only sampled. */
    usage.estimate |= sample->error > 0;
    for (size_t i = 1; i < sample->depth; i++)
        if (!descend(&walk, &profile->frames[sample->stack[i]], &usage))
            break;
}

void call_tree_build(struct call_tree *tree, const struct profile *profile, bool mappings)
{
    snapshot_reset(&tree->rows);
    tree->group = mappings ? GROUP_PLATFORM_FUNCTIONS : GROUP_FUNCTIONS;
    tree->rows.groups[tree->group].on = profile->type_count > 0;
    struct name_map rows = {0};
    const struct stack_walk top = {.tree = tree, .rows = &rows, .parent = NO_PARENT, .key = HASH_LONG_START};
    for (size_t i = 0; i < profile->sample_count; i++)
        add_sample(top, profile, &profile->samples[i]);
    name_map_free(&rows);
}

void call_tree_free(struct call_tree *tree)
{
    snapshot_free(&tree->rows);
    free((void *)tree->locations);
    *tree = (struct call_tree){0};
}

const char *call_tree_location(const struct call_tree *tree, const struct row *row)
{
    return tree->locations[row - tree->rows.groups[tree->group].rows];
}
