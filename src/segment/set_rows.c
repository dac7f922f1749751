#include "segment/set_rows.h"

#include "segment/row_name.h"
#include "snapshot/shared_names.h"

struct set_row {
    const char *name; /* NULL until it is first needed */
    enum builtin_row builtin;
    bool shown; /* in the latest snapshot */
    uint32_t index;
};

static bool name_row(struct set_rows *rows, enum wire_set set, const struct tag_names *names, size_t id)
{
    char name[ROW_NAME_SIZE];
    const size_t length = row_name_in_set(name, names, &names->sets[set], id);
    rows->by_id[id].name = string_arena_keep(&rows->names->text, name, length);
    rows->by_id[id].builtin = builtin_row_find(GROUP_FIRST_SET + set, name, ROW_TAG);
    return rows->by_id[id].name != NULL;
}

static bool reserve(struct set_rows *rows, struct group *group, size_t count)
{
    if (!rows->names)
        rows->names = shared_names_new();
    return rows->names && MEM_RESERVE(rows->by_id, rows->capacity, count) &&
           MEM_RESERVE(group->rows, group->capacity, count);
}

/* `first_change` is the index of the first row that may differ from the snapshot before, or SIZE_MAX. */
static void set_version(struct set_rows *rows, struct group *group, size_t first_change)
{
    if (first_change != SIZE_MAX || rows->rows_version == 0) {
        rows->appended_to = first_change >= rows->row_count ? rows->rows_version : 0;
        rows->rows_version = group_new_rows_version();
    }
    rows->row_count = group->count;
    group->rows_version = rows->rows_version;
    group->appended_to = rows->appended_to;
}

static bool add_rows(struct set_rows *rows, enum wire_set set, const struct tag_names *names,
                     const struct tag_totals *totals, struct snapshot *snapshot)
{
    struct group *group = &snapshot->groups[GROUP_FIRST_SET + set];
    if (!reserve(rows, group, totals->count))
        return false;
    group->shared_names = shared_names_share(rows->names);
    size_t first_change = SIZE_MAX;
    for (size_t id = 0; id < totals->count; id++) {
        const struct tag_total *total = &totals->items[id];
        struct set_row *known = &rows->by_id[id];
        if (known->shown != total->used && first_change == SIZE_MAX)
            first_change = group->count;
        known->shown = total->used;
        known->index = (uint32_t)group->count;
        if (!total->used)
            continue;
        if (!known->name && !name_row(rows, set, names, id))
            return false;
        show_total(snapshot_add_row_as(snapshot, GROUP_FIRST_SET + set, known->name, ROW_TAG, known->builtin), total);
    }
    set_version(rows, group, first_change);
    return true;
}

void set_rows_add(struct set_rows *rows, enum wire_set set, const struct tag_names *names,
                  const struct tag_totals *totals, struct snapshot *snapshot)
{
    snapshot->groups[GROUP_FIRST_SET + set].on = totals->count > 0;
    if (totals->count > 0 && !add_rows(rows, set, names, totals, snapshot)) {
        snapshot->out_of_memory = true;
        rows->rows_version = 0;
    }
}

uint32_t set_rows_index(const struct set_rows *rows, size_t id)
{
    return rows->by_id[id].shown ? rows->by_id[id].index : NO_PARENT;
}

void set_rows_free(struct set_rows *rows)
{
    shared_names_release(rows->names);
    mem_free(rows->by_id);
}
