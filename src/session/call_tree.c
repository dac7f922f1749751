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

#define NO_ROW UINT32_MAX

/* A million stacks take the same few steps, so each step's result is kept until another takes its slot. */
enum { STEP_SLOTS = 1 << 16 };

/* From a row, or from the top, to one of the profile's frames. */
struct step {
    uint32_t parent, frame;
    uint32_t row; /* NO_ROW where the tree is full */
    bool stackless, known;
};

struct builder {
    struct call_tree *tree;
    const struct profile *profile;
    struct name_map rows; /* from key to index */
    uint64_t *keys; /* by row, of its frames from the top: the same in every snapshot, and short however deep they go */
    size_t key_capacity;
    struct step *steps;
};

/* With the terminator, so that two parts cannot pass for one. */
static uint64_t mix(uint64_t key, const char *text)
{
    return hash_long(key, text, strlen(text) + 1);
}

static void add_row(struct call_tree *tree, uint32_t parent, const char *key, const struct profile_frame *frame,
                    const char *location)
{
    const size_t index = tree->rows.groups[tree->group].count;
    char name[CODE_ROW_NAME_SIZE];
    code_row_join(name, key, frame->module, frame->function);
    snapshot_add_row(&tree->rows, tree->group, snapshot_text(&tree->rows, name, strlen(name)), ROW_TAG)->parent =
        parent;
    XRESERVE(tree->locations, tree->location_capacity, index + 1);
    tree->locations[index] = snapshot_text(&tree->rows, location, strlen(location));
}

/* Adds the row if there is none, and if there is room. */
static uint32_t find_row(struct builder *builder, uint32_t parent, const struct profile_frame *frame)
{
    char location[CODE_ROW_PART_SIZE] = "", key_text[24];
    if (*frame->file)
        snprintf(location, sizeof location, "%.1000s:%" PRIu32, frame->file, frame->line);
    const uint64_t above = parent < builder->key_capacity ? builder->keys[parent] : HASH_LONG_START;
    const uint64_t key = mix(mix(mix(above, frame->module), frame->function), location);
    snprintf(key_text, sizeof key_text, "%" PRIx64, key);

    size_t index = builder->rows.count;
    if (name_map_get(&builder->rows, key_text, &index))
        return (uint32_t)index;
    if (index >= CALL_TREE_MAX_ROWS && parent != NO_PARENT)
        return NO_ROW;
    add_row(builder->tree, parent, key_text, frame, location);
    name_map_put(&builder->rows, key_text, index);
    XRESERVE(builder->keys, builder->key_capacity, index + 1);
    builder->keys[index] = key;
    return (uint32_t)index;
}

static uint32_t take_step(struct builder *builder, uint32_t parent, uint32_t frame, bool stackless)
{
    struct step *step = &builder->steps[hash_word((uint64_t)parent * STEP_SLOTS + frame) % STEP_SLOTS];
    if (step->known && step->parent == parent && step->frame == frame && step->stackless == stackless)
        return step->row;
    struct profile_frame named = builder->profile->frames[frame];
    char *suffixed = stackless ? xformat("%s" STACKLESS_SUFFIX, named.function) : NULL;
    named.function = stackless ? suffixed : named.function;
    *step = (struct step){parent, frame, find_row(builder, parent, &named), stackless, .known = true};
    free(suffixed);
    return step->row;
}

static void add_sample(struct builder *builder, const struct profile_sample *sample)
{
    struct call_tree *tree = builder->tree;
    struct group *group = &tree->rows.groups[tree->group];
    struct function_usage usage = {.mapping = tree->group == GROUP_PLATFORM_FUNCTIONS,
                                   .estimate = sample->estimate,
                                   .bytes = profile_value(builder->profile, sample, MEMORY_BYTES),
                                   .blocks = profile_value(builder->profile, sample, MEMORY_BLOCKS),
                                   .reserved = profile_value(builder->profile, sample, MEMORY_RESERVED),
                                   .allocations = profile_value(builder->profile, sample, MEMORY_CALLS),
                                   .resident = profile_value(builder->profile, sample, MEMORY_RESIDENT),
                                   .error = sample->error};
    uint32_t row = NO_PARENT;
    for (size_t i = 0; i < sample->depth; i++) {
        const size_t count = group->count;
        row = take_step(builder, row, sample->stack[i], i == 0 && sample->stackless);
        if (row == NO_ROW)
            return;
        code_row_add_usage(&group->rows[row], &usage, group->count > count);
        usage.estimate |= sample->error > 0; /* a function may be known exactly while its callers are only sampled */
    }
}

void call_tree_build(struct call_tree *tree, const struct profile *profile, bool mappings)
{
    snapshot_reset(&tree->rows);
    tree->group = mappings ? GROUP_PLATFORM_FUNCTIONS : GROUP_FUNCTIONS;
    tree->rows.groups[tree->group].on = profile->type_count > 0;
    struct builder builder = {.tree = tree, .profile = profile, .steps = xalloc(STEP_SLOTS, sizeof(struct step))};
    for (size_t i = 0; i < profile->sample_count; i++)
        add_sample(&builder, &profile->samples[i]);
    name_map_free(&builder.rows);
    free(builder.keys);
    free(builder.steps);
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
