#include "attribution/name_warnings.h"

#include "base/bounds.h"
#include "base/xalloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REMEDY ", so some functions are shown as offsets; give the right file's folder with --symbols DIR"
#define MORE_MODULES "More modules"
#define NO_NAMES "much of the heap has no names, as "

enum { WARNED_MODULES = SNAPSHOT_MAX_WARNINGS / 2, NOTABLE_ONE_IN = 4, NOTABLE_BYTES = 1 << 20 };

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
static void warn_of_files(const struct site_names *names, struct snapshot *snapshot)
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

/* The module with most bytes in nameless functions; 0 unless all such bytes together are much of the heap. */
static uint32_t find_nameless_module(const struct site_names *names, const struct stack_estimates *estimates)
{
    int64_t *bytes = xalloc(names->code->module_count, sizeof *bytes), heap = 0, nameless = 0;
    uint32_t worst = 0;
    for (size_t i = 0; i < estimates->count; i++) {
        const struct stack_estimate *part = &estimates->items[i];
        const struct named_function *function = &names->functions[part->function];
        const int64_t own = part->total->usage->kind == USAGE_MAPPING ? 0 : bounded(part->amount.bytes);
        heap = bounded(heap + own);
        if (!function->is_nameless || function->module == 0)
            continue;
        nameless = bounded(nameless + own);
        bytes[function->module] = bounded(bytes[function->module] + own);
        worst = bytes[function->module] > bytes[worst] ? function->module : worst;
    }
    free(bytes);
    return nameless >= larger(heap / NOTABLE_ONE_IN, NOTABLE_BYTES) ? worst : 0;
}

static bool is_from_package(const char *path)
{
    return (strncmp(path, "/usr/", 5) == 0 && strncmp(path, "/usr/local/", 11) != 0) || strncmp(path, "/lib", 4) == 0 ||
           strncmp(path, "/bin/", 5) == 0 || strncmp(path, "/sbin/", 6) == 0;
}

/* That server passes the question on to those of the distributions. */
static const char *remedy_for(const struct code_module *module, const struct symbols *symbols)
{
    if (!is_from_package(module->path))
        return "give the folder of its unstripped build or debug file with --symbols DIR";
    if (debuginfod_is_built_in() && *module->build_id && symbols->server.state == DEBUGINFOD_NOT_ASKED)
        return "to download them, first run: export " DEBUGINFOD_VARIABLE "=https://debuginfod.elfutils.org";
    return "install its package of debug symbols, such as NAME-dbgsym";
}

static void warn_of_stripping(const struct site_names *names, const struct stack_estimates *estimates,
                              struct snapshot *snapshot)
{
    for (size_t i = snapshot->warning_count; i-- > 0;)
        if (strncmp(snapshot->warnings[i], NO_NAMES, strlen(NO_NAMES)) == 0)
            drop_warning(snapshot, i);
    const uint32_t id = find_nameless_module(names, estimates);
    const struct code_module *module = &names->code->modules[id];
    const struct symbols *symbols = &names->modules[id];
    if (id == 0 || deserves_warning(names, symbols) || symbols->server.state == DEBUGINFOD_PENDING ||
        find_warning(snapshot, module->path) < snapshot->warning_count)
        return;
    if (symbols->server.state == DEBUGINFOD_FAILED)
        snapshot_warn(snapshot, NO_NAMES "%s is stripped (debuginfod: %s); %s", module->name, symbols->server.cause,
                      remedy_for(module, symbols));
    else
        snapshot_warn(snapshot, NO_NAMES "%s is stripped; %s", module->name, remedy_for(module, symbols));
}

void name_warnings_add(const struct site_names *names, const struct stack_estimates *estimates,
                       struct snapshot *snapshot)
{
    warn_of_files(names, snapshot);
    warn_of_stripping(names, estimates, snapshot);
}
