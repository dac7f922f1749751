#include "symbols/symbols.h"

/* A stripped file serves until one with the full table turns up. */
static bool take_functions(void *context, const struct elf_file *file)
{
    struct symbols *symbols = context;
    if (symbols->unnamed.count == 0)
        extents_read_unwind(&symbols->unnamed, file);
    if (extents_read_symbols(&symbols->named, file, ".symtab"))
        return true;
    if (symbols->named.count == 0)
        extents_read_symbols(&symbols->named, file, ".dynsym");
    return false;
}

const struct extent *symbols_function(struct symbols *symbols, const struct code_module *module,
                                      const struct whereabouts *whereabouts, uint64_t address)
{
    if (!symbols->sought_functions)
        symbols->found = search_module(module, whereabouts, take_functions, symbols);
    symbols->sought_functions = true;
    const struct extent *named = extents_find(&symbols->named, address);
    return named ? named : extents_find(&symbols->unnamed, address);
}

static bool take_lines(void *context, const struct elf_file *file)
{
    struct symbols *symbols = context;
    symbols->lines = lines_open(file);
    return symbols->lines != NULL;
}

const char *symbols_line(struct symbols *symbols, const struct code_module *module,
                         const struct whereabouts *whereabouts, uint64_t address, uint32_t *line)
{
    if (!symbols->sought_lines)
        search_module(module, whereabouts, take_lines, symbols);
    symbols->sought_lines = true;
    *line = 0;
    return symbols->lines ? lines_find(symbols->lines, address, line) : NULL;
}

void symbols_free(struct symbols *symbols)
{
    extents_free(&symbols->named);
    extents_free(&symbols->unnamed);
    lines_close(symbols->lines);
}
