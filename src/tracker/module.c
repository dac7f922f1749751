#include "tracker/module.h"

#include "tracker/os.h"

#include <string.h>

struct search {
    uintptr_t address;
    struct module found;
};

static int match(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    const char *slash = strrchr(info->dlpi_name, '/');
    struct module module = {
        .info = {.dlpi_addr = info->dlpi_addr, .dlpi_phdr = info->dlpi_phdr, .dlpi_phnum = info->dlpi_phnum},
        .start = UINTPTR_MAX,
        .file = slash ? slash + 1 : info->dlpi_name,
    };
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const uintptr_t start = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr, end = start + info->dlpi_phdr[i].p_memsz;
        if (info->dlpi_phdr[i].p_type == PT_LOAD) {
            module.start = start < module.start ? start & ~(os_page_size() - 1) : module.start;
            module.end = end > module.end ? end : module.end;
        }
    }
    if (!module_contains(&module, search->address))
        return 0;
    search->found = module;
    return 1;
}

struct module module_around(const void *address)
{
    struct search search = {.address = (uintptr_t)address, .found.file = "unknown"};
    dl_iterate_phdr(match, &search);
    return search.found;
}
