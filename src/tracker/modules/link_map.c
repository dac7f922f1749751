#include "tracker/modules/link_map.h"

#include "tracker/memory/chunked_array.h"
#include "tracker/os/lock.h"
#include "tracker/os/os.h"

#include <string.h>

enum { MOST_WALKS = 16 };

struct entry {
    const struct link_map *node;
    struct link_map copy;
    bool is_measured; /* the rest is filled when it is first needed */
    struct dl_phdr_info info;
    uintptr_t start, end;
};

/* A copy of the loader's list, since a walk costs a system call for each module. */
static struct {
    struct lock lock;
    struct chunked_array entries;
    uint32_t count;
    bool is_whole;
} list;

static struct {
    atomic_bool was_sought;
    struct dl_phdr_info info;
    const ElfW(Dyn) * dynamic;
    const struct r_debug *debug;
} executable;

/* The loader leaves the address of its list in the executable's dynamic section. */
static int recognise_executable(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    const ElfW(Dyn) *dynamic = NULL;
    for (size_t i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
            dynamic = (const void *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
    for (const ElfW(Dyn) *item = dynamic; item && item->d_tag != DT_NULL; item++) {
        if (item->d_tag == DT_DEBUG && item->d_un.d_ptr != 0) {
            executable.info.dlpi_phdr = info->dlpi_phdr;
            executable.info.dlpi_phnum = info->dlpi_phnum;
            executable.dynamic = dynamic;
            executable.debug = (const void *)item->d_un.d_ptr;
        }
    }
    return executable.debug != NULL;
}

static struct entry *entry_at(uint32_t index)
{
    return chunked_array_item(&list.entries, sizeof(struct entry), index);
}

static bool is_current(const struct entry *entry)
{
    struct link_map now;
    return os_copy(&now, entry->node, sizeof now) && memcmp(&now, &entry->copy, sizeof now) == 0;
}

/* The copy of a node is sound if the node before it still points there afterwards. */
static bool walk(void)
{
    list.count = 0;
    for (const struct link_map *node = executable.debug->r_map; node; list.count++) {
        struct link_map copy;
        if (!os_copy(&copy, node, sizeof copy) || (list.count > 0 && !is_current(entry_at(list.count - 1))) ||
            !chunked_array_reserve(&list.entries, sizeof(struct entry), list.count, WIRE_PART_TABLES))
            return false;
        *entry_at(list.count) = (struct entry){.node = node, .copy = copy};
        node = copy.l_next;
    }
    return list.count > 0;
}

static void copy_list(void)
{
    list.is_whole = false;
    for (int walks = 0; !list.is_whole && walks < MOST_WALKS; walks++)
        list.is_whole = walk();
}

static struct entry *nearest_below(uintptr_t address)
{
    struct entry *nearest = NULL;
    for (uint32_t i = 0; i < list.count; i++) {
        struct entry *entry = entry_at(i);
        if (entry->copy.l_addr <= address && (!nearest || entry->copy.l_addr > nearest->copy.l_addr))
            nearest = entry;
    }
    return nearest;
}

/* A library begins with its ELF header. An executable need not begin at its base. */
static struct dl_phdr_info find_program_headers(const struct link_map *map)
{
    ElfW(Ehdr) header;
    if (map->l_ld == executable.dynamic)
        return executable.info;
    if (!os_copy(&header, (const void *)map->l_addr, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return (struct dl_phdr_info){0};
    return (struct dl_phdr_info){.dlpi_phdr = (const void *)(map->l_addr + header.e_phoff),
                                 .dlpi_phnum = header.e_phnum};
}

/* Loaded segments stand in the order of their addresses. The dynamic section shows that these are the headers of that
 * module, and not of one that has taken its place. */
static bool measure(struct entry *entry)
{
    entry->info = find_program_headers(&entry->copy);
    entry->info.dlpi_addr = entry->copy.l_addr;
    entry->info.dlpi_name = entry->copy.l_name ? entry->copy.l_name : "";
    entry->end = 0;
    bool is_that_module = false;
    for (size_t i = 0; i < entry->info.dlpi_phnum; i++) {
        ElfW(Phdr) part;
        if (!os_copy(&part, &entry->info.dlpi_phdr[i], sizeof part))
            return false;
        const uintptr_t start = entry->copy.l_addr + part.p_vaddr;
        is_that_module |= part.p_type == PT_DYNAMIC && start == (uintptr_t)entry->copy.l_ld;
        if (part.p_type == PT_LOAD) {
            entry->start = entry->end ? entry->start : start & ~(os_page_size() - 1);
            entry->end = start + part.p_memsz;
        }
    }
    return is_that_module;
}

/* A new module joins at the end. So the copy will do if its last entry still stands, and the one that is wanted. */
static const struct entry *find(uintptr_t address)
{
    struct entry *entry = list.is_whole ? nearest_below(address) : NULL;
    if (!list.is_whole || !is_current(entry_at(list.count - 1)) || (entry && !is_current(entry))) {
        copy_list();
        entry = nearest_below(address);
    }
    if (entry && !entry->is_measured)
        entry->is_measured = measure(entry);
    return entry && entry->is_measured && address >= entry->start && address < entry->end ? entry : NULL;
}

bool link_map_find(uintptr_t address, struct dl_phdr_info *found)
{
    if (!executable.was_sought) {
        dl_iterate_phdr(recognise_executable, NULL);
        executable.was_sought = true;
    }
    if (!executable.debug)
        return false;
    lock_take(&list.lock);
    const struct entry *entry = find(address);
    if (entry)
        *found = entry->info;
    lock_drop(&list.lock);
    return entry != NULL;
}

void link_map_after_fork(void)
{
    lock_after_fork(&list.lock);
    list.is_whole = false;
}
