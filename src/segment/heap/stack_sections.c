#include "segment/heap/stack_sections.h"

#include "base/mem.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

static bool add_module(struct code_tables *tables, const struct reader *reader, const void *item)
{
    (void)reader;
    const struct wire_module *module = item;
    char path[TEXT_ESCAPED_SIZE(sizeof module->path)], build_id[2 * sizeof module->build_id + 1] = "";
    if (module->build_id_size > sizeof module->build_id)
        return false;
    for (size_t i = 0; i < module->build_id_size; i++)
        snprintf(build_id + 2 * i, sizeof "ff", "%02x", module->build_id[i]);
    text_escape(path, sizeof path, module->path, strnlen(module->path, sizeof module->path));
    return code_tables_add_module(tables, path, build_id);
}

static const char *symbol_of(const struct wire_site *site, const struct section_copy *symbols)
{
    const size_t start = (size_t)site->symbol - 1;
    const char *symbol = start < symbols->count ? section_item(symbols, start) : NULL;
    return symbol && memchr(symbol, '\0', symbols->count - start) ? symbol : NULL;
}

static bool add_site(struct code_tables *tables, const struct reader *reader, const void *item)
{
    const struct wire_site *wire = item;
    struct code_site site = {.module = wire->module, .offset = wire->offset};
    const char *symbol = symbol_of(wire, &reader->copies[WIRE_SYMBOLS]);
    if (symbol)
        site.stored.function = text_blocks_keep(&tables->text, symbol, strlen(symbol));
    return code_tables_add_site(tables, &site);
}

static bool add_frame(struct code_tables *tables, const struct reader *reader, const void *item)
{
    (void)reader;
    return code_tables_add_frame(tables, *(const uint32_t *)item);
}

static bool add_stack(struct code_tables *tables, const struct reader *reader, const void *item)
{
    (void)reader;
    const struct wire_stack *stack = item;
    return code_tables_add_stack(
        tables,
        &(struct code_stack){.first = stack->first, .depth = stack->depth, .cut = stack->flags & WIRE_STACK_IS_CUT});
}

bool code_sections_read(struct code_tables *tables, struct reader *reader, struct error *error)
{
    /* Each refers to the one before it, so they are copied from the last and checked from the first. */
    const struct {
        enum wire_section_id id;
        size_t known;
        bool (*add)(struct code_tables *tables, const struct reader *reader, const void *item);
        const char *fault;
    } sections[] = {
        {WIRE_MODULES, tables->code.module_count, add_module, "an impossible build id"},
        {WIRE_SITES, tables->code.site_count, add_site, "a call site lies in no module"},
        {WIRE_FRAMES, tables->code.frame_count, add_frame, "a stack holds a call site that does not exist"},
        {WIRE_STACKS, tables->code.stack_count, add_stack, "a stack lies outside the frames"},
    };
    for (size_t i = COUNT_OF(sections); i-- > 0;)
        if (!reader_copy(reader, sections[i].id, error))
            return false;
    if (!reader_copy(reader, WIRE_SYMBOLS, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        const struct section_copy *copy = &reader->copies[sections[i].id];
        for (size_t id = sections[i].known; id < copy->count; id++)
            if (!sections[i].add(tables, reader, section_item(copy, id)))
                return tables->out_of_memory ? reader_out_of_memory(error) : reader_damaged(error, sections[i].fault);
    }
    return true;
}
