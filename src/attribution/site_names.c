#include "attribution/site_names.h"

#include "base/text.h"
#include "base/text_sanitize.h"
#include "base/xalloc.h"
#include "symbols/distinct_name.h"
#include "wire/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_MODULE_NAME = 160 };

static bool matches_function(const char *glob, const struct named_function *function, const char *bare)
{
    return glob_matches(glob, function->name) || glob_matches(glob, bare) || glob_matches(glob, function->row);
}

/* The latest entry that matches wins. The runtime is never the program's own code. */
static enum role role_by_user(const struct read_options *read_options, const struct named_function *function,
                              const char *bare)
{
    const bool skipped = function->role >= ROLE_ALLOCATOR;
    for (size_t i = read_options->wrapper_count; i-- > 0 && function->role != ROLE_RUNTIME;) {
        const bool exempts = *read_options->wrappers[i] == '!';
        if (!matches_function(read_options->wrappers[i] + exempts, function, bare))
            continue;
        if (exempts)
            return skipped ? ROLE_PLAIN : function->role;
        return skipped ? function->role : ROLE_ALLOCATOR;
    }
    return function->role;
}

static void classify(const struct site_names *names, struct named_function *function)
{
    const struct read_options *read_options = names->read_options;
    char bare[SHORT_NAME_SIZE];
    short_name_bare(bare, function->name);
    /* A module's name says nothing of what an unnamed function in it does. */
    const struct code_module *module = &names->code->modules[function->module];
    const char *symbol = function->is_nameless ? "" : bare;
    function->heap = runtime_heap_of(module->name, symbol);
    function->role = wrappers_role_of(module->path, symbol);
    function->role = role_by_user(read_options, function, bare);

    function->rule = NO_RULE;
    for (size_t i = 0; i < read_options->rules.count && function->rule == NO_RULE; i++)
        if (read_options->rules.items[i].subject == RULE_FUNCTION &&
            matches_function(read_options->rules.items[i].glob, function, bare))
            function->rule = i;
}

static void add_function(struct site_names *names, uint32_t module, const char *name, const char *row)
{
    const bool is_unknown = module == 0 && strcmp(name, names->code->modules[0].name) == 0;
    struct named_function function = {.name = xcopy_text(name),
                                      .row = xcopy_text(row),
                                      .module = module,
                                      .is_nameless = is_unknown || function_is_nameless(name)};
    classify(names, &function);
    name_map_put(&names->rows, row, names->function_count);
    XRESERVE(names->functions, names->function_capacity, names->function_count + 1);
    names->functions[names->function_count++] = function;
}

static uint32_t intern_function(struct site_names *names, uint32_t module, const char *name)
{
    const struct code_module *modules = names->code->modules;
    char row[SHORT_NAME_SIZE + TEXT_ESCAPED_SIZE(WIRE_MAX_NAME) + 32];
    size_t id = names->function_count;
    snprintf(row, sizeof row, "%s", name);
    if (name_map_get(&names->rows, row, &id) &&
        strcmp(modules[names->functions[id].module].name, modules[module].name) != 0) {
        snprintf(row, sizeof row, "%s (%s)", name, modules[module].name);
        id = names->function_count;
        name_map_get(&names->rows, row, &id);
    }
    if (id == names->function_count)
        add_function(names, module, name, row);
    return (uint32_t)id;
}

static bool lacks_name(const struct code_site *site)
{
    return function_is_nameless(site->stored.function);
}

static bool is_in_file(const struct code_site *site)
{
    return site->module != 0 && site->offset != 0;
}

/* Local files may improve on a recording's module+0xOFFSET, and on a segment's raw symbol. */
bool site_needs_functions(const struct code_site *site, bool recorded)
{
    return is_in_file(site) && (lacks_name(site) || !recorded);
}

bool site_needs_lines(const struct code_site *site)
{
    return is_in_file(site) && !site->stored.file;
}

static void name_by_offset(char name[SHORT_NAME_SIZE], const struct code_module *module, uint64_t offset)
{
    char start[LONGEST_MODULE_NAME];
    text_sanitize(start, sizeof start, module->name, strlen(module->name));
    snprintf(name, SHORT_NAME_SIZE, "%s" OFFSET_SIGN "%" PRIx64, start, offset);
}

