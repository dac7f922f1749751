/* A small reader of little-endian ELF files, of 32 or 64 bits. It trusts no byte, and copies what it reads, so a file
 * that shrinks meanwhile does no harm. One thread at a time. */
#ifndef SYMBOLS_ELF_FILE_H
#define SYMBOLS_ELF_FILE_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In hexadecimal, with the terminator. Longer ids are cut as the tracker cuts them. */
enum { BUILD_ID_SIZE = 2 * 31 + 1 };

struct elf_file {
    int fd;
    uint64_t size;
    int64_t changed; /* in nanoseconds since the epoch; unlike the time of modification, no copy can keep it */
    bool wide;
    uint16_t machine;
    Elf64_Shdr *sections; /* widened where the file has 32 bits */
    size_t section_count;
    char *section_names;
    size_t section_names_size;
    char build_id[BUILD_ID_SIZE]; /* or "" */
};

/* Fails for anything but a plain ELF file with sections. */
bool elf_file_open(struct elf_file *file, const char *path);
void elf_file_close(struct elf_file *file);

/* NULL unless the file has the section and its contents. */
const Elf64_Shdr *elf_file_section(const struct elf_file *file, const char *name);

/* A copy of the contents and one more zero, for the caller to free; or NULL. `section` may be NULL. */
void *elf_file_read(const struct elf_file *file, const Elf64_Shdr *section);

size_t elf_file_symbol_count(const struct elf_file *file, const Elf64_Shdr *section);
Elf64_Sym elf_file_symbol(const struct elf_file *file, const void *contents, size_t index);

/* The CRC-32 of the whole file, by which .gnu_debuglink knows it. */
uint32_t elf_file_checksum(const struct elf_file *file);

#endif
