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

#define OFFSET_SIGN "+0x"
#define REMEDY ", so some functions are shown as offsets; give the right file's folder with --symbols DIR"
#define MORE_MODULES "More modules"

enum { LONGEST_MODULE_NAME = 160, WARNED_MODULES = SNAPSHOT_MAX_WARNINGS / 2 };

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
    function->role =
        wrappers_role_of(names->code->modules[function->module].path, strstr(bare, OFFSET_SIGN) ? "" : bare);
    function->role = role_by_user(read_options, function, bare);

    function->rule = NO_RULE;
    for (size_t i = 0; i < read_options->rules.count && function->rule == NO_RULE; i++)
        if (read_options->rules.items[i].subject == RULE_FUNCTION &&
            matches_function(read_options->rules.items[i].glob, function, bare))
            function->rule = i;
}

static void add_function(struct site_names *names, uint32_t module, const char *name, const char *row)
{
    struct named_function function = {.name = xcopy_text(name), .row = xcopy_text(row), .module = module};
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
    return !site->stored.function || strstr(site->stored.function, OFFSET_SIGN);
}

/* Local files may improve on a recording's module+0xOFFSET, and on a segment's raw symbol. */
bool site_needs_functions(const struct code_site *site, bool recorded)
{
    return site->module != 0 && (lacks_name(site) || !recorded);
}

bool site_needs_lines(const struct code_site *site)
{
    return site->module != 0 && !site->stored.file;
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
    else if (stored || site->module == 0)
        text_sanitize(name, SHORT_NAME_SIZE, stored ? stored : module->name, strlen(stored ? stored : module->name));
    else
        name_by_offset(name, module, range.size > 0 ? range.start : site->offset);
    return range.size > 0 || stored;
}

/* In the order of the sites, so that every reader gives a contested name to the same module. */
static void name_new_sites(struct site_names *names)
{
    for (; names->site_count < names->code->site_count; names->site_count++) {
        const struct code_site *site = &names->code->sites[names->site_count];
        struct named_site *named = &names->sites[names->site_count];
        char name[SHORT_NAME_SIZE];
        named->known = find_name(names, site, name);
        named->function = intern_function(names, site->module, name);
    }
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
        memset(names->charged, 0, names->stack_capacity);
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

size_t site_names_charged_frame(struct site_names *names, uint32_t stack)
{
    if (names->charged[stack] == 0) {
        const struct code_stack *run = &names->code->stacks[stack];
        enum role roles[WIRE_MAX_STACK_DEPTH];
        size_t depth = 0;
        for (; depth < run->depth && depth < COUNT_OF(roles); depth++)
            roles[depth] = names->functions[names->sites[names->code->frames[run->first + depth]].function].role;
        names->charged[stack] = (uint8_t)(wrappers_charged_frame(roles, depth) + 1);
    }
    return names->charged[stack] - 1U;
}

uint32_t site_names_charged_function(struct site_names *names, const struct site_usage *usage)
{
    const struct code_stack *stack = &names->code->stacks[usage->stack];
    if (stack->depth == 0)
        return names->sites[usage->site].function;
    return names->sites[names->code->frames[stack->first + site_names_charged_frame(names, usage->stack)]].function;
}

/* A recording may hold a warning from when it was made. Returns the number of warnings if there is none. */
static size_t find_warning(const struct snapshot *snapshot, const char *path)
{
    const size_t length = strlen(path);
    for (size_t i = 0; i < snapshot->warning_count; i++)
        if (strncmp(snapshot->warnings[i], path, length) == 0 && snapshot->warnings[i][length] == ' ' &&
            strstr(snapshot->warnings[i], REMEDY))
            return i;
    return snapshot->warning_count;
}

static void drop_warning(struct snapshot *snapshot, size_t index)
{
    if (index < snapshot->warning_count)
        memmove(&snapshot->warnings[index], &snapshot->warnings[index + 1],
                (--snapshot->warning_count - index) * sizeof *snapshot->warnings);
}

/* A recording is expected to travel without its files, until the user says where they are. */
static bool deserves_warning(const struct site_names *names, const struct symbols *symbols)
{
    if (symbols->found == SEARCH_MISSING)
        return symbols->has_unnamed_function &&
               (!names->search_paths.recorded || names->read_options->dirs.folder_count > 0);
    return symbols->has_unnamed_function && symbols->found == SEARCH_OTHER_BUILD;
}

static void list_module(char *list, size_t size, const char *name, size_t position)
{
    const size_t used = strlen(list);
    const bool fits = used + strlen(name) + sizeof ", , ..." <= size;
    if (!strstr(list, "..."))
        snprintf(list + used, size - used, "%s%s", position > 0 ? ", " : "", fits ? name : "...");
}

/* Half of the snapshot's room is left for other warnings, so the remaining modules share one warning. */
void site_names_warn(const struct site_names *names, struct snapshot *snapshot)
{
    char others[256] = "";
    size_t other_count = 0;
    for (size_t i = 0; i < names->code->module_count; i++) {
        const struct code_module *module = &names->code->modules[i];
        const struct symbols *symbols = &names->modules[i];
        const size_t earlier = find_warning(snapshot, module->path);
        if (symbols->found == SEARCH_FOUND)
            drop_warning(snapshot, earlier);
        if (!deserves_warning(names, symbols) || *module->path != '/' || earlier < snapshot->warning_count)
            continue;
        if (snapshot->warning_count < WARNED_MODULES)
            snapshot_warn(snapshot, "%s %s" REMEDY, module->path,
                          symbols->found == SEARCH_MISSING ? "cannot be found"
                                                           : "is not the build that the process loaded");
        else
            list_module(others, sizeof others, module->name, other_count++);
    }
    if (other_count == 0)
        return;
    drop_warning(snapshot, find_warning(snapshot, MORE_MODULES));
    snapshot_warn(snapshot, MORE_MODULES " lack their files, %zu in all (%s)" REMEDY, other_count, others);
}
