#include "source/tree/code_merge.h"

#include "base/hash.h"
#include "base/xalloc.h"
#include "wire/layout.h"

#include <string.h>

void merged_code_begin(struct merged_code *merged, int64_t started)
{
    stack_builder_begin(&merged->builder, started);
}

void merged_code_free(struct merged_code *merged)
{
    stack_builder_free(&merged->builder);
    id_index_free(&merged->sites);
    id_index_free(&merged->stacks);
}

static uint32_t merge_module(struct merged_code *merged, const struct code_module *module)
{
    const struct stack_table *code = &merged->builder.code;
    uint32_t id = 0;
    while (id < code->module_count && (strcmp(code->modules[id].path, module->path) != 0 ||
                                       strcmp(code->modules[id].build_id, module->build_id) != 0))
        id++;
    return id < code->module_count || stack_builder_add_module(&merged->builder, module->path, module->build_id) ? id
                                                                                                                 : 0;
}

static const char *keep(struct merged_code *merged, const char *text)
{
    return text ? string_arena_keep(&merged->builder.text, text, strlen(text)) : NULL;
}

static uint32_t merge_site(struct merged_code *merged, struct code_site site)
{
    const struct stack_table *code = &merged->builder.code;
    const uint32_t hash = hash_word(site.offset << 12 ^ site.module);
    uint32_t id;
    if (site.module == 0 && site.offset == 0)
        return 0;
    for (size_t step = 0; id_index_next(&merged->sites, hash, &step, &id);)
        if (code->sites[id].module == site.module && code->sites[id].offset == site.offset &&
            code->sites[id].pid == site.pid)
            return id;
    id = (uint32_t)code->site_count;
    site.stored.function = keep(merged, site.stored.function);
    site.stored.file = keep(merged, site.stored.file);
    stack_builder_add_site(&merged->builder, &site);
    id_index_add(&merged->sites, hash, id);
    return id;
}

static uint32_t merge_stack(struct merged_code *merged, const uint32_t *frames, struct code_stack stack)
{
    const struct stack_table *code = &merged->builder.code;
    const size_t size = stack.depth * sizeof *frames;
    const uint32_t hash = hash_name((const char *)frames, size);
    uint32_t id;
    if (stack.depth == 0)
        return 0;
    for (size_t step = 0; id_index_next(&merged->stacks, hash, &step, &id);)
        if (code->stacks[id].depth == stack.depth && code->stacks[id].cut == stack.cut &&
            memcmp(&code->frames[code->stacks[id].first], frames, size) == 0)
            return id;
    id = (uint32_t)code->stack_count;
    stack.first = (uint32_t)code->frame_count;
    for (uint32_t i = 0; i < stack.depth; i++)
        stack_builder_add_frame(&merged->builder, frames[i]);
    stack_builder_add_stack(&merged->builder, &stack);
    id_index_add(&merged->stacks, hash, id);
    return id;
}

static void append(struct id_map *map, uint32_t id)
{
    XRESERVE(map->ids, map->capacity, map->count + 1);
    map->ids[map->count++] = id;
}

static void map_next_module(struct code_map *map, struct merged_code *merged, const struct stack_table *own)
{
    const struct code_module *module = &own->modules[map->modules.count];
    const uint32_t id = merge_module(merged, module);
    if (strcmp(merged->builder.code.modules[id].name, module->name) != 0)
        name_map_put(&map->renamed, module->name, id);
    append(&map->modules, id);
}

static void map_next_site(struct code_map *map, struct merged_code *merged, const struct stack_table *own)
{
    struct code_site site = own->sites[map->sites.count];
    site.module = map->modules.ids[site.module];
    site.pid = site.module == 0 ? map->pid : 0;
    append(&map->sites, merge_site(merged, site));
}

static void map_next_stack(struct code_map *map, struct merged_code *merged, const struct stack_table *own)
{
    const struct code_stack *stack = &own->stacks[map->stacks.count];
    uint32_t frames[WIRE_MAX_STACK_DEPTH] = {0};
    for (uint32_t i = 0; i < stack->depth; i++)
        frames[i] = map->sites.ids[own->frames[stack->first + i]];
    append(&map->stacks, merge_stack(merged, frames, *stack));
}

void code_map_update(struct code_map *map, struct merged_code *merged, const struct stack_table *own)
{
    if (!own || own->started != map->started)
        code_map_free(map);
    if (!own)
        return;
    map->merged = merged;
    map->started = own->started;
    while (map->modules.count < own->module_count)
        map_next_module(map, merged, own);
    while (map->sites.count < own->site_count)
        map_next_site(map, merged, own);
    while (map->stacks.count < own->stack_count)
        map_next_stack(map, merged, own);
}

const char *code_map_module_name(const struct code_map *map, const char *name)
{
    size_t id;
    return name_map_get(&map->renamed, name, &id) ? map->merged->builder.code.modules[id].name : name;
}

void code_map_free(struct code_map *map)
{
    mem_free(map->modules.ids);
    mem_free(map->sites.ids);
    mem_free(map->stacks.ids);
    name_map_free(&map->renamed);
    *map = (struct code_map){.pid = map->pid};
}
