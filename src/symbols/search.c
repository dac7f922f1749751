#include "symbols/search.h"

#include "base/text.h"
#include "symbols/held_files.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

/* What vouches for a file when the module has no build id. */
enum evidence { BY_BUILD_ID_ALONE, BY_AGE, BY_CHECKSUM, BY_PLACE };

struct search {
    const char *build_id;
    char path[PATH_MAX];
    bool replaced;    /* the process maps a deleted file of that path, so the file there now is a different build */
    bool loaded_once; /* no other module has had its path */
    const struct search_paths *search_paths;
    bool (*take)(void *context, const struct elf_file *file);
    void *context;

    char link[NAME_MAX + 1]; /* the separate debug file that the module names, or "" */
    uint32_t link_checksum;
    enum search_result result;
    bool over;
};

static const char *last_component(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool is_same_build(const struct search *search, const struct elf_file *file, enum evidence evidence)
{
    if (strcmp(file->build_id, search->build_id) != 0)
        return false;
    return *search->build_id || evidence == BY_PLACE ||
           (evidence == BY_AGE && !search->replaced && file->changed <= search->search_paths->started) ||
           (evidence == BY_CHECKSUM && elf_file_checksum(file) == search->link_checksum);
}

static void note_link(struct search *search, const struct elf_file *file)
{
    const char *link = *search->link ? NULL : dwelf_elf_gnu_debuglink(file->elf, &search->link_checksum);
    if (link)
        snprintf(search->link, sizeof search->link, "%s", last_component(link));
}

__attribute__((format(printf, 3, 4))) static void try_path(struct search *search, enum evidence evidence,
                                                           const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    struct elf_file file;
    if (search->over || length >= PATH_MAX || !elf_file_open(&file, path))
        return;
    if (is_same_build(search, &file, evidence)) {
        search->result = SEARCH_FOUND;
        search->over = search->take(search->context, &file);
        note_link(search, &file);
    } else if (search->result == SEARCH_MISSING && evidence != BY_BUILD_ID_ALONE) {
        search->result = SEARCH_OTHER_BUILD;
    }
    elf_file_close(&file);
}

/* Whether the file's name is the module's, perhaps with an ending such as .debug. */
static bool is_namesake(const char *path, const char *module_path)
{
    const char *name = last_component(path), *wanted = last_component(module_path);
    const size_t length = strlen(wanted);
    return strncmp(name, wanted, length) == 0 && (!name[length] || strcmp(name + length, ".debug") == 0);
}

static void try_symbol_dirs(struct search *search)
{
    struct symbol_dirs *dirs = search->search_paths->dirs;
    const char *part_in_archive = strstr(search->path, ZIP_SEPARATOR);
    symbol_dirs_scan(dirs);
    for (size_t i = 0; i < dirs->file_count; i++) {
        const struct symbol_file *file = &dirs->files[i];
        if (is_namesake(file->path, search->path) ||
            (*search->build_id && strcmp(file->build_id, search->build_id) == 0))
            try_path(search, BY_PLACE, "%s", file->path);
        if (file->is_apk && part_in_archive)
            try_path(search, BY_PLACE, "%s%s", file->path, part_in_archive);
    }
}

static bool was_loaded_once(const struct stack_table *code, const struct code_module *module)
{
    size_t count = 0;
    for (size_t i = 0; i < code->module_count; i++)
        count += strcmp(code->modules[i].path, module->path) == 0;
    return count == 1;
}

static void try_held_file(void *context, const char *path, const char *name, bool deleted)
{
    struct search *search = context;
    const bool by_name = !*search->build_id && strcmp(name, search->path) == 0;
    search->replaced |= by_name && deleted;
    if (*search->build_id || (by_name && search->loaded_once))
        try_path(search, by_name ? BY_PLACE : BY_BUILD_ID_ALONE, "%s", path);
}

/* The process may see other files than we do, and keeps those that are deleted or replaced. With no build id, what it
 * holds is better evidence than a file's age. */
static void try_process(struct search *search, int32_t pid)
{
    held_files_visit_program(pid, try_held_file, search);
    if (*search->build_id)
        try_path(search, BY_AGE, "/proc/%d/root%s", pid, search->path);
    if (search->result != SEARCH_FOUND)
        held_files_visit_others(pid, try_held_file, search);
    if (search->result != SEARCH_FOUND && !*search->build_id)
        try_path(search, BY_AGE, "/proc/%d/root%s", pid, search->path);
}

static void try_debug_files(struct search *search, const char *root)
{
    const char *id = search->build_id;
    if (strlen(id) > 2)
        try_path(search, BY_BUILD_ID_ALONE, "%s" SYSTEM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug", root, id, id + 2);
    if (!*search->link)
        return;
    const int folder = (int)(last_component(search->path) - search->path);
    try_path(search, BY_CHECKSUM, "%s%.*s%s", root, folder, search->path, search->link);
    try_path(search, BY_CHECKSUM, "%s%.*s.debug/%s", root, folder, search->path, search->link);
    try_path(search, BY_CHECKSUM, "%s" SYSTEM_DEBUG_FOLDER "%.*s%s", root, folder, search->path, search->link);
}

enum search_result search_module(const struct code_module *module, const struct search_paths *search_paths,
                                 bool (*take)(void *context, const struct elf_file *file), void *context)
{
    struct search search = {.build_id = module->build_id,
                            .loaded_once = was_loaded_once(search_paths->code, module),
                            .search_paths = search_paths,
                            .take = take,
                            .context = context};
    snprintf(search.path, sizeof search.path, "%s", module->path);
    search.path[text_unescape(search.path)] = '\0';

    try_symbol_dirs(&search);
    if (search_paths->pid != 0)
        try_process(&search, search_paths->pid);
    try_path(&search, search_paths->recorded && !*module->build_id ? BY_BUILD_ID_ALONE : BY_AGE, "%s", search.path);
    char real[PATH_MAX];
    if (realpath(search.path, real)) /* a debug file lies beside the module itself, and not beside a link to it */
        snprintf(search.path, sizeof search.path, "%s", real);
    try_debug_files(&search, "");
    if (search_paths->pid != 0) {
        char root[32];
        snprintf(root, sizeof root, "/proc/%d/root", search_paths->pid);
        try_debug_files(&search, root);
    }
    return search.result;
}

bool search_offer(const struct code_module *module, const char *path,
                  bool (*take)(void *context, const struct elf_file *file), void *context)
{
    struct search search = {.build_id = module->build_id, .take = take, .context = context};
    try_path(&search, BY_BUILD_ID_ALONE, "%s", path);
    return search.result == SEARCH_FOUND;
}
