/* An ELF file, opened with libelf. It is read and not mapped, so a file that shrinks meanwhile does no harm; but
 * libelf can take a part of an APK only from memory. One thread at a time. */
#ifndef SYMBOLS_ELF_FILE_H
#define SYMBOLS_ELF_FILE_H

#include "symbols/zip.h"

#include <gelf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In hexadecimal, with the terminator. Longer ids are cut as the tracker cuts them. */
enum { BUILD_ID_SIZE = 2 * 31 + 1 };

/* Zero means nothing is mapped. */
struct elf_mapping {
    void *start;
    size_t size;
};

struct elf_file {
    int fd;
    struct file_range range; /* of the ELF file in `fd` */
    Elf *elf;
    struct elf_mapping mapping;
    uint64_t device, inode;
    int64_t changed; /* in nanoseconds since the epoch; the ctime, which unlike the mtime no copy can preserve */
    bool unlinked;
    char build_id[BUILD_ID_SIZE]; /* or "" */
};

/* Fails for anything but a plain ELF file, or one that is stored in an archive: see ZIP_SEPARATOR. */
bool elf_file_open(struct elf_file *file, const char *path);
void elf_file_close(struct elf_file *file);

/* Another handle, on a mapping that outlasts the file's closing. End the handle, which may be NULL, and then unmap. */
Elf *elf_file_map(const struct elf_file *file, struct elf_mapping *mapping);
void elf_file_unmap(const struct elf_mapping *mapping);

void elf_build_id(Elf *elf, char build_id[BUILD_ID_SIZE]);

/* NULL unless the file has the section and its contents. `header` may be NULL. */
Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header);

/* The CRC-32 of the whole file, by which .gnu_debuglink knows it. */
uint32_t elf_file_checksum(const struct elf_file *file);

#endif
