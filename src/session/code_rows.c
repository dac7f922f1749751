#include "session/code_rows.h"

#include "base/name_map.h"
#include "snapshot/row_values.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

bool code_row_is_code(const char *name)
{
    return strchr(name, *CODE_ROW_SEPARATOR) != NULL;
}

bool code_row_is_stackless(const char *name)
{
    const size_t whole = strlen(name), suffix = strlen(STACKLESS_SUFFIX);
    return whole > suffix && strcmp(name + whole - suffix, STACKLESS_SUFFIX) == 0 && code_row_is_code(name);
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
    code_row->stackless = code_row_is_stackless(name);
    const char *end = name + strlen(name) - (code_row->stackless ? strlen(STACKLESS_SUFFIX) : 0);
    char *const parts[] = {code_row->tag, code_row->module, code_row->function};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        const char *separator = memchr(name, *CODE_ROW_SEPARATOR, (size_t)(end - name));
        snprintf(parts[i], CODE_ROW_PART_SIZE, "%.*s", (int)((separator ? separator : end) - name), name);
        name = separator ? separator + 1 : end;
    }
}

const char *code_row_tag_of(const struct snapshot *snapshot, enum group_id group, const struct function_usage *share)
{
    const struct group *tags = &snapshot->groups[share->mapping ? GROUP_PLATFORM : GROUP_DEFAULT];
    if (share->mapping != (group == GROUP_PLATFORM) || share->row >= tags->count)
        return NULL;
    return group == GROUP_SUMMARY ? tags->rows[share->row].summary : tags->rows[share->row].name;
}

void code_row_add_share(struct row *row, const struct function_usage *share, bool first)
{
    row->bytes = value_add(first ? 0 : row->bytes, share->bytes);
    row->blocks = value_add(first ? 0 : row->blocks, share->blocks);
    if (share->mapping)
        row->reserved = value_add(first ? 0 : row->reserved, share->reserved);
    if (!share->estimate)
        return;
    /* Samples are independent, so their variances add. */
    const int64_t before = row->estimate ? row->error : 0;
    const bool known = before != UNAVAILABLE && share->error != UNAVAILABLE;
    row->error = known ? llround(fmin(hypot((double)before, (double)share->error), 0x1p62)) : UNAVAILABLE;
    row->estimate = true;
}

struct grafter {
    struct snapshot *snapshot;
    enum group_id group;
    struct name_map rows;
};

/* Moves `at` from a parent to its child of that name, which gains the share. */
static bool usage(struct grafter *grafter, size_t *at, const char *name, const struct function_usage *share)
{
    struct group *group = &grafter->snapshot->groups[grafter->group];
    const bool first = !name_map_get(&grafter->rows, name, at);
    if (first) {
        const char *kept = snapshot_text(grafter->snapshot, name, strlen(name));
        struct row *row = snapshot_add_row(grafter->snapshot, grafter->group, kept, group->rows[*at].kind);
        if (!row || !name_map_put(&grafter->rows, name, group->count - 1))
            return false;
        row->parent = (uint32_t)*at;
        *at = group->count - 1;
    }
    code_row_add_share(&group->rows[*at], share, first);
    return true;
}

static bool graft_share(struct grafter *grafter, const struct function_usage *share)
{
    char name[CODE_ROW_NAME_SIZE];
    const char *tag = code_row_tag_of(grafter->snapshot, grafter->group, share);
    size_t at;
    if (!tag || !name_map_get(&grafter->rows, tag, &at))
        return true;

    /* Samples only share a library's exact total out among its functions. */
    struct function_usage exact = *share;
    exact.estimate = false;
    code_row_join(name, tag, share->module, NULL);
    if (!usage(grafter, &at, name, &exact))
        return false;
    code_row_join(name, tag, share->module, share->function);
    return usage(grafter, &at, name, share);
}

static bool graft_group(struct snapshot *snapshot, enum group_id group)
{
    struct grafter grafter = {.snapshot = snapshot, .group = group};
    bool done = true;
    for (size_t i = 0; done && i < snapshot->groups[group].count; i++)
        done = name_map_put(&grafter.rows, snapshot->groups[group].rows[i].name, i);
    for (size_t i = 0; done && i < snapshot->function_usage_count; i++)
        done = graft_share(&grafter, &snapshot->function_usages[i]);
    name_map_free(&grafter.rows);
    return done && !snapshot->out_of_memory;
}

bool add_code_rows(struct snapshot *snapshot)
{
    return snapshot->function_usage_count == 0 ||
           (graft_group(snapshot, GROUP_DEFAULT) && graft_group(snapshot, GROUP_SUMMARY) &&
            graft_group(snapshot, GROUP_PLATFORM));
}
