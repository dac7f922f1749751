#include "session/code_rows.h"

#include "base/name_map.h"
#include "snapshot/row_values.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

bool origin_is_code(const char *name)
{
    return strchr(name, *ORIGIN_SEPARATOR) != NULL;
}

bool origin_is_stackless(const char *name)
{
    const size_t whole = strlen(name), suffix = strlen(STACKLESS_SUFFIX);
    return whole > suffix && strcmp(name + whole - suffix, STACKLESS_SUFFIX) == 0 && origin_is_code(name);
}

static char *append_part(char *end, const char *separator, const char *part)
{
    end = mempcpy(stpcpy(end, separator), part, strnlen(part, ORIGIN_PART_SIZE - 1));
    *end = '\0';
    return end;
}

void origin_join(char name[ORIGIN_NAME_SIZE], const char *tag, const char *module, const char *function)
{
    char *end = append_part(append_part(name, "", tag), ORIGIN_SEPARATOR, module);
    if (function)
        append_part(end, ORIGIN_SEPARATOR, function);
}

void origin_split(const char *name, struct origin *origin)
{
    origin->stackless = origin_is_stackless(name);
    const char *end = name + strlen(name) - (origin->stackless ? strlen(STACKLESS_SUFFIX) : 0);
    char *const parts[] = {origin->tag, origin->module, origin->function};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        const char *separator = memchr(name, *ORIGIN_SEPARATOR, (size_t)(end - name));
        snprintf(parts[i], ORIGIN_PART_SIZE, "%.*s", (int)((separator ? separator : end) - name), name);
        name = separator ? separator + 1 : end;
    }
}

const char *origin_tag_of(const struct snapshot *snapshot, enum group_id group, const struct share *share)
{
    const struct group *tags = &snapshot->groups[share->mapping ? GROUP_PLATFORM : GROUP_DEFAULT];
    if (share->mapping != (group == GROUP_PLATFORM) || share->row >= tags->count)
        return NULL;
    return group == GROUP_SUMMARY ? tags->rows[share->row].summary : tags->rows[share->row].name;
}

void origin_add_share(struct row *row, const struct share *share, bool first)
{
    row->bytes = figure_add(first ? 0 : row->bytes, share->bytes);
    row->blocks = figure_add(first ? 0 : row->blocks, share->blocks);
    if (share->mapping)
        row->reserved = figure_add(first ? 0 : row->reserved, share->reserved);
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
static bool charge(struct grafter *grafter, size_t *at, const char *name, const struct share *share)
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
    origin_add_share(&group->rows[*at], share, first);
    return true;
}

static bool graft_share(struct grafter *grafter, const struct share *share)
{
    char name[ORIGIN_NAME_SIZE];
    const char *tag = origin_tag_of(grafter->snapshot, grafter->group, share);
    size_t at;
    if (!tag || !name_map_get(&grafter->rows, tag, &at))
        return true;

    /* Samples only share a library's exact total out among its functions. */
    struct share exact = *share;
    exact.estimate = false;
    origin_join(name, tag, share->module, NULL);
    if (!charge(grafter, &at, name, &exact))
        return false;
    origin_join(name, tag, share->module, share->function);
    return charge(grafter, &at, name, share);
}

static bool graft_group(struct snapshot *snapshot, enum group_id group)
{
    struct grafter grafter = {.snapshot = snapshot, .group = group};
    bool done = true;
    for (size_t i = 0; done && i < snapshot->groups[group].count; i++)
        done = name_map_put(&grafter.rows, snapshot->groups[group].rows[i].name, i);
    for (size_t i = 0; done && i < snapshot->share_count; i++)
        done = graft_share(&grafter, &snapshot->shares[i]);
    name_map_free(&grafter.rows);
    return done && !snapshot->out_of_memory;
}

bool origin_graft(struct snapshot *snapshot)
{
    return snapshot->share_count == 0 ||
           (graft_group(snapshot, GROUP_DEFAULT) && graft_group(snapshot, GROUP_SUMMARY) &&
            graft_group(snapshot, GROUP_PLATFORM));
}
