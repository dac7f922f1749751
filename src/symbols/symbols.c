#include "symbols/symbols.h"

#include "base/mem.h"
#include "symbols/unpack.h"

static bool take_lines(void *context, const struct elf_file *file)
{
    struct symbols *symbols = context;
    symbols->lines = lines_open(file);
    return symbols->lines != NULL;
}

static struct lines *lines_of(struct symbols *symbols, const struct code_module *module,
                              const struct search_paths *search_paths)
{
    if (!symbols->sought_lines && !symbols->lines)
        search_module(module, search_paths, take_lines, symbols);
    symbols->sought_lines = true;
    return symbols->lines;
}

/* MiniDebugInfo holds only the symbols that .dynsym lacks. */
static void take_embedded(struct symbols *symbols, Elf *elf)
{
    struct unpacked unpacked = {0};
    Elf *embedded = unpack_embedded_file(&unpacked, elf);
    if (embedded)
        function_ranges_read_symbols(&symbols->embedded, embedded, ".symtab");
    elf_end(embedded);
    unpacked_free(&unpacked);
}

/* A stripped file serves until a file with the full table turns up. */
static bool take_functions(void *context, const struct elf_file *file)
{
    struct symbols *symbols = context;
    if (file->unlinked && !symbols->lines) /* it goes with the process, perhaps before a line is asked for */
        take_lines(symbols, file);
    if (symbols->unwound.count == 0)
        function_ranges_read_unwind(&symbols->unwound, file->elf);
    function_ranges_read_labels(&symbols->labels, file->elf);
    if (function_ranges_read_symbols(&symbols->named, file->elf, ".symtab"))
        return true;
    if (symbols->named.count == 0)
        function_ranges_read_symbols(&symbols->named, file->elf, ".dynsym");
    if (symbols->embedded.count == 0)
        take_embedded(symbols, file->elf);
    return false;
}

/* A label has no size, so it counts only if no other function is known to begin after it. */
static const struct function_range *find_label(const struct symbols *symbols, uint64_t address)
{
    const struct function_range *label = function_ranges_find(&symbols->labels, address);
    const struct function_range *named = function_ranges_before(&symbols->named, address);
    const struct function_range *unwound = function_ranges_before(&symbols->unwound, address);
    return label && (!named || named->start < label->start) && (!unwound || unwound->start <= label->start) ? label
                                                                                                            : NULL;
}

static const struct function_range *find_symbol(const struct symbols *symbols, uint64_t address)
{
    const struct function_range *const candidates[] = {
        function_ranges_find(&symbols->named, address), function_ranges_find(&symbols->embedded, address),
        function_ranges_find(&symbols->unwound, address), find_label(symbols, address)};
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i] && candidates[i]->symbol)
            return candidates[i];
    return NULL;
}

struct function_range symbols_function(struct symbols *symbols, const struct code_module *module,
                                       const struct search_paths *search_paths, uint64_t address)
{
    if (!symbols->sought_functions)
        symbols->found = search_module(module, search_paths, take_functions, symbols);
    symbols->sought_functions = true;
    const struct function_range *known = find_symbol(symbols, address);
    if (known)
        return *known;
    struct lines *lines = lines_of(symbols, module, search_paths);
    const struct function_range described = lines ? lines_function(lines, address) : (struct function_range){0};
    known = function_ranges_find(&symbols->unwound, address);
    return known && !described.symbol ? *known : described;
}

const char *symbols_line(struct symbols *symbols, const struct code_module *module,
                         const struct search_paths *search_paths, uint64_t address, uint32_t *line)
{
    struct lines *lines = lines_of(symbols, module, search_paths);
    *line = 0;
    return lines ? lines_find(lines, address, line) : NULL;
}

void symbols_free(struct symbols *symbols)
{
    function_ranges_free(&symbols->named);
    function_ranges_free(&symbols->embedded);
    function_ranges_free(&symbols->labels);
    function_ranges_free(&symbols->unwound);
    lines_close(symbols->lines);
}
