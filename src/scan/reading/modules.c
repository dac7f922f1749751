#include "scan/reading/modules.h"

#include "base/clock.h"
#include "base/order.h"
#include "base/text.h"
#include "base/xalloc.h"
#include "inject/remote.h"
#include "proc/tasks.h"
#include "symbols/debuginfod.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A module's first page, which as a rule has its build id. */
union first_page {
    Elf64_Ehdr header;
    char bytes[4096];
};

static const char *keep_text(struct module_list *modules, const char *raw, size_t length)
{
    char *safe = xcheck(string_arena_take(&modules->texts, TEXT_ESCAPED_SIZE(length)));
    text_escape(safe, TEXT_ESCAPED_SIZE(length), raw, length);
    return safe;
}

static struct code_module describe(struct module_list *modules, Elf *elf, const char *path)
{
    char build_id[BUILD_ID_SIZE];
    elf_build_id(elf, build_id);
    const char *deleted = strstr(path, " (deleted)");
    const char *safe_path = keep_text(modules, path, deleted ? (size_t)(deleted - path) : strlen(path));
    return (struct code_module){.path = safe_path,
                                .name = strrchr(safe_path, '/') + 1,
                                .build_id = keep_text(modules, build_id, strlen(build_id))};
}

static void add_module(struct module_list *modules, const struct image *image, uint64_t start, const char *path)
{
    const struct vma *vma = smaps_find(&image->smaps, start);
    struct remote_module remote;
    union first_page page;
    if (!vma || module_list_after(modules, start) < modules->code.module_count ||
        !remote_module_at(image, vma, &remote) || !REMOTE_GET(image, start, &page))
        return;
    page.header.e_shoff = page.header.e_shnum = 0; /* sections are not loaded */
    Elf *elf = elf_memory(page.bytes, sizeof page);
    const size_t at = modules->code.module_count++;
    XRESERVE(modules->items, modules->capacity, at + 1);
    XRESERVE(modules->code.modules, modules->code_capacity, at + 1);
    modules->items[at] = (struct listed_module){.range = remote.whole, .bias = remote.bias};
    modules->code.modules[at] = describe(modules, elf, path);
    elf_end(elf);
}

void module_list_find(struct module_list *modules, const struct image *image, const struct search_paths *search_paths,
                      struct stage waiting)
{
    *modules = (struct module_list){.search_paths = search_paths ? *search_paths : (struct search_paths){0},
                                    .waiting = waiting};
    modules->search_paths.code = &modules->code;
    modules->search_paths.pid = tasks_find_live(image->pid);
    if (!modules->search_paths.dirs)
        modules->search_paths.dirs = &modules->no_dirs;

    struct procfs_file maps; /* the image has only the last part of each path */
    if (!procfs_open(&maps, image->proc.path, "maps"))
        return;
    elf_version(EV_CURRENT);
    for (char *line; (line = procfs_line(&maps));) {
        struct vma vma;
        const char *path;
        if (smaps_parse_heading(line, &vma, &path) && *path == '/')
            add_module(modules, image, vma.start, path);
    }
    procfs_close(&maps);
}

void module_list_free(struct module_list *modules)
{
    for (size_t i = 0; i < modules->code.module_count; i++)
        function_ranges_free(&modules->items[i].variables);
    free(modules->items);
    free(modules->code.modules);
    symbol_dirs_free(&modules->no_dirs);
    string_arena_free(modules->texts);
}

size_t module_list_after(const struct module_list *modules, uint64_t address)
{
    return PARTITION_POINT(i, modules->code.module_count, modules->items[i].range.end <= address);
}

bool module_list_at(const struct module_list *modules, uint64_t address, size_t *module)
{
    *module = module_list_after(modules, address);
    return *module < modules->code.module_count && modules->items[*module].range.start <= address;
}

/* A stripped file serves until a file with the full table turns up. */
static bool take_variables(void *context, const struct elf_file *file)
{
    struct listed_module *module = context;
    module->has_full_table = function_ranges_read_variables(&module->variables, file->elf, ".symtab");
    if (module->variables.count == 0)
        function_ranges_read_variables(&module->variables, file->elf, ".dynsym");
    return module->has_full_table;
}

/* It waits, since a scan's names are final. */
static void ask_server(const struct module_list *modules, const struct code_module *code, struct listed_module *module)
{
    struct debuginfod_answer answer;
    while ((answer = debuginfod_ask(code->build_id, code->path)).state == DEBUGINFOD_PENDING &&
           stage_report(modules->waiting, 0, 1))
        nanosleep(&(const struct timespec){.tv_nsec = 2 * MILLISECOND}, NULL);
    if (answer.state == DEBUGINFOD_FOUND)
        search_offer(code, answer.path, take_variables, module);
}

const struct function_range *module_list_variable(struct module_list *modules, size_t module, uint64_t address)
{
    struct listed_module *item = &modules->items[module];
    const struct code_module *code = &modules->code.modules[module];
    if (!item->has_sought_variables)
        search_module(code, &modules->search_paths, take_variables, item);
    item->has_sought_variables = true;
    if (!item->has_full_table && !item->has_asked_server &&
        !function_ranges_find(&item->variables, address - item->bias)) {
        item->has_asked_server = true;
        ask_server(modules, code, item);
    }
    return function_ranges_find(&item->variables, address - item->bias);
}
