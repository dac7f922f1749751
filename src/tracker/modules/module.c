#include "tracker/modules/module.h"

#include "tracker/modules/link_map.h"
#include "tracker/os/os.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

static struct module describe(const struct dl_phdr_info *info)
{
    const char *slash = strrchr(info->dlpi_name, '/');
    struct module module = {
        .info = {.dlpi_addr = info->dlpi_addr,
                 .dlpi_name = info->dlpi_name,
                 .dlpi_phdr = info->dlpi_phdr,
                 .dlpi_phnum = info->dlpi_phnum},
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
    return module;
}

#ifdef DLFO_STRUCT_HAS_EH_DBASE /* glibc 2.35 and later */

/* A library's first page begins with its ELF header. The executable may be found in pieces, but the kernel knows it. */
static struct module find(const void *address)
{
    struct dl_find_object found;
    struct dl_phdr_info info = {.dlpi_name = ""};
    if (_dl_find_object((void *)address, &found) != 0)
        return describe(&info);
    const ElfW(Ehdr) *header = found.dlfo_map_start;
    info.dlpi_addr = found.dlfo_link_map->l_addr;
    info.dlpi_name = found.dlfo_link_map->l_name;
    if (!*info.dlpi_name) {
        info.dlpi_phdr = (void *)getauxval(AT_PHDR);
        info.dlpi_phnum = (ElfW(Half))getauxval(AT_PHNUM);
    } else if (os_is_readable(header) && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
               header->e_phoff + header->e_phnum * sizeof *info.dlpi_phdr <= os_page_size()) {
        info.dlpi_phdr = (const void *)((const char *)header + header->e_phoff);
        info.dlpi_phnum = header->e_phnum;
    }
    return describe(&info);
}

bool module_may_start_at(uintptr_t address)
{
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 && (uintptr_t)found.dlfo_map_start == address;
}

#else

static struct module find(const void *address)
{
    struct dl_phdr_info info = {.dlpi_name = ""};
    link_map_find((uintptr_t)address, &info);
    return describe(&info);
}

bool module_may_start_at(uintptr_t address)
{
    struct dl_phdr_info unused;
    return link_map_find(address, &unused);
}

#endif

struct module module_around(const void *address)
{
    const struct module module = find(address);
    return module_contains(&module, (uintptr_t)address) ? module : (struct module){.file = "unknown"};
}

struct module_segment module_segment(const struct module *module, uintptr_t address)
{
    for (size_t i = 0; i < module->info.dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &module->info.dlpi_phdr[i];
        const uintptr_t start = module->info.dlpi_addr + header->p_vaddr;
        if (header->p_type == PT_LOAD && address - start < header->p_memsz)
            return (struct module_segment){start, start + header->p_memsz};
    }
    return (struct module_segment){address, address};
}

const void *module_unwind_table(const struct module *module)
{
    for (size_t i = 0; i < module->info.dlpi_phnum; i++)
        if (module->info.dlpi_phdr[i].p_type == PT_GNU_EH_FRAME)
            return (void *)(module->info.dlpi_addr + module->info.dlpi_phdr[i].p_vaddr);
    return NULL;
}

uint8_t module_build_id(const struct module *module, uint8_t *id, uint8_t size)
{
    for (size_t i = 0; i < module->info.dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &module->info.dlpi_phdr[i];
        const uintptr_t rounding = header->p_align == 8 ? 7 : 3;
        uintptr_t at = module->info.dlpi_addr + header->p_vaddr;
        const uintptr_t end = at + header->p_memsz;
        while (header->p_type == PT_NOTE && module_contains(module, at) && at + sizeof(ElfW(Nhdr)) <= end) {
            const ElfW(Nhdr) *note = (void *)at;
            const uintptr_t body = (at + sizeof *note + note->n_namesz + rounding) & ~rounding;
            at = (body + note->n_descsz + rounding) & ~rounding;
            if (at <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
                memcmp(note + 1, "GNU", 4) == 0) {
                size = note->n_descsz < size ? (uint8_t)note->n_descsz : size;
                memcpy(id, (void *)body, size);
                return size;
            }
        }
    }
    return 0;
}

bool module_is_libc(const struct module *module)
{
    const char *file = module->file;
    return strncmp(file, "libc.", 5) == 0 || strncmp(file, "libc-", 5) == 0 || strstr(file, "ld-musl");
}

bool module_is_libllm(const struct module *module)
{
    return strncmp(module->file, "libllm.so", strlen("libllm.so")) == 0;
}

bool module_is_loader(const struct module *module)
{
    return strncmp(module->file, "ld-linux", strlen("ld-linux")) == 0 || strcmp(module->file, "linker64") == 0;
}
