#include "cpu/sampler/process_code.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/order.h"
#include "base/string_arena.h"
#include "base/text.h"
#include "base/xalloc.h"
#include "proc/procfs.h"
#include "proc/smaps.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

/* A compiler at run time makes new addresses for ever. */
enum { MAX_SITES = 1 << 20 };

/* Reading the mappings holds up the program's own calls of mmap, so it is done no more often than this. */
#define REREAD_GAP (10 * MILLISECOND)
#define SEARCH_GAP (200 * MILLISECOND)

struct code_region {
    uint64_t start, end, offset, inode;
    const char *path;
    bool is_placed; /* so it has the next two */
    uint32_t module;
    uint64_t bias; /* from its addresses to its file's */
};

void process_code_begin(struct process_code *map, int32_t pid)
{
    *map = (struct process_code){.pid = pid, .is_stale = true, .module_count = 1, .site_count = 1};
    XRESERVE(map->modules, map->module_capacity, 1);
    XRESERVE(map->sites, map->site_capacity, 1);
    map->modules[0].names = (struct code_module){.path = "", .name = "(generated code)", .build_id = ""};
}

/* A process that has ended has no mappings, and its last samples need those that it had. */
static void read_regions(struct process_code *map)
{
    struct procfs_file maps;
    map->read_at = clock_now();
    map->is_stale = false;
    if (!procfs_open(&maps, procfs_folder_of(map->pid).path, "maps"))
        return;
    char *line = procfs_line(&maps);
    if (line) {
        map->region_count = 0;
        string_arena_clear(map->paths);
    }
    for (; line; line = procfs_line(&maps)) {
        struct vma vma;
        const char *path;
        if (!smaps_parse_heading(line, &vma, &path) || !(vma.flags & VMA_EXECUTE) ||
            (map->region_count > 0 && vma.start < map->regions[map->region_count - 1].end))
            continue;
        XRESERVE(map->regions, map->region_capacity, map->region_count + 1);
        map->regions[map->region_count++] = (struct code_region){
            vma.start, vma.end, vma.offset, vma.inode, .path = string_arena_keep(&map->paths, path, strlen(path))};
    }
    procfs_close(&maps);
}

static struct code_region *find_region(const struct process_code *map, uint64_t address)
{
    const size_t at = PARTITION_POINT(i, map->region_count, map->regions[i].end <= address);
    return at < map->region_count && map->regions[at].start <= address ? &map->regions[at] : NULL;
}

bool process_code_holds(const struct process_code *map, uint64_t address)
{
    return find_region(map, address) != NULL;
}

/* The kernel gives every process the same one. */
static void open_vdso(struct mapped_module *module)
{
    const Elf64_Ehdr *own = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */
    if (!own)
        return;
    const size_t size = (size_t)own->e_shoff + (size_t)own->e_shnum * own->e_shentsize;
    elf_version(EV_CURRENT);
    module->image = xcopy(own, size);
    module->file.elf = elf_memory(module->image, size);
}

/* The program's own file can be reached after it has been deleted or built anew. */
static void open_file(struct mapped_module *module, int32_t pid, const struct code_region *region)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "/proc/%d/root%s", pid, region->path);
    if (elf_file_open(&module->file, path) || elf_file_open(&module->file, region->path))
        return;
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    const bool is_open = elf_file_open(&module->file, path);
    if (is_open && module->file.inode == region->inode)
        return;
    if (is_open)
        elf_file_close(&module->file);
    module->file = (struct elf_file){0};
}

/* libdw uses the index .eh_frame_hdr only if that comes before .eh_frame among the sections, and otherwise parses every
 * entry up to the one that it seeks. The linker gold puts it after. Only libelf's copy of the headers is changed. */
static Dwarf_CFI *open_cfi(Elf *elf)
{
    GElf_Shdr entries_header, index_header;
    Elf_Scn *entries = elf_find_section(elf, ".eh_frame", &entries_header);
    Elf_Scn *index = elf_find_section(elf, ".eh_frame_hdr", &index_header);
    if (entries && index && elf_ndxscn(index) > elf_ndxscn(entries) && gelf_update_shdr(entries, &index_header))
        gelf_update_shdr(index, &entries_header);
    return dwarf_getcfi_elf(elf);
}

