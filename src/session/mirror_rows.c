#include "session/mirror_rows.h"

#include "base/name_map.h"
#include "base/xalloc.h"
#include "session/code_rows.h"
#include "snapshot/parts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool mirror_rows_needed(const struct snapshot *snapshot)
{
    const struct group *group = &snapshot->groups[GROUP_DEFAULT];
    for (size_t i = group->count; i-- > 0;)
        if (group->rows[i].kind == ROW_PART)
            return true;
    return false;
}

static bool is_measured(const struct row *row)
{
    return row->kind == ROW_RESIDENT || row->kind == ROW_PART;
}

static uint32_t add_copy(struct snapshot *snapshot, enum group_id group, const struct row *original, const char *name,
                         uint32_t parent)
{
    const char *kept = name == original->name ? name : snapshot_text(snapshot, name, strlen(name));
    struct row *row = snapshot_add_row_as(snapshot, group, kept, ROW_PART, BUILTIN_NONE);
    *row = *original;
    row->name = kept;
    row->kind = ROW_PART;
    row->parent = parent;
    row->reserved = UNAVAILABLE;
    return (uint32_t)snapshot->groups[group].count - 1;
}

/* Gives each measured row of `to` the children that it has only in `from`. */
static void mirror(struct snapshot *snapshot, enum group_id from, enum group_id to)
{
    const struct group *originals = &snapshot->groups[from], *copies = &snapshot->groups[to];
    struct name_map measured = {0};
    for (size_t i = 0; i < copies->count; i++)
        if (is_measured(&copies->rows[i]))
            name_map_put(&measured, copies->rows[i].name, i);

    uint32_t *twins = xalloc(originals->count + 1, sizeof *twins);
    for (size_t i = 0; i < originals->count; i++) {
        const struct row *row = &originals->rows[i];
        const bool is_mapping = from == GROUP_PLATFORM && row->kind == ROW_TAG;
        twins[i] = NO_PARENT;
        if (!is_mapping && !is_measured(row))
            continue;
        char prefixed[CODE_ROW_NAME_SIZE];
        if (is_mapping)
            snprintf(prefixed, sizeof prefixed, "%s/%s", builtin_row_name(BUILTIN_MAPPINGS), row->name);
        const char *name = is_mapping ? prefixed : row->name;
        size_t twin;
        if (name_map_get(&measured, name, &twin))
            twins[i] = (uint32_t)twin;
        else if (row->parent < i && twins[row->parent] != NO_PARENT)
            twins[i] = add_copy(snapshot, to, row, name, twins[row->parent]);
    }
    free(twins);
    name_map_free(&measured);
}

void mirror_rows_add(struct snapshot *snapshot)
{
    mirror(snapshot, GROUP_PLATFORM, GROUP_DEFAULT);
    mirror(snapshot, GROUP_DEFAULT, GROUP_SUMMARY);
}

const char *mirror_rows_platform_name(const char *name)
{
    const char *whole = builtin_row_name(BUILTIN_MAPPINGS);
    if (parts_belongs_to(name, BUILTIN_MAPPINGS))
        return name + strlen(whole) + 1;
    return strcmp(name, whole) == 0 ? "" : NULL;
}
