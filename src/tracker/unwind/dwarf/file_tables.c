#include "tracker/unwind/dwarf/file_tables.h"

#include "tracker/memory/pages.h"
#include "tracker/modules/module_file.h"
#include "tracker/os/os.h"

enum { EH_FRAME, DEBUG_FRAME, LARGEST_SECTION = 256 << 20 };

static bool read_section_header(int fd, const ElfW(Ehdr) * file, size_t index, ElfW(Shdr) * section)
{
    return program_file_read(fd, section, sizeof *section, file->e_shoff + index * sizeof *section);
}

static bool find_section(int fd, const ElfW(Ehdr) * file, const char *wanted, ElfW(Shdr) * section)
{
    ElfW(Shdr) names;
    char name[sizeof ".debug_frame"];
    const size_t size = strlen(wanted) + 1;
    if (!read_section_header(fd, file, file->e_shstrndx, &names))
        return false;
    for (size_t i = 0; i < file->e_shnum && read_section_header(fd, file, i, section); i++)
        if (program_file_read(fd, name, size, names.sh_offset + section->sh_name) && memcmp(name, wanted, size) == 0)
            return section->sh_type != SHT_NOBITS && !(section->sh_flags & SHF_COMPRESSED) && section->sh_size > 0 &&
                   section->sh_size <= LARGEST_SECTION;
    return false;
}

static void add_rows(struct cfi_table *table)
{
    const size_t capacity = cfi_table_count_functions(table);
    struct cfi_row *rows = capacity > 0 ? pages_new(capacity * sizeof *rows, WIRE_PART_TABLES) : NULL;
    if (rows)
        cfi_table_index(table, rows, capacity);
}

struct cfi_table cfi_loaded_table(const struct module *module)
{
    const struct bytes image = {.at = (const void *)module->start, .end = (const void *)module->end};
    return cfi_table_of_header(image, module_unwind_table(module));
}

static void load_eh_frame(struct cfi_table *table, int fd, const struct module *module)
{
    ElfW(Shdr) section;
    if (cfi_loaded_table(module).row_count > 0 || !find_section(fd, (const void *)module->start, ".eh_frame", &section))
        return;
    const uint8_t *start = (const void *)(module->info.dlpi_addr + section.sh_addr);
    if (section.sh_size > module_segment(module, (uintptr_t)start).end - (uintptr_t)start)
        return;
    *table = cfi_table_of_section((struct bytes){.at = start, .end = start + section.sh_size}, false,
                                  module->info.dlpi_addr);
    add_rows(table);
}

static void load_debug_frame(struct cfi_table *table, int fd, const struct module *module)
{
    ElfW(Shdr) section;
    if (!find_section(fd, (const void *)module->start, ".debug_frame", &section))
        return;
    uint8_t *copy = pages_new(section.sh_size, WIRE_PART_TABLES);
    if (!copy)
        return;
    *table =
        cfi_table_of_section((struct bytes){.at = copy, .end = copy + section.sh_size}, true, module->info.dlpi_addr);
    if (program_file_read(fd, copy, section.sh_size, section.sh_offset))
        add_rows(table);
}

void file_tables_load(struct file_tables *tables, const struct module *module, const char *path)
{
    const int fd = tables->sought ? -1 : module_file_open(module, path);
    tables->sought = true;
    if (fd < 0)
        return;
    load_eh_frame(&tables->items[EH_FRAME], fd, module);
    load_debug_frame(&tables->items[DEBUG_FRAME], fd, module);
    program_file_close(fd);
}

void file_tables_free(struct file_tables *tables)
{
    const struct file_tables old = *tables;
    *tables = (struct file_tables){0};
    for (const struct cfi_table *table = old.items; table < old.items + FILE_TABLE_COUNT; table++) {
        if (table->rows)
            pages_free((void *)table->rows, table->row_capacity * sizeof *table->rows);
        if (table->is_debug_frame)
            pages_free((void *)table->limits.at, (size_t)(table->limits.end - table->limits.at));
    }
}