static uint32_t intern_module(struct process_code *map, const struct code_region *region)
{
    char path[TEXT_ESCAPED_SIZE(PATH_MAX)];
    const size_t length = text_escape(path, sizeof path, region->path, strlen(region->path));
    for (uint32_t id = 1; id < map->module_count; id++)
        if (map->modules[id].inode == region->inode && strcmp(map->modules[id].names.path, path) == 0)
            return id;

    XRESERVE(map->modules, map->module_capacity, map->module_count + 1);
    struct mapped_module *module = &map->modules[map->module_count];
    if (strcmp(region->path, PROCESS_CODE_VDSO) == 0)
        open_vdso(module);
    else
        open_file(module, map->pid, region);
    module->inode = region->inode;
    module->cfi = module->file.elf ? open_cfi(module->file.elf) : NULL;
    module->names.path = string_arena_keep(&map->text, path, length);
    module->names.name = strrchr(module->names.path, '/') ? strrchr(module->names.path, '/') + 1 : module->names.path;
    module->names.build_id = string_arena_keep(&map->text, module->file.build_id, strlen(module->file.build_id));
    return (uint32_t)map->module_count++;
}

static uint64_t bias_of(Elf *elf, const struct code_region *region)
{
    GElf_Phdr segment;
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
            region->offset < segment.p_offset + segment.p_filesz &&
            segment.p_offset < region->offset + (region->end - region->start))
            return region->start - region->offset + segment.p_offset - segment.p_vaddr;
    return region->start - region->offset;
}

static void place_region(struct process_code *map, struct code_region *region)
{
    region->is_placed = true;
    if ((*region->path != '/' && strcmp(region->path, PROCESS_CODE_VDSO) != 0) ||
        strncmp(region->path, "/memfd:", 7) == 0)
        return;
    region->module = intern_module(map, region);
    region->bias = bias_of(map->modules[region->module].file.elf, region);
}

static uint32_t intern_site(struct process_code *map, uint32_t module, uint64_t address)
{
    const uint32_t hash = hash_word(address ^ (uint64_t)module << 48);
    uint32_t id;
    for (size_t step = 0; id_index_next(&map->site_index, hash, &step, &id);)
        if (map->sites[id].module == module && map->sites[id].address == address)
            return id;
    if (map->site_count == MAX_SITES)
        return 0;
    id = (uint32_t)map->site_count++;
    XRESERVE(map->sites, map->site_capacity, map->site_count);
    map->sites[id] = (struct mapped_site){module, address, step_rule_at(map->modules[module].cfi, address), -1};
    id_index_add(&map->site_index, hash, id);
    return id;
}

uint32_t process_code_site(struct process_code *map, uint64_t address)
{
    struct code_region *region = find_region(map, address);
    if ((map->is_stale || !region) && clock_now() - map->read_at > (map->is_stale ? REREAD_GAP : SEARCH_GAP)) {
        read_regions(map);
        region = find_region(map, address);
    }
    if (region && !region->is_placed)
        place_region(map, region);
    return region ? intern_site(map, region->module, address - region->bias) : 0;
}

int64_t process_code_offset_in_function(struct process_code *map, uint32_t site)
{
    struct mapped_module *module = &map->modules[map->sites[site].module];
    if (!module->file.elf || module->image)
        return -1;
    if (!module->cached)
        module->cached = file_cache_acquire(&module->file);
    const struct function_range *function = function_ranges_find(
        file_cache_functions(module->cached, &module->file, FUNCTIONS_UNWIND), map->sites[site].address);
    return function ? (int64_t)(map->sites[site].address - function->start) : -1;
}

static void close_module(struct mapped_module *module)
{
    if (module->cfi)
        dwarf_cfi_end(module->cfi);
    if (module->cached)
        file_cache_release(module->cached);
    if (module->image)
        elf_end(module->file.elf);
    else if (module->file.elf)
        elf_file_close(&module->file);
    free(module->image);
}

void process_code_free(struct process_code *map)
{
    for (size_t i = 0; i < map->module_count; i++)
        close_module(&map->modules[i]);
    free(map->regions);
    free(map->modules);
    free(map->sites);
    id_index_free(&map->site_index);
    string_arena_free(map->paths);
    string_arena_free(map->text);
}
