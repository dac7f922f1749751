#include "snapshot/parts.h"

#include "base/mem.h"
#include "base/text.h"
#include "wire/layout.h"

#include <stdio.h>
#include <string.h>

enum { NAME_SIZE = 64 + TEXT_ESCAPED_SIZE(WIRE_MAX_NAME) };

bool parts_belongs_to(const char *name, enum builtin_row whole)
{
    const size_t length = strlen(builtin_row_name(whole));
    return strncmp(name, builtin_row_name(whole), length) == 0 && name[length] == '/';
}

struct row *parts_add(struct snapshot *snapshot, enum group_id group, uint32_t parent, const char *label)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%s/%s", snapshot->groups[group].rows[parent].name, label);
    struct row *row = snapshot_add_row(snapshot, group, snapshot_text(snapshot, name, strlen(name)), ROW_PART);
    if (row)
        row->parent = parent;
    return row;
}

/* The tags keep their order, so the search goes on from the last mirror that was found. */
static struct row *find_mirror(const struct group *heap, size_t *next, size_t end, const char *tag)
{
    const size_t prefix = strlen(builtin_row_name(BUILTIN_MAPPINGS)) + 1;
    for (size_t i = *next; i < end; i++) {
        struct row *row = &heap->rows[i];
        if (row->kind == ROW_PART && parts_belongs_to(row->name, BUILTIN_MAPPINGS) &&
            strcmp(row->name + prefix, tag) == 0) {
            *next = i + 1;
            return row;
        }
    }
    return NULL;
}

static void copy_values(struct row *mirror, const struct row *tag)
{
    mirror->bytes = tag->bytes;
    mirror->peak = tag->peak;
    mirror->blocks = tag->blocks;
    mirror->reserved = tag->reserved;
    mirror->estimate = tag->estimate;
    mirror->error = tag->error;
}

/* `mirrors` has room for an index by Platform's rows. */
static void mirror_tags(struct snapshot *snapshot, uint32_t root, uint32_t *mirrors)
{
    const struct group *heap = &snapshot->groups[GROUP_DEFAULT], *platform = &snapshot->groups[GROUP_PLATFORM];
    const size_t earlier = heap->count;
    size_t next = 0;
    for (size_t i = 0; i < platform->count; i++) {
        const struct row *tag = &platform->rows[i];
        mirrors[i] = root;
        if (tag->kind != ROW_TAG)
            continue;
        struct row *mirror = find_mirror(heap, &next, earlier, tag->name);
        if (!mirror && tag->builtin == BUILTIN_UNTAGGED && tag->peak <= 0 && tag->reserved <= 0)
            continue;
        if (!mirror && !(mirror = parts_add(snapshot, GROUP_DEFAULT, root, tag->name)))
            return;
        mirror->parent = tag->parent < i ? mirrors[tag->parent] : root;
        copy_values(mirror, tag);
        mirrors[i] = (uint32_t)(mirror - heap->rows);
    }
}

void parts_mirror_mappings(struct snapshot *snapshot)
{
    const struct row *mappings = snapshot_builtin(snapshot, GROUP_DEFAULT, BUILTIN_MAPPINGS);
    if (!mappings)
        return;
    uint32_t *mirrors = mem_new((snapshot->groups[GROUP_PLATFORM].count + 1) * sizeof *mirrors);
    if (mirrors)
        mirror_tags(snapshot, (uint32_t)(mappings - snapshot->groups[GROUP_DEFAULT].rows), mirrors);
    snapshot->out_of_memory |= !mirrors;
    mem_free(mirrors);
}
