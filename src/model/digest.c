#include "model/digest.h"

#include "base/mem.h"
#include "model/figure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The host counts the peaks of heap and external rows. It counts their blocks too, which the engine's CSV lacks. */
static bool peak_is_counted(enum group_id group, const struct row *row)
{
    if (row->peak == UNAVAILABLE || row->blocks == UNAVAILABLE || row->estimate || row->derived)
        return false;
    if (group == GROUP_PLATFORM)
        return row->kind == ROW_INFO && row->parent != NO_PARENT;
    return group < GROUP_THREADS && (row->kind == ROW_TAG || row->kind == ROW_INFO);
}

static bool add_row(struct digest_group *group, const struct row *row, uint32_t parent)
{
    char *name = MEM_RESERVE(group->rows, group->capacity, group->count + 1) ? strdup(row->name) : NULL;
    if (!name || !name_map_put(&group->names, name, group->count)) {
        free(name);
        return false;
    }
    const bool late = group->moments > 0 && row->kind != ROW_TOTAL;
    group->rows[group->count++] =
        (struct digest_row){.name = name,
                            .first = late && row->bytes != UNAVAILABLE ? 0 : UNAVAILABLE,
                            .first_blocks = late && row->blocks != UNAVAILABLE ? 0 : UNAVAILABLE,
                            .peak = UNAVAILABLE,
                            .peak_time = UNAVAILABLE,
                            .parent = parent,
                            .kind = row->kind};
    return true;
}

/* Rows seldom move from one moment to the next, so the last one's order saves hashing the name. */
static struct digest_row *row_for(struct digest_group *group, const struct row *row, size_t position)
{
    size_t index = group->latest[position];
    if ((index >= group->count || strcmp(group->rows[index].name, row->name) != 0) &&
        !name_map_get(&group->names, row->name, &index)) {
        index = group->count;
        if (!add_row(group, row, row->parent < position ? group->latest[row->parent] : NO_PARENT))
            return NULL;
    }
    group->latest[position] = (uint32_t)index;
    return &group->rows[index];
}

static void take_figures(struct digest_row *kept, const struct row *row, int64_t time)
{
    if (kept->first == UNAVAILABLE)
        kept->first = row->bytes;
    if (kept->first_blocks == UNAVAILABLE)
        kept->first_blocks = row->blocks;
    kept->last = row->bytes;
    kept->last_blocks = row->blocks;
    kept->estimate |= row->estimate;
    const int64_t peak = figure_max(row->peak, row->bytes);
    if (peak > kept->peak) {
        kept->peak = peak;
        kept->peak_time = time;
    }
}

static bool add_group(struct digest_group *group, const struct snapshot *snapshot, enum group_id id)
{
    const struct group *from = &snapshot->groups[id];
    if (!MEM_RESERVE(group->latest, group->latest_capacity, from->count))
        return false;
    for (size_t i = 0; i < group->latest_count; i++) {
        struct digest_row *kept = &group->rows[group->latest[i]];
        kept->last = 0;
        kept->last_blocks = kept->last_blocks == UNAVAILABLE ? UNAVAILABLE : 0;
    }
    for (group->latest_count = 0; group->latest_count < from->count; group->latest_count++) {
        const struct row *row = &from->rows[group->latest_count];
        struct digest_row *kept = row_for(group, row, group->latest_count);
        if (!kept)
            return false;
        take_figures(kept, row, snapshot->time);
        kept->sampled = !peak_is_counted(id, row);
    }
    group->moments++;
    return true;
}

bool digest_add(struct digest *digest, const struct snapshot *snapshot)
{
    if (digest->moments++ == 0)
        digest->begin = snapshot->time;
    digest->end = snapshot->time;
    digest->pid = snapshot->pid;
    snprintf(digest->program, sizeof digest->program, "%s", snapshot->program);
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        if (snapshot->groups[id].on && !add_group(&digest->groups[id], snapshot, id))
            return false;
    return true;
}

void digest_free(struct digest *digest)
{
    for (struct digest_group *group = digest->groups; group < digest->groups + DIGEST_GROUPS; group++) {
        for (size_t i = 0; i < group->count; i++)
            free(group->rows[i].name);
        mem_free(group->rows);
        mem_free(group->latest);
        name_map_free(&group->names);
    }
    *digest = (struct digest){0};
}

const struct digest_row *digest_find(const struct digest *digest, size_t group, const char *name)
{
    size_t index;
    return name_map_get(&digest->groups[group].names, name, &index) ? &digest->groups[group].rows[index] : NULL;
}

const char *digest_group_name(size_t group)
{
    return group_name((enum group_id)group);
}

enum quantity digest_group_quantity(size_t group)
{
    (void)group;
    return QUANTITY_BYTES;
}

bool digest_find_group(const char *name, size_t length, size_t *group)
{
    for (size_t i = 0; i < DIGEST_GROUPS; i++) {
        if (strlen(digest_group_name(i)) == length && strncasecmp(digest_group_name(i), name, length) == 0) {
            *group = i;
            return true;
        }
    }
    return false;
}

struct error digest_group_list(void)
{
    struct error list = {""};
    for (size_t i = 0; i < DIGEST_GROUPS; i++) {
        const struct error before = list;
        error_set(&list, "%s%s%s", before.text, i > 0 ? ", " : "", digest_group_name(i));
    }
    return list;
}
