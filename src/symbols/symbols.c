#include "symbols/symbols.h"

#include "base/xalloc.h"

#include <stdlib.h>

static struct cached_file *hold(struct symbols *symbols, const struct elf_file *file)
{
    symbols->files = xresize(symbols->files, (symbols->file_count + 1) * sizeof(struct cached_file *));
    return symbols->files[symbols->file_count++] = file_cache_acquire(file);
}

/* Returns whether a file was offered. While the answer is pending it stays so, until the owner begins anew. */
static bool ask_server(struct symbols *symbols, const struct code_module *module,
                       bool (*take)(void *context, const struct elf_file *file))
{
    if (symbols->server.state == DEBUGINFOD_NOT_ASKED)
        symbols->server = debuginfod_ask(module->build_id, module->path);
    return symbols->server.state == DEBUGINFOD_FOUND && search_offer(module, symbols->server.path, take, symbols);
}

bool symbols_have_answer(const struct symbols *symbols, const struct code_module *module)
{
    return symbols->server.state == DEBUGINFOD_PENDING &&
           debuginfod_ask(module->build_id, module->path).state != DEBUGINFOD_PENDING;
}

static bool take_lines(void *context, const struct elf_file *file)
{
    struct symbols *symbols = context;
    symbols->lines = file_cache_lines(hold(symbols, file), file);
    return symbols->lines != NULL;
}

static struct lines *lines_of(struct symbols *symbols, const struct code_module *module,
                              const struct search_paths *search_paths)
{
    if (!symbols->sought_lines && !symbols->lines)
        search_module(module, search_paths, take_lines, symbols);
    if (!symbols->sought_lines && !symbols->lines)
        ask_server(symbols, module, take_lines);
    symbols->sought_lines = true;
    return symbols->lines;
}

/* A stripped file serves until a file with the full table turns up. */
static bool take_functions(void *context, const struct elf_file *file)
{
    struct symbols *symbols = context;
    if (file->unlinked && !symbols->lines) /* it goes with the process, perhaps before a line is asked for */
        take_lines(symbols, file);
    struct cached_file *cached = hold(symbols, file);
    struct function_ranges *labels = file_cache_functions(cached, file, FUNCTIONS_LABELS);
    struct function_ranges *full_table = file_cache_functions(cached, file, FUNCTIONS_SYMTAB);
    if (!symbols->unwound)
        symbols->unwound = file_cache_functions(cached, file, FUNCTIONS_UNWIND);
    if (labels)
        symbols->labels = labels;
    if (full_table) {
        symbols->named = full_table;
        symbols->has_full_table = true;
        return true;
    }
    if (!symbols->named)
        symbols->named = file_cache_functions(cached, file, FUNCTIONS_DYNSYM);
    if (!symbols->embedded)
        symbols->embedded = file_cache_functions(cached, file, FUNCTIONS_EMBEDDED);
    if (!symbols->go)
        symbols->go = file_cache_functions(cached, file, FUNCTIONS_GO);
    return false;
}

static void seek_functions(struct symbols *symbols, const struct code_module *module,
                           const struct search_paths *search_paths)
{
    symbols->sought_functions = true;
    symbols->found = search_module(module, search_paths, take_functions, symbols);
    if (!symbols->has_full_table && ask_server(symbols, module, take_functions))
        symbols->found = SEARCH_FOUND;
}

/* A label has no size, so it counts only if no other function is known to begin after it. */
static const struct function_range *find_label(const struct symbols *symbols, uint64_t address)
{
    const struct function_range *label = function_ranges_find(symbols->labels, address);
    const struct function_range *named = function_ranges_before(symbols->named, address);
    const struct function_range *unwound = function_ranges_before(symbols->unwound, address);
    return label && (!named || named->start < label->start) && (!unwound || unwound->start <= label->start) ? label
                                                                                                            : NULL;
}

static const struct function_range *find_symbol(const struct symbols *symbols, uint64_t address)
{
    const struct function_range *const candidates[] = {
        function_ranges_find(symbols->named, address), function_ranges_find(symbols->embedded, address),
        function_ranges_find(symbols->go, address), function_ranges_find(symbols->unwound, address),
        find_label(symbols, address)};
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i] && candidates[i]->symbol)
            return candidates[i];
    return NULL;
}

struct function_range symbols_function(struct symbols *symbols, const struct code_module *module,
                                       const struct search_paths *search_paths, uint64_t address)
{
    if (!symbols->sought_functions)
        seek_functions(symbols, module, search_paths);
    const struct function_range *known = find_symbol(symbols, address);
    if (known)
        return *known;
    struct lines *lines = lines_of(symbols, module, search_paths);
    const struct function_range described = lines ? lines_function(lines, address) : (struct function_range){0};
    known = function_ranges_find(symbols->unwound, address);
    return known && !described.symbol ? *known : described;
}

struct function_ranges *symbols_fullest_table(const struct symbols *symbols)
{
    const size_t named_count = symbols->named ? symbols->named->count : 0;
    return symbols->embedded && symbols->embedded->count > named_count ? symbols->embedded : symbols->named;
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
    for (size_t i = 0; i < symbols->file_count; i++)
        file_cache_release(symbols->files[i]);
    free(symbols->files);
}
