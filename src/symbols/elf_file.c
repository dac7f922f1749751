#include "symbols/elf_file.h"

#include "base/clock.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void *read_range(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    char *bytes = offset <= file->size && size <= file->size - offset && size < SIZE_MAX ? malloc(size + 1) : NULL;
    if (!bytes)
        return NULL;
    for (size_t done = 0; done < size;) {
        const ssize_t got = pread(file->fd, bytes + done, size - done, (off_t)(offset + done));
        if (got <= 0) {
            free(bytes);
            return NULL;
        }
        done += (size_t)got;
    }
    bytes[size] = '\0';
    return bytes;
}

void *elf_file_read(const struct elf_file *file, const Elf64_Shdr *section)
{
    return section && section->sh_type != SHT_NOBITS ? read_range(file, section->sh_offset, section->sh_size) : NULL;
}

static bool read_header(struct elf_file *file, Elf64_Ehdr *header)
{
    if (pread(file->fd, header, sizeof *header, 0) != sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ident[EI_DATA] != ELFDATA2LSB)
        return false;
    file->wide = header->e_ident[EI_CLASS] == ELFCLASS64;
    file->machine = header->e_machine;
    if (file->wide)
        return header->e_shentsize == sizeof(Elf64_Shdr);
    Elf32_Ehdr narrow;
    memcpy(&narrow, header, sizeof narrow);
    *header = (Elf64_Ehdr){.e_shoff = narrow.e_shoff,
                           .e_shentsize = narrow.e_shentsize,
                           .e_shnum = narrow.e_shnum,
                           .e_shstrndx = narrow.e_shstrndx};
    return header->e_shentsize == sizeof(Elf32_Shdr);
}

static Elf64_Shdr section_at(const struct elf_file *file, const void *table, size_t index)
{
    if (file->wide)
        return ((const Elf64_Shdr *)table)[index];
    const Elf32_Shdr *narrow = (const Elf32_Shdr *)table + index;
    return (Elf64_Shdr){.sh_name = narrow->sh_name,
                        .sh_type = narrow->sh_type,
                        .sh_addr = narrow->sh_addr,
                        .sh_offset = narrow->sh_offset,
                        .sh_size = narrow->sh_size,
                        .sh_link = narrow->sh_link,
                        .sh_addralign = narrow->sh_addralign};
}

static bool read_sections(struct elf_file *file)
{
    Elf64_Ehdr header;
    if (!read_header(file, &header) || header.e_shstrndx >= header.e_shnum)
        return false;
    void *table = read_range(file, header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize);
    file->sections = table ? calloc(header.e_shnum, sizeof *file->sections) : NULL;
    if (file->sections) {
        file->section_count = header.e_shnum;
        for (size_t i = 0; i < file->section_count; i++)
            file->sections[i] = section_at(file, table, i);
        file->section_names = elf_file_read(file, &file->sections[header.e_shstrndx]);
        file->section_names_size = file->sections[header.e_shstrndx].sh_size;
    }
    free(table);
    return file->sections && file->section_names;
}

static void find_build_id(struct elf_file *file, const Elf64_Shdr *section)
{
    uint8_t *notes = elf_file_read(file, section);
    const uint64_t padding = section->sh_addralign == 8 ? 7 : 3;
    Elf64_Nhdr note;
    for (uint64_t at = 0; notes && at + sizeof note <= section->sh_size;) {
        memcpy(&note, notes + at, sizeof note);
        const uint64_t name = at + sizeof note, id = (name + note.n_namesz + padding) & ~padding;
        if (id + note.n_descsz > section->sh_size)
            break;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && memcmp(notes + name, "GNU", 4) == 0)
            for (size_t i = 0; i < note.n_descsz && i < BUILD_ID_SIZE / 2; i++)
                snprintf(file->build_id + 2 * i, 3, "%02x", notes[id + i]);
        at = (id + note.n_descsz + padding) & ~padding;
    }
    free(notes);
}

bool elf_file_open(struct elf_file *file, const char *path)
{
    /* The path may come from a recording, and merely opening a device can have effects. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    *file = (struct elf_file){.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY),
                              .size = (uint64_t)status.st_size,
                              .changed = status.st_ctim.tv_sec * SECOND + status.st_ctim.tv_nsec};
    if (file->fd < 0)
        return false;
    if (!read_sections(file)) {
        elf_file_close(file);
        return false;
    }
    for (size_t i = 0; i < file->section_count && !*file->build_id; i++)
        if (file->sections[i].sh_type == SHT_NOTE)
            find_build_id(file, &file->sections[i]);
    return true;
}

void elf_file_close(struct elf_file *file)
{
    close(file->fd);
    free(file->sections);
    free(file->section_names);
}

const Elf64_Shdr *elf_file_section(const struct elf_file *file, const char *name)
{
    for (size_t i = 0; i < file->section_count; i++) {
        const Elf64_Shdr *section = &file->sections[i];
        if (section->sh_type != SHT_NOBITS && section->sh_name < file->section_names_size &&
            strcmp(file->section_names + section->sh_name, name) == 0)
            return section;
    }
    return NULL;
}

size_t elf_file_symbol_count(const struct elf_file *file, const Elf64_Shdr *section)
{
    return section->sh_size / (file->wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
}

Elf64_Sym elf_file_symbol(const struct elf_file *file, const void *contents, size_t index)
{
    if (file->wide)
        return ((const Elf64_Sym *)contents)[index];
    const Elf32_Sym *narrow = (const Elf32_Sym *)contents + index;
    return (Elf64_Sym){.st_name = narrow->st_name,
                       .st_info = narrow->st_info,
                       .st_shndx = narrow->st_shndx,
                       .st_value = narrow->st_value,
                       .st_size = narrow->st_size};
}

uint32_t elf_file_checksum(const struct elf_file *file)
{
    uint32_t table[256];
    for (uint32_t byte = 0; byte < 256; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
    }
    uint32_t sum = UINT32_MAX;
    uint8_t bytes[16384];
    ssize_t got = 0;
    for (off_t at = 0; (got = pread(file->fd, bytes, sizeof bytes, at)) > 0; at += got)
        for (ssize_t i = 0; i < got; i++)
            sum = sum >> 8 ^ table[(sum ^ bytes[i]) & 0xff];
    return ~sum;
}