/* Returns whether the function is known. */
static bool find_name(struct site_names *names, const struct code_site *site, char name[SHORT_NAME_SIZE])
{
    const struct code_module *module = &names->code->modules[site->module];
    struct symbols *symbols = &names->modules[site->module];
    const char *stored = site->stored.function;
    const bool is_raw = stored && !names->search_paths.recorded;
    struct function_range range = {0};
    if (site_needs_functions(site, names->search_paths.recorded)) {
        range = symbols_function(symbols, module, &names->search_paths, site_call_address(site));
        symbols->has_unnamed_function |= lacks_name(site) && !range.symbol;
    }

    if (range.symbol)
        distinct_name(name, range.symbol, symbols_fullest_table(symbols));
    else if (is_raw)
        short_name_whole(name, stored);
    else if (stored || !is_in_file(site))
        text_sanitize(name, SHORT_NAME_SIZE, stored ? stored : module->name, strlen(stored ? stored : module->name));
    else
        name_by_offset(name, module, range.size > 0 ? range.start : site->offset);
    return range.size > 0 || stored;
}

static bool is_generated(const struct code_site *site)
{
    return site->module == 0 && site->offset != 0;
}

/* Returns whether the perf map has a name for the site. */
static bool name_generated_site(struct site_names *names, size_t id, bool only_new)
{
    const struct code_site *site = &names->code->sites[id];
    const char *name = perf_maps_find(&names->perf_maps, site->pid, site_call_address(site), only_new);
    if (name) {
        names->sites[id].known = true;
        names->sites[id].function = intern_function(names, 0, name);
    }
    return name != NULL;
}

static void name_site(struct site_names *names, size_t id)
{
    const struct code_site *site = &names->code->sites[id];
    struct named_site *named = &names->sites[id];
    char name[SHORT_NAME_SIZE];
    named->stored = site->stored.function;
    named->line_sought = named->file != NULL;
    named->known = find_name(names, site, name);
    named->function = intern_function(names, site->module, name);
    const struct runtime_heap *heap = names->functions[named->function].heap;
    if (heap)
        named->heap_function = intern_function(names, site->module, heap->name);
    if (is_generated(site) && !names->search_paths.recorded)
        name_generated_site(names, id, false);
}

/* In the order of the sites, so that every reader gives a contested name to the same module. */
static void name_new_sites(struct site_names *names)
{
    for (; names->site_count < names->code->site_count; names->site_count++)
        name_site(names, names->site_count);
}

static void forget_charged_frames(struct site_names *names)
{
    memset(names->charged, 0, names->stack_capacity);
}

static void take_generated_names(struct site_names *names)
{
    for (size_t id = 0; id < names->site_count; id++)
        if (is_generated(&names->code->sites[id]) && !names->sites[id].known && name_generated_site(names, id, true))
            names->has_new_names = true;
}

static void take_download(struct site_names *names, size_t module)
{
    symbols_free(&names->modules[module]);
    names->modules[module] = (struct symbols){0};
    for (size_t id = 0; id < names->site_count; id++)
        if (names->code->sites[id].module == module)
            name_site(names, id);
    names->has_new_names = true;
}

static void take_stored_names(struct site_names *names)
{
    names->late_names_seen = names->code->late_names;
    for (size_t id = 0; id < names->site_count; id++)
        if (names->sites[id].stored != names->code->sites[id].stored.function)
            name_site(names, id);
    names->has_new_names = true;
}

bool site_names_await_download(const struct site_names *names)
{
    for (size_t i = 0; i < names->module_capacity; i++)
        if (names->modules[i].server.state == DEBUGINFOD_PENDING)
            return true;
    return false;
}

void site_names_take_late_names(struct site_names *names, int32_t pid)
{
    if (perf_maps_update(&names->perf_maps, pid, names->search_paths.pid != 0, names->code->started))
        take_generated_names(names);
    for (size_t i = 0; i < names->code->module_count; i++)
        if (symbols_have_answer(&names->modules[i], &names->code->modules[i]))
            take_download(names, i);
    if (names->late_names_seen != names->code->late_names)
        take_stored_names(names);
    if (names->has_new_names)
        forget_charged_frames(names);
    names->has_new_names = false;
}

void site_names_update(struct site_names *names, const struct stack_table *code, struct read_options *read_options,
                       int32_t pid, bool recorded)
{
    if (names->search_paths.started != code->started || names->site_count > code->site_count)
        site_names_free(names);
    names->code = code;
    names->read_options = read_options;
    names->search_paths = (struct search_paths){
        .dirs = &read_options->dirs, .code = code, .pid = pid, .started = code->started, .recorded = recorded};
    XRESERVE(names->modules, names->module_capacity, code->module_count);
    XRESERVE(names->sites, names->site_capacity, code->site_count);
    XRESERVE(names->charged, names->stack_capacity, code->stack_count + 1);
    if (names->wrappers_seen != read_options->wrappers_version) {
        names->wrappers_seen = read_options->wrappers_version;
        forget_charged_frames(names);
        for (size_t i = 0; i < names->function_count; i++)
            classify(names, &names->functions[i]);
    }
    name_new_sites(names);
}

