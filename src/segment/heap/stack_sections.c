#include "segment/heap/stack_sections.h"

#include "base/mem.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

static bool add_module(struct stack_builder *stacks, const struct section_cache *sections, const void *item)
{
    (void)sections;
    const struct wire_module *module = item;
    char path[TEXT_ESCAPED_SIZE(sizeof module->path)], build_id[2 * sizeof module->build_id + 1] = "";
    if (module->build_id_size > sizeof module->build_id)
        return false;
    for (size_t i = 0; i < module->build_id_size; i++)
        snprintf(build_id + 2 * i, sizeof "ff", "%02x", module->build_id[i]);
    text_escape(path, sizeof path, module->path, strnlen(module->path, sizeof module->path));
    return stack_builder_add_module(stacks, path, build_id);
}

static const char *symbol_of(const struct wire_site *site, const struct section_copy *symbols)
{
    const size_t start = (size_t)site->symbol - 1;
    const char *symbol = start < symbols->count ? section_item(symbols, start) : NULL;
    return symbol && memchr(symbol, '\0', symbols->count - start) ? symbol : NULL;
}

static bool add_site(struct stack_builder *stacks, const struct section_cache *sections, const void *item)
{
    const struct wire_site *wire = item;
    struct code_site site = {.module = wire->module, .offset = wire->offset};
    const char *symbol = symbol_of(wire, &sections->copies[WIRE_SYMBOLS]);
    if (symbol)
        site.stored.function = string_arena_keep(&stacks->text, symbol, strlen(symbol));
    return stack_builder_add_site(stacks, &site);
}

static bool add_frame(struct stack_builder *stacks, const struct section_cache *sections, const void *item)
{
    (void)sections;
    return stack_builder_add_frame(stacks, *(const uint32_t *)item);
}

static bool add_stack(struct stack_builder *stacks, const struct section_cache *sections, const void *item)
{
    (void)sections;
    const struct wire_stack *stack = item;
    return stack_builder_add_stack(
        stacks,
        &(struct code_stack){.first = stack->first, .depth = stack->depth, .cut = stack->flags & WIRE_STACK_IS_CUT});
}

bool stack_sections_read(struct stack_builder *stacks, struct section_cache *sections, struct error *error)
{
    /* Each refers to the one before it, so they are copied from the last and checked from the first. */
    const struct {
        enum wire_section_id id;
        size_t known;
        bool (*add)(struct stack_builder *stacks, const struct section_cache *sections, const void *item);
        const char *fault;
    } readers[] = {
        {WIRE_MODULES, stacks->code.module_count, add_module, "an impossible build id"},
        {WIRE_SITES, stacks->code.site_count, add_site, "a call site lies in no module"},
        {WIRE_FRAMES, stacks->code.frame_count, add_frame, "a stack holds a call site that does not exist"},
        {WIRE_STACKS, stacks->code.stack_count, add_stack, "a stack lies outside the frames"},
    };
    for (size_t i = COUNT_OF(readers); i-- > 0;)
        if (!section_cache_copy(sections, readers[i].id, error))
            return false;
    if (!section_cache_copy(sections, WIRE_SYMBOLS, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        const struct section_copy *copy = &sections->copies[readers[i].id];
        for (size_t id = readers[i].known; id < copy->count; id++)
            if (!readers[i].add(stacks, sections, section_item(copy, id)))
                return stacks->out_of_memory ? section_cache_out_of_memory(error)
                                             : section_cache_damaged(error, readers[i].fault);
    }
    return true;
}
