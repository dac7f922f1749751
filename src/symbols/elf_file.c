#include "symbols/elf_file.h"

#include "base/clock.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <lzma.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void elf_build_id(Elf *elf, char build_id[BUILD_ID_SIZE])
{
    const void *id = NULL;
    const ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    *build_id = '\0';
    for (ssize_t i = 0; i < size && i < BUILD_ID_SIZE / 2; i++)
        snprintf(build_id + 2 * i, sizeof "ff", "%02x", ((const uint8_t *)id)[i]);
}

static bool open_whole(struct elf_file *file, const char *path)
{
    /* The path may come from a recording, and merely opening a device can have effects. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    *file = (struct elf_file){.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY),
                              .range.size = (uint64_t)status.st_size,
                              .device = status.st_dev,
                              .inode = status.st_ino,
                              .changed = status.st_ctim.tv_sec * SECOND + status.st_ctim.tv_nsec,
                              .unlinked = status.st_nlink == 0};
    return file->fd >= 0;
}

static bool open_archive(struct elf_file *file, const char *path, const char *separator)
{
    char archive[PATH_MAX];
    return snprintf(archive, sizeof archive, "%.*s", (int)(separator - path), path) < PATH_MAX &&
           open_whole(file, archive);
}

bool elf_file_open(struct elf_file *file, const char *path)
{
    const char *separator = strstr(path, ZIP_SEPARATOR);
    elf_version(EV_CURRENT);
    if (open_whole(file, path))
        file->elf = elf_begin(file->fd, ELF_C_READ, NULL);
    else if (!separator || !open_archive(file, path, separator))
        return false;
    else if (zip_find(file->fd, separator + strlen(ZIP_SEPARATOR), &file->range))
        file->elf = elf_file_map(file, &file->mapping);
    if (elf_kind(file->elf) != ELF_K_ELF) {
        elf_file_close(file);
        return false;
    }
    elf_build_id(file->elf, file->build_id);
    return true;
}

void elf_file_close(struct elf_file *file)
{
    elf_end(file->elf);
    elf_file_unmap(&file->mapping);
    close(file->fd);
}

/* Writable, since libelf changes the header of a section that it decompresses. */
Elf *elf_file_map(const struct elf_file *file, struct elf_mapping *mapping)
{
    const size_t skipped = file->range.offset % (size_t)getpagesize(), size = skipped + file->range.size;
    char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file->fd,
                       (off_t)(file->range.offset - skipped));
    if (start == MAP_FAILED)
        return NULL;
    *mapping = (struct elf_mapping){start, size};
    return elf_memory(start + skipped, file->range.size);
}

void elf_file_unmap(const struct elf_mapping *mapping)
{
    if (mapping->start)
        munmap(mapping->start, mapping->size);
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
    for (struct file_range rest = file->range; rest.size > 0;) {
        const ssize_t got =
            pread(file->fd, bytes, rest.size < sizeof bytes ? rest.size : sizeof bytes, (off_t)rest.offset);
        if (got <= 0)
            break;
        sum = lzma_crc32(bytes, (size_t)got, sum);
        rest = (struct file_range){rest.offset + (size_t)got, rest.size - (size_t)got};
    }
    return sum;
}