void site_names_free(struct site_names *names)
{
    for (size_t i = 0; i < names->module_capacity; i++)
        symbols_free(&names->modules[i]);
    for (size_t i = 0; i < names->site_count; i++)
        free(names->sites[i].file);
    for (size_t i = 0; i < names->function_count; i++) {
        free(names->functions[i].name);
        free(names->functions[i].row);
    }
    mem_free(names->modules);
    mem_free(names->sites);
    mem_free(names->functions);
    mem_free(names->charged);
    name_map_free(&names->rows);
    perf_maps_free(&names->perf_maps);
    *names = (struct site_names){0};
}

static void find_line(struct site_names *names, const struct code_site *site, struct named_site *named)
{
    named->line_sought = true;
    if (site->stored.file) {
        named->file = xcopy_text(site->stored.file);
        named->line = site->stored.line;
    } else if (site_needs_lines(site)) {
        const char *file = symbols_line(&names->modules[site->module], &names->code->modules[site->module],
                                        &names->search_paths, site_call_address(site), &named->line);
        char safe[1024];
        if (file && text_escape(safe, sizeof safe, file, strlen(file)) > 0)
            named->file = xcopy_text(safe);
    }
}

struct code_name site_names_describe(struct site_names *names, uint32_t site)
{
    struct named_site *named = &names->sites[site];
    if (!named->line_sought)
        find_line(names, &names->code->sites[site], named);
    return (struct code_name){.function = named->known ? names->functions[named->function].name : NULL,
                              .file = named->file,
                              .line = named->line};
}

static const struct named_site *site_at(const struct site_names *names, uint32_t stack, size_t frame)
{
    return &names->sites[names->code->frames[names->code->stacks[stack].first + frame]];
}

static const struct named_function *function_at(const struct site_names *names, uint32_t stack, size_t frame)
{
    return &names->functions[site_at(names, stack, frame)->function];
}

/* Generated code without a name says less than the wrapper that it calls, so the search ends before it. */
size_t site_names_charged_frame(struct site_names *names, uint32_t stack)
{
    if (names->charged[stack] == 0) {
        const struct code_stack *run = &names->code->stacks[stack];
        enum role roles[WIRE_MAX_STACK_DEPTH];
        size_t depth = 0;
        for (; depth < run->depth && depth < COUNT_OF(roles); depth++) {
            const struct named_function *function = function_at(names, stack, depth);
            if (depth > 0 && function->module == 0 && function->is_nameless)
                break;
            roles[depth] = function->role;
        }
        names->charged[stack] = (uint8_t)(wrappers_charged_frame(roles, depth) + 1);
    }
    return names->charged[stack] - 1U;
}

/* NULL unless the mapping is part of a runtime's heap. */
static const struct named_site *find_heap_site(const struct site_names *names, uint32_t stack)
{
    const size_t depth = names->code->stacks[stack].depth;
    for (size_t frame = 0; frame < depth && frame < RUNTIME_HEAP_REACH; frame++) {
        const struct runtime_heap *heap = function_at(names, stack, frame)->heap;
        if (heap && !heap->only_direct)
            return site_at(names, stack, frame);
    }
    return function_at(names, stack, 0)->heap ? site_at(names, stack, 0) : NULL;
}

/* The user's word counts for more: a rule for the function, or the heap as a wrapper. */
uint32_t site_names_charged_function(struct site_names *names, const struct site_usage *usage)
{
    const struct code_stack *stack = &names->code->stacks[usage->stack];
    if (stack->depth == 0)
        return names->sites[usage->site].function;
    const uint32_t function = site_at(names, usage->stack, site_names_charged_frame(names, usage->stack))->function;
    const bool may_be_heap = usage->kind == USAGE_MAPPING && names->functions[function].rule == NO_RULE;
    const struct named_site *site = may_be_heap ? find_heap_site(names, usage->stack) : NULL;
    return site && names->functions[site->heap_function].role == ROLE_PLAIN ? site->heap_function : function;
}

/* Every stack begins in _start and the runtime, so they say nothing. */
const char *site_names_named_caller(struct site_names *names, uint32_t stack)
{
    const size_t depth = names->code->stacks[stack].depth;
    for (size_t frame = depth > 0 ? site_names_charged_frame(names, stack) + 1 : 0; frame < depth; frame++) {
        const struct named_function *function = function_at(names, stack, frame);
        if (!function->is_nameless && function->role < ROLE_ALLOCATOR && strcmp(function->name, "_start") != 0)
            return function->row;
    }
    return NULL;
}
