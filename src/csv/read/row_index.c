#include "csv/read/row_index.h"

#include "base/mem.h"

#include <string.h>

#define HEAP "Heap"

static uint32_t find(const struct csv_outline *outline, enum group_id group, const char *name)
{
    size_t id;
    return name_map_get(&outline->index[group], name, &id) ? (uint32_t)id : NO_NODE;
}

/* NO_NODE when out of memory, here and below. */
static uint32_t append(struct csv_outline *outline, const char *name, struct csv_node node)
{
    node.length = strlen(name);
    node.name = text_blocks_keep(&outline->text, name, node.length);
    if (!node.name || !MEM_RESERVE(outline->nodes, outline->capacity, outline->count + 1) ||
        !name_map_put(&outline->index[node.group], name, outline->count))
        return NO_NODE;
    outline->nodes[outline->count] = node;
    return (uint32_t)outline->count++;
}

static uint32_t add_summary(struct csv_outline *outline, const char *tag, uint32_t parent)
{
    const char *chosen = outline->from_engine ? csv_engine_summary(tag) : NULL;
    if (!chosen && parent != NO_NODE)
        return outline->nodes[parent].summary;
    const char *name = chosen ? chosen : tag;
    const uint32_t known = find(outline, GROUP_SUMMARY, name);
    const struct csv_node node = {.group = GROUP_SUMMARY, .kind = ROW_TAG, .parent = NO_NODE, .summary = NO_NODE};
    return known != NO_NODE ? known : append(outline, name, node);
}

static uint32_t add_row(struct csv_outline *outline, enum group_id group, const char *name, uint32_t parent)
{
    const uint32_t known = find(outline, group, name);
    if (known != NO_NODE)
        return known;
    struct csv_node node = {.group = group, .parent = parent, .summary = NO_NODE};
    node.kind = parent == NO_NODE ? csv_row_kind(group, name, outline->from_engine) : outline->nodes[parent].kind;
    node.has_no_peak = node.kind == ROW_INFO && (strcmp(name, "OSAvailable") == 0 || strcmp(name, "CgroupLimit") == 0);
    if (group == GROUP_DEFAULT && node.kind == ROW_TAG &&
        (node.summary = add_summary(outline, name, parent)) == NO_NODE)
        return NO_NODE;
    return append(outline, name, node);
}

/* A set is flat, and in Default only a tag has children. */
static bool can_be_parent(const struct csv_outline *outline, enum group_id group, const char *name)
{
    const enum row_kind kind = csv_row_kind(group, name, outline->from_engine);
    return *name && group < GROUP_FIRST_SET && (group == GROUP_DEFAULT ? kind == ROW_TAG : kind != ROW_TOTAL);
}

static uint32_t add_path(struct csv_outline *outline, enum group_id group, const char *name)
{
    char path[CSV_NAME_SIZE];
    memcpy(path, name, strlen(name) + 1);
    uint32_t parent = NO_NODE;
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        if (parent == NO_NODE && !can_be_parent(outline, group, path))
            break;
        parent = add_row(outline, group, path, parent);
        if (parent == NO_NODE)
            return NO_NODE;
    }
    return add_row(outline, group, name, parent);
}

bool csv_outline_add(struct csv_outline *outline, const struct csv_table *table, uint32_t *nodes, struct error *error)
{
    outline->series_count += table->series_count;
    for (size_t i = 0; i < table->series_count; i++) {
        const struct csv_series *series = &table->series[i];
        nodes[i] = NO_NODE;
        if (!series->name)
            continue;
        nodes[i] = add_path(outline, series->group, series->name);
        if (nodes[i] == NO_NODE || (outline->nodes[nodes[i]].summary != NO_NODE &&
                                    add_row(outline, GROUP_DEFAULT, HEAP, NO_NODE) == NO_NODE)) {
            csv_out_of_memory(&table->file, error);
            return false;
        }
        outline->nodes[nodes[i]].in_file = true;
        outline->nodes[nodes[i]].derived = series->derived;
        /* A name may bring a parent and a summary group. Deep paths that share nothing would cost far more. */
        if (outline->count > 3 * outline->series_count + CSV_MAX_COLUMNS)
            return error_set(error,
                             "%s lacks the parents of more than 200,000 names; keep only the names that you need",
                             table->file.name);
    }
    return true;
}

void csv_outline_finish(struct csv_outline *outline)
{
    outline->heap = find(outline, GROUP_DEFAULT, HEAP);
    outline->overhead = find(outline, GROUP_PLATFORM, "LLMOverhead");
    for (size_t i = 0; i < outline->count; i++)
        outline->lacks_parents |= outline->nodes[i].summary != NO_NODE && !outline->nodes[i].in_file;
}

void csv_outline_free(struct csv_outline *outline)
{
    for (size_t group = 0; group < GROUP_COUNT; group++)
        name_map_free(&outline->index[group]);
    mem_free(outline->nodes);
    text_blocks_free(outline->text);
    *outline = (struct csv_outline){0};
}
