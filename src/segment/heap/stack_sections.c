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

static uint32_t frame_word(const struct section_copy *frames, uint32_t index)
{
    return index < frames->count ? *(const uint32_t *)section_item(frames, index) : UINT32_MAX;
}

/* The table holds each stack in one piece. */
static bool add_stack(struct stack_builder *stacks, const struct section_cache *sections, const void *item)
{
    const struct section_copy *frames = &sections->copies[WIRE_FRAMES];
    const struct wire_stack *wire = item;
    const struct code_stack stack = {
        .first = (uint32_t)stacks->code.frame_count, .depth = wire->depth, .cut = wire->flags & WIRE_STACK_IS_CUT};
    if (stack.depth > WIRE_MAX_STACK_DEPTH || stacks->code.stack_count >= WIRE_MAX_STACKS)
        return false;
    for (uint32_t i = 0, at = wire->first; i < stack.depth; i++, at++) {
        if (frame_word(frames, at) & WIRE_FRAME_LINK)
            at = frame_word(frames, at) - WIRE_FRAME_LINK;
        if (!stack_builder_add_frame(stacks, frame_word(frames, at)))
            return false;
    }
    return stack_builder_add_stack(stacks, &stack);
}

bool stack_sections_read(struct stack_builder *stacks, struct section_cache *sections, struct error *error)
{
    const struct {
        enum wire_section_id id;
        size_t known;
        bool (*add)(struct stack_builder *stacks, const struct section_cache *sections, const void *item);
        const char *fault;
    } readers[] = {
        {WIRE_MODULES, stacks->code.module_count, add_module, "an impossible build id"},
        {WIRE_SITES, stacks->code.site_count, add_site, "a call site lies in no module"},
        {WIRE_STACKS, stacks->code.stack_count, add_stack, "a stack holds a call site that does not exist"},
    };
    /* Each refers to those that follow it here, so a later copy holds all that an earlier one needs. */
    static const enum wire_section_id copied[] = {WIRE_STACKS, WIRE_FRAMES, WIRE_SITES, WIRE_MODULES, WIRE_SYMBOLS};
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        if (!section_cache_copy(sections, copied[i], error))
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
