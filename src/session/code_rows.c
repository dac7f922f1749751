#include "session/code_rows.h"

#include "base/hash.h"
#include "base/name_map.h"
#include "snapshot/row_values.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

bool code_row_is_code(const char *name)
{
    return strchr(name, *CODE_ROW_SEPARATOR) != NULL;
}

static char *append_part(char *end, const char *separator, const char *part)
{
    end = mempcpy(stpcpy(end, separator), part, strnlen(part, CODE_ROW_PART_SIZE - 1));
    *end = '\0';
    return end;
}

void code_row_join(char name[CODE_ROW_NAME_SIZE], const char *tag, const char *module, const char *function)
{
    char *end = append_part(append_part(name, "", tag), CODE_ROW_SEPARATOR, module);
    if (function)
        append_part(end, CODE_ROW_SEPARATOR, function);
}

void code_row_split(const char *name, struct code_row *code_row)
{
    const char *end = name + strlen(name);
    char *const parts[] = {code_row->tag, code_row->module, code_row->function};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        const char *separator = memchr(name, *CODE_ROW_SEPARATOR, (size_t)(end - name));
        snprintf(parts[i], CODE_ROW_PART_SIZE, "%.*s", (int)((separator ? separator : end) - name), name);
        name = separator ? separator + 1 : end;
    }
}

const char *code_row_tag_of(const struct snapshot *snapshot, enum group_id group, const struct function_usage *usage)
{
    const struct group *tags = &snapshot->groups[usage->mapping ? GROUP_PLATFORM : GROUP_DEFAULT];
    if (usage->mapping != (group == GROUP_PLATFORM) || usage->row >= tags->count)
        return NULL;
    return group == GROUP_SUMMARY ? tags->rows[usage->row].summary : tags->rows[usage->row].name;
}

void code_row_add_usage(struct row *row, const struct function_usage *usage, bool first)
{
    row->bytes = value_add(first ? 0 : row->bytes, usage->bytes);
    row->blocks = value_add(first ? 0 : row->blocks, usage->blocks);
    if (usage->mapping) {
        row->reserved = row->kind == ROW_INFO ? UNAVAILABLE : value_add(first ? 0 : row->reserved, usage->reserved);
    } else {
        row->allocations = value_add(first ? 0 : row->allocations, usage->allocations);
        row->resident = value_add(first ? 0 : row->resident, usage->resident);
    }
    if (!usage->estimate)
        return;
    /* Samples are independent, so their variances add. */
    const int64_t before = row->estimate ? row->error : 0;
    const bool known = before != UNAVAILABLE && usage->error != UNAVAILABLE;
    row->error = known ? llround(fmin(hypot((double)before, (double)usage->error), 0x1p62)) : UNAVAILABLE;
    row->estimate = true;
}

/* Each stack is a usage, and the usages of one function have the very same texts. So their rows are remembered by the
 * texts' addresses, until another function takes the slot. */
enum { PLACE_SLOTS = 1024 };

struct place {
    const char *tag, *module, *function;
    size_t library_row, function_row;
};

struct code_row_builder {
    struct snapshot *snapshot;
    enum group_id group;
    struct name_map rows; /* to their indexes in the group */
    struct place places[PLACE_SLOTS];
};

/* Adds the usage to the parent's child of that name, and returns the child's index. */
static size_t add_to_child(struct code_row_builder *builder, size_t parent, const char *name,
                           const struct function_usage *usage)
{
    struct group *group = &builder->snapshot->groups[builder->group];
    size_t child = group->count;
    const bool first = !name_map_get(&builder->rows, name, &child);
    if (first) {
        const char *kept = snapshot_text(builder->snapshot, name, strlen(name));
        struct row *row =
            snapshot_add_row_as(builder->snapshot, builder->group, kept, group->rows[parent].kind, BUILTIN_NONE);
        row->parent = (uint32_t)parent;
        row->estimate = row->kind == ROW_INFO && group->rows[parent].estimate; /* as external memory is throughout */
        name_map_put(&builder->rows, name, child);
    }
    code_row_add_usage(&group->rows[child], usage, first);
    return child;
}

static void add_usage(struct code_row_builder *builder, const struct function_usage *usage)
{
    const char *tag = code_row_tag_of(builder->snapshot, builder->group, usage);
    if (!tag)
        return;
    /* A library's total is exact: samples only divide it among its functions. */
    struct function_usage exact = *usage;
    exact.estimate = false;

    struct place *place = &builder->places[hash_word((uintptr_t)usage->function + usage->row) % PLACE_SLOTS];
    size_t tag_row;
    if (place->tag == tag && place->module == usage->module && place->function == usage->function) {
        struct row *rows = builder->snapshot->groups[builder->group].rows;
        code_row_add_usage(&rows[place->library_row], &exact, false);
        code_row_add_usage(&rows[place->function_row], usage, false);
    } else if (name_map_get(&builder->rows, tag, &tag_row)) {
        char name[CODE_ROW_NAME_SIZE];
        *place = (struct place){.tag = tag, .module = usage->module, .function = usage->function};
        code_row_join(name, tag, usage->module, NULL);
        place->library_row = add_to_child(builder, tag_row, name, &exact);
        code_row_join(name, tag, usage->module, usage->function);
        place->function_row = add_to_child(builder, place->library_row, name, usage);
        builder->snapshot->groups[builder->group].rows[place->function_row].caller = usage->caller;
    }
}

void code_rows_add(struct snapshot *snapshot)
{
    for (enum group_id group = GROUP_DEFAULT; group <= GROUP_PLATFORM && snapshot->function_usage_count > 0; group++) {
        struct code_row_builder builder = {.snapshot = snapshot, .group = group};
        for (size_t i = 0; i < snapshot->groups[group].count; i++)
            name_map_put(&builder.rows, snapshot->groups[group].rows[i].name, i);
        for (size_t i = 0; i < snapshot->function_usage_count; i++)
            add_usage(&builder, &snapshot->function_usages[i]);
        name_map_free(&builder.rows);
    }
}
