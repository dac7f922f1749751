/* One table of code for a tree, in which equal modules, sites and stacks of its members are one. It only grows. One
 * thread at a time. */
#ifndef SOURCE_TREE_CODE_MERGE_H
#define SOURCE_TREE_CODE_MERGE_H

#include "base/name_map.h"
#include "snapshot/stack_builder.h"

struct merged_code {
    struct stack_builder builder;
    struct id_index sites, stacks;
};

struct id_map {
    uint32_t *ids;
    size_t count, capacity;
};

/* From one member's ids to the tree's. Zeroed, it is empty. */
struct code_map {
    const struct merged_code *merged;
    int32_t pid;     /* the member's, which its owner sets */
    int64_t started; /* of the member's table */
    struct id_map modules, sites, stacks;
    struct name_map renamed; /* to the tree's modules, where another member's different file had the name first */
};

/* `merged` must be zeroed. */
void merged_code_begin(struct merged_code *merged, int64_t started);
void merged_code_free(struct merged_code *merged);

/* Takes in what is new in the member's table, which may be NULL. Call it after each reading of the member. */
void code_map_update(struct code_map *map, struct merged_code *merged, const struct stack_table *own);

static inline uint32_t code_map_site(const struct code_map *map, uint32_t site)
{
    return site < map->sites.count ? map->sites.ids[site] : 0;
}

static inline uint32_t code_map_stack(const struct code_map *map, uint32_t stack)
{
    return stack < map->stacks.count ? map->stacks.ids[stack] : 0;
}

/* The tree's name for the member's row in Modules. */
const char *code_map_module_name(const struct code_map *map, const char *name);

void code_map_free(struct code_map *map);

#endif
