#include "tracker/modules/saved_symbols.h"

#include "base/clock.h"
#include "base/mem.h"
#include "tracker/memory/pages.h"
#include "tracker/modules/module_file.h"
#include "tracker/segment/segment.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The table is searched from end to end for each new site, while the program waits. */
enum { MOST_SYMBOLS = 100000, LONGEST_SYMBOL = 4096, ROOM = 1 << 21 };

static struct {
    char *text;
    uint32_t size;
    int64_t checked_tick;
    uint32_t checks; /* of the executable, in that tick of the coarse clock */
} saved;

/* The system's files and those inside an APK are left alone: they change only by an upgrade, and most sites lie in
 * them. */
static bool may_go(const char *path)
{
    static const char *const system[] = {"/usr/", "/lib", "/bin/", "/sbin/", "/system/", "/apex/", "/vendor/"};
    for (size_t i = 0; i < COUNT_OF(system); i++)
        if (strncmp(path, system[i], strlen(system[i])) == 0)
            return false;
    return *path == '/' && !strstr(path, "!/");
}

/* A plug-in that is unpacked, loaded and deleted has often allocated in between. The executable has just been
 * started from its path. */
static enum file_state check_first(const struct module *module, const char *path)
{
    if (!may_go(path))
        return FILE_OF_SYSTEM;
    if ((uintptr_t)module->info.dlpi_phdr == getauxval(AT_PHDR))
        return FILE_OF_PROGRAM;
    const int fd = module_file_open(module, path);
    if (fd < 0)
        return FILE_GONE;
    program_file_close(fd);
    return FILE_IN_PLACE;
}

/* A program that starts, or a forked child, meets hundreds of new sites in a few milliseconds. */
static bool may_check_program(void)
{
    enum { CHECKS_PER_TICK = 16 };
    const int64_t tick = clock_read(CLOCK_MONOTONIC_COARSE);
    saved.checks = tick == saved.checked_tick ? saved.checks + 1 : 0;
    saved.checked_tick = tick;
    return saved.checks < CHECKS_PER_TICK;
}

void saved_symbols_check_file(const struct module *module, const char *path, enum file_state *state)
{
    if (*state == FILE_UNCHECKED)
        *state = check_first(module, path);
    else if ((*state == FILE_IN_PLACE || (*state == FILE_OF_PROGRAM && may_check_program())) &&
             os_call(SYS_faccessat, AT_FDCWD, (long)path, F_OK) < 0)
        *state = FILE_GONE;
}

static bool read_item(struct file_view *view, uint64_t table, size_t index, void *item, size_t size)
{
    return module_view_reach(view, table + index * size, size) &&
           memcpy(item, view->bytes + table + index * size, size);
}

/* .symtab, or in a stripped file .dynsym. */
static bool find_tables(struct file_view *view, ElfW(Shdr) * symbols, ElfW(Shdr) * strings)
{
    ElfW(Ehdr) file;
    ElfW(Shdr) section;
    if (!read_item(view, 0, 0, &file, sizeof file))
        return false;
    *symbols = (ElfW(Shdr)){0};
    for (size_t i = 0; i < file.e_shnum && read_item(view, file.e_shoff, i, &section, sizeof section); i++)
        if ((section.sh_type == SHT_SYMTAB || (section.sh_type == SHT_DYNSYM && symbols->sh_size == 0)) &&
            section.sh_size <= MOST_SYMBOLS * sizeof(ElfW(Sym)))
            *symbols = section;
    return read_item(view, file.e_shoff, symbols->sh_link, strings, sizeof *strings) &&
           module_view_reach(view, strings->sh_offset, strings->sh_size) &&
           module_view_reach(view, symbols->sh_offset, symbols->sh_size);
}

static uint32_t keep(const char *symbol, size_t room)
{
    const uint32_t start = saved.size,
                   size = (uint32_t)strnlen(symbol, room < LONGEST_SYMBOL ? room : LONGEST_SYMBOL) + 1;
    if (!saved.text)
        saved.text = pages_new(ROOM, WIRE_PART_TABLES);
    if (!saved.text || size > ROOM - start)
        return 0;
    memcpy(saved.text + start, symbol, size - 1);
    saved.text[start + size - 1] = '\0';
    if (!segment_append(WIRE_SYMBOLS, start, saved.text + start, size))
        return 0;
    saved.size += size;
    return start + 1;
}

static uint32_t copy_symbol(struct file_view *view, uintptr_t address)
{
    ElfW(Shdr) symbols, strings;
    ElfW(Sym) symbol;
    if (!find_tables(view, &symbols, &strings))
        return 0;
    for (size_t at = 0; at + sizeof symbol <= symbols.sh_size; at += sizeof symbol) {
        memcpy(&symbol, view->bytes + symbols.sh_offset + at, sizeof symbol);
        if (address - symbol.st_value < symbol.st_size && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
            symbol.st_shndx != SHN_UNDEF && symbol.st_name < strings.sh_size)
            return keep((const char *)view->bytes + strings.sh_offset + symbol.st_name,
                        strings.sh_size - symbol.st_name);
    }
    return 0;
}

uint32_t saved_symbols_symbol(const struct module *module, uintptr_t return_address)
{
    struct file_view view = module_view_open(module);
    const uint32_t symbol = copy_symbol(&view, return_address - 1 - module->info.dlpi_addr);
    module_view_close(&view);
    return symbol;
}

bool saved_symbols_publish(void)
{
    return segment_append(WIRE_SYMBOLS, 0, saved.text, saved.size);
}
