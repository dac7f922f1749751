#include "snapshot/stack_builder.h"

#include "base/hash.h"
#include "base/mem.h"
#include "snapshot/builtin_rows.h"
#include "wire/layout.h"

#include <stdio.h>
#include <string.h>

static bool no_memory(struct stack_builder *builder)
{
    builder->out_of_memory = true;
    return false;
}

/* Replaces the text by a copy. */
static bool keep(struct stack_builder *builder, const char **text)
{
    *text = string_arena_keep(&builder->text, *text, strlen(*text));
    return *text || no_memory(builder);
}

static uint32_t hash_text(const char *text)
{
    return hash_bytes(text, strlen(text));
}

static uint32_t hash_file(const struct code_module *module)
{
    return hash_text(module->path) ^ hash_word(hash_text(module->build_id));
}

static bool find_file(const struct stack_builder *builder, const struct code_module *module, uint32_t *found)
{
    const uint32_t hash = hash_file(module);
    for (size_t step = 0; id_index_next(&builder->by_file, hash, &step, found);) {
        const struct code_module *other = &builder->code.modules[*found];
        if (strcmp(other->path, module->path) == 0 && strcmp(other->build_id, module->build_id) == 0)
            return true;
    }
    return false;
}

static bool name_is_taken(const struct stack_builder *builder, const char *name)
{
    const uint32_t hash = hash_text(name);
    uint32_t id;
    for (size_t step = 0; id_index_next(&builder->by_name, hash, &step, &id);)
        if (strcmp(builder->code.modules[id].name, name) == 0)
            return true;
    return false;
}

/* The first file of a name keeps it plain, and a later one gets its id as a suffix. */
static bool name_new_file(struct stack_builder *builder, struct code_module *module, uint32_t id)
{
    const char *slash = strrchr(module->path, '/'), *last = slash ? slash + 1 : module->path;
    const char *plain = *last ? last : builtin_row_name(BUILTIN_UNKNOWN_MODULE);
    char numbered[4096];
    module->name = plain;
    for (uint32_t suffix = id; name_is_taken(builder, module->name); suffix++) {
        snprintf(numbered, sizeof numbered, "%.4000s (%u)", plain, suffix);
        module->name = numbered;
    }
    return keep(builder, &module->name) && ((id_index_add(&builder->by_file, hash_file(module), id) &&
                                             id_index_add(&builder->by_name, hash_text(module->name), id)) ||
                                            no_memory(builder));
}

bool stack_builder_add_module(struct stack_builder *builder, const char *path, const char *build_id)
{
    struct stack_table *code = &builder->code;
    const uint32_t id = (uint32_t)code->module_count;
    if (build_id[strspn(build_id, "0123456789abcdef")] != '\0')
        return false;
    if (!MEM_RESERVE(code->modules, builder->module_capacity, code->module_count + 1) ||
        !MEM_RESERVE(builder->first_load, builder->first_load_capacity, code->module_count + 1))
        return no_memory(builder);

    struct code_module module = {.path = path, .build_id = build_id};
    uint32_t earlier;
    const bool known = find_file(builder, &module, &earlier);
    if (known)
        module = code->modules[earlier];
    else if (!keep(builder, &module.path) || !keep(builder, &module.build_id) || !name_new_file(builder, &module, id))
        return false;
    builder->first_load[id] = known ? earlier : id;
    code->modules[code->module_count++] = module;
    return true;
}

bool stack_builder_add_site(struct stack_builder *builder, const struct code_site *site)
{
    struct stack_table *code = &builder->code;
    if (site->module >= code->module_count)
        return false;
    if (!MEM_RESERVE(code->sites, builder->site_capacity, code->site_count + 1))
        return no_memory(builder);
    code->sites[code->site_count++] = *site;
    return true;
}

bool stack_builder_add_frame(struct stack_builder *builder, uint32_t site)
{
    struct stack_table *code = &builder->code;
    if (site >= code->site_count)
        return false;
    if (!MEM_RESERVE(code->frames, builder->frame_capacity, code->frame_count + 1))
        return no_memory(builder);
    code->frames[code->frame_count++] = site;
    return true;
}

bool stack_builder_add_stack(struct stack_builder *builder, const struct code_stack *stack)
{
    struct stack_table *code = &builder->code;
    if (stack->depth > WIRE_MAX_STACK_DEPTH || (uint64_t)stack->first + stack->depth > code->frame_count)
        return false;
    if (!MEM_RESERVE(code->stacks, builder->stack_capacity, code->stack_count + 1))
        return no_memory(builder);
    code->stacks[code->stack_count++] = *stack;
    return true;
}

bool stack_builder_begin(struct stack_builder *builder, int64_t started)
{
    builder->code.started = started;
    return stack_builder_add_module(builder, "", "") && stack_builder_add_site(builder, &(struct code_site){0}) &&
           stack_builder_add_stack(builder, &(struct code_stack){0});
}

void stack_builder_free(struct stack_builder *builder)
{
    mem_free(builder->code.modules);
    mem_free(builder->code.sites);
    mem_free(builder->code.stacks);
    mem_free(builder->code.frames);
    mem_free(builder->first_load);
    id_index_free(&builder->by_file);
    id_index_free(&builder->by_name);
    string_arena_free(builder->text);
    *builder = (struct stack_builder){0};
}
