#include "export/prometheus/metric_rows.h"

#include "attribution/rules.h"
#include "base/order.h"
#include "base/xalloc.h"
#include "snapshot/row_values.h"

#include <stdlib.h>
#include <string.h>

static int64_t value_of(const struct metric_family *family, const struct row *row)
{
    return *(const int64_t *)(const void *)((const char *)row + family->offset);
}

void metric_rows_write_builtin(const struct metric_writer *writer)
{
    const struct row *row = snapshot_builtin(writer->snapshot, writer->family->group, writer->family->builtin);
    if (row)
        metric_put(writer, NULL, value_of(writer->family, row));
}

bool metric_rows_is_tag(const struct row *row)
{
    return row->kind == ROW_TAG;
}

bool metric_rows_is_part_of_rss(const struct row *row)
{
    return row->kind == ROW_TAG || row->kind == ROW_RESIDENT || row->builtin == BUILTIN_UNTRACKED;
}

bool metric_rows_is_external(const struct row *row)
{
    return row->kind == ROW_INFO && tag_is_under(row->name, builtin_row_name(BUILTIN_EXTERNAL));
}

/* What becomes of a row of the group. */
struct part {
    const struct row *row;
    bool exported;
    int64_t own;         /* its value, less the values of the exported rows under it */
    struct part *holder; /* the part whose `own` includes this row's, if any does */
};

/* By peak, which only rises, so that the choice of series holds still. A parent comes before its equal child. */
static int highest_first(const void *a, const void *b)
{
    const struct row *left = (*(struct part *const *)a)->row, *right = (*(struct part *const *)b)->row;
    const int64_t one = larger(left->peak, left->bytes), other = larger(right->peak, right->bytes);
    return one != other ? COMPARE(other, one) : strcmp(left->name, right->name);
}

/* A part for each row of the group, and a zeroed part that ends them. */
static struct part *choose_parts(const struct metric_writer *writer)
{
    const struct group *group = &writer->snapshot->groups[writer->family->group];
    struct part *parts = xalloc(group->count + 1, sizeof *parts);
    struct part **tags = xalloc(group->count + 1, sizeof(struct part *));
    size_t tag_count = 0;
    for (size_t i = 0; i < group->count; i++) {
        const struct row *row = parts[i].row = &group->rows[i];
        parts[i].exported = writer->family->has(row);
        if (parts[i].exported && (metric_rows_is_tag(row) || metric_rows_is_external(row)) &&
            row->builtin != BUILTIN_OTHER)
            tags[tag_count++] = &parts[i];
    }
    qsort((void *)tags, tag_count, sizeof(struct part *), highest_first);
    for (size_t i = writer->limits.tags; i < tag_count; i++)
        tags[i]->exported = false;
    free((void *)tags);
    return parts;
}

static void put_tag(const struct metric_writer *writer, const struct row *row, int64_t value)
{
    metric_put(writer, (struct metric_label[]){{"tag", row->name}, {"summary", row->summary}, {0}}, value);
}

void metric_rows_write_inclusive(const struct metric_writer *writer)
{
    struct part *parts = choose_parts(writer);
    for (const struct part *part = parts; part->row; part++)
        if (part->exported)
            put_tag(writer, part->row, value_of(writer->family, part->row));
    free(parts);
}

void metric_rows_write_exclusive(const struct metric_writer *writer)
{
    struct part *parts = choose_parts(writer);
    const char *name = builtin_row_name(BUILTIN_OTHER);
    const struct row other_row = {.name = name, .summary = writer->family->group == GROUP_DEFAULT ? name : NULL};
    struct part other = {.row = &other_row};
    for (struct part *part = parts; part->row; part++) {
        const struct row *row = part->row;
        struct part *above = row->parent == NO_PARENT ? NULL : parts[row->parent].holder;
        part->own = writer->family->has(row) ? value_of(writer->family, row) : UNAVAILABLE;
        part->exported &= part->own != UNAVAILABLE && row->builtin != BUILTIN_OTHER;
        part->holder = part->exported ? part : above;
        if (part->exported && above) {
            above->own = value_subtract(above->own, part->own);
        } else if (!part->holder && part->own != UNAVAILABLE) {
            part->holder = &other;
            other.exported = true;
            other.own = value_add(other.own, part->own);
        }
    }
    for (const struct part *part = parts; part->row; part++)
        if (part->exported)
            put_tag(writer, part->row, part->own);
    if (other.exported)
        put_tag(writer, other.row, other.own);
    free(parts);
}
