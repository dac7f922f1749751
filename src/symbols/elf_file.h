/* An ELF file, opened with libelf. It is read and not mapped, so a file that shrinks meanwhile does no harm. One thread
 * at a time. */
#ifndef SYMBOLS_ELF_FILE_H
#define SYMBOLS_ELF_FILE_H

#include <gelf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In hexadecimal, with the terminator. Longer ids are cut as the tracker cuts them. */
enum { BUILD_ID_SIZE = 2 * 31 + 1 };

struct elf_file {
    int fd;
    Elf *elf;
    int64_t changed; /* in nanoseconds since the epoch; unlike the time of modification, no copy can keep it */
    bool unlinked;
    char build_id[BUILD_ID_SIZE]; /* or "" */
};

/* Fails for anything but a plain ELF file. */
bool elf_file_open(struct elf_file *file, const char *path);
void elf_file_close(struct elf_file *file);

/* NULL unless the file has the section and its contents. `header` may be NULL. */
Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header);

/* The CRC-32 of the whole file, by which .gnu_debuglink knows it. */
uint32_t elf_file_checksum(const struct elf_file *file);

#endif
