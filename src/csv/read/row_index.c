#include "csv/read/row_index.h"

#include "base/xalloc.h"

#include <string.h>

static uint32_t find(const struct row_index *index, enum group_id group, const char *name)
{
    size_t id;
    return name_map_get(&index->index[group], name, &id) ? (uint32_t)id : NO_NODE;
}

static uint32_t append(struct row_index *index, const char *name, struct csv_node node)
{
    node.length = strlen(name);
    node.builtin = builtin_row_find(node.group, name, node.kind);
    node.has_no_peak = node.builtin == BUILTIN_OS_AVAILABLE || node.builtin == BUILTIN_CGROUP_LIMIT;
    XRESERVE(index->nodes, index->capacity, index->count + 1);
    struct name_map *names = &index->index[node.group];
    name_map_put(names, name, index->count);
    node.name = name_map_name(names, names->count - 1);
    index->nodes[index->count] = node;
    return (uint32_t)index->count++;
}

static uint32_t add_summary(struct row_index *index, const char *tag, uint32_t parent)
{
    const char *chosen = index->dialect.from_engine ? csv_engine_summary(tag) : NULL;
    if (!chosen && parent != NO_NODE)
        return index->nodes[parent].summary;
    const char *name = chosen ? chosen : tag;
    const uint32_t known = find(index, GROUP_SUMMARY, name);
    const struct csv_node node = {.group = GROUP_SUMMARY, .kind = ROW_TAG, .parent = NO_NODE, .summary = NO_NODE};
    return known != NO_NODE ? known : append(index, name, node);
}

static uint32_t add_row(struct row_index *index, enum group_id group, const char *name, uint32_t parent)
{
    const uint32_t known = find(index, group, name);
    if (known != NO_NODE)
        return known;
    struct csv_node node = {.group = group, .parent = parent, .summary = NO_NODE};
    node.kind = parent == NO_NODE ? csv_row_kind(group, name, index->dialect) : index->nodes[parent].kind;
    if (group == GROUP_DEFAULT && node.kind == ROW_TAG)
        node.summary = add_summary(index, name, parent);
    return append(index, name, node);
}

/* A set is flat, and in Default only a tag has children. */
static bool can_be_parent(const struct row_index *index, enum group_id group, const char *name)
{
    const enum row_kind kind = csv_row_kind(group, name, index->dialect);
    return *name && group < GROUP_FIRST_SET && (group == GROUP_DEFAULT ? kind == ROW_TAG : kind != ROW_TOTAL);
}

static uint32_t add_path(struct row_index *index, enum group_id group, const char *name)
{
    char path[CSV_NAME_SIZE];
    memcpy(path, name, strlen(name) + 1);
    uint32_t parent = NO_NODE;
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        if (parent == NO_NODE && !can_be_parent(index, group, path))
            break;
        parent = add_row(index, group, path, parent);
    }
    return add_row(index, group, name, parent);
}

bool row_index_add(struct row_index *index, const struct packed_file *packed, uint32_t *nodes, struct error *error)
{
    index->series_count += packed->series_count;
    for (size_t i = 0; i < packed->series_count; i++) {
        const struct csv_series *series = &packed->series[i];
        nodes[i] = NO_NODE;
        if (!series->name)
            continue;
        nodes[i] = add_path(index, series->group, series->name);
        if (index->nodes[nodes[i]].summary != NO_NODE)
            add_row(index, GROUP_DEFAULT, builtin_row_name(BUILTIN_HEAP), NO_NODE);
        index->nodes[nodes[i]].in_file = true;
        index->nodes[nodes[i]].derived = series->derived;
        /* A name may bring a parent and a summary group. Deep paths that share nothing would cost far more. */
        if (index->count > 3 * index->series_count + CSV_MAX_COLUMNS)
            return error_set(error,
                             "%s lacks the parents of more than 200,000 names; keep only the names that you need",
                             packed->file.name);
    }
    return true;
}

void row_index_finish(struct row_index *index)
{
    index->heap = find(index, GROUP_DEFAULT, builtin_row_name(BUILTIN_HEAP));
    index->overhead = find(index, GROUP_PLATFORM, builtin_row_name(BUILTIN_OVERHEAD));
    for (size_t i = 0; i < index->count; i++)
        index->lacks_parents |= index->nodes[i].summary != NO_NODE && !index->nodes[i].in_file;
}

void row_index_free(struct row_index *index)
{
    for (size_t group = 0; group < GROUP_COUNT; group++)
        name_map_free(&index->index[group]);
    mem_free(index->nodes);
    *index = (struct row_index){0};
}
