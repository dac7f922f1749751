#include "symbols/elf_file.h"

#include "base/clock.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <lzma.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void note_build_id(struct elf_file *file)
{
    const void *id = NULL;
    const ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
    for (ssize_t i = 0; i < size && i < BUILD_ID_SIZE / 2; i++)
        snprintf(file->build_id + 2 * i, sizeof "ff", "%02x", ((const uint8_t *)id)[i]);
}

bool elf_file_open(struct elf_file *file, const char *path)
{
    /* The path may come from a recording, and merely opening a device can have effects. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    *file = (struct elf_file){.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY),
                              .changed = status.st_ctim.tv_sec * SECOND + status.st_ctim.tv_nsec,
                              .unlinked = status.st_nlink == 0};
    if (file->fd < 0)
        return false;
    elf_version(EV_CURRENT);
    file->elf = elf_begin(file->fd, ELF_C_READ, NULL);
    if (elf_kind(file->elf) != ELF_K_ELF) {
        elf_file_close(file);
        return false;
    }
    note_build_id(file);
    return true;
}

void elf_file_close(struct elf_file *file)
{
    elf_end(file->elf);
    close(file->fd);
}

Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    GElf_Shdr unwanted = {0};
    size_t names = 0;
    header = header ? header : &unwanted;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *its_name = gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (its_name && header->sh_type != SHT_NOBITS && strcmp(its_name, name) == 0)
            return section;
    }
    return NULL;
}

uint32_t elf_file_checksum(const struct elf_file *file)
{
    uint32_t sum = 0;
    uint8_t bytes[16384];
    ssize_t got = 0;
    for (off_t at = 0; (got = pread(file->fd, bytes, sizeof bytes, at)) > 0; at += got)
        sum = lzma_crc32(bytes, (size_t)got, sum);
    return sum;
}
