/* The two forms of compressed debug data that libelf 0.188 leaves alone. One thread at a time. */
#ifndef SYMBOLS_UNPACK_H
#define SYMBOLS_UNPACK_H

#include "symbols/elf_file.h"

/* Owns what has been unpacked, and must outlast the Elf that uses it. Zero means empty. */
struct unpacked {
    void **blocks;
    size_t count, capacity;
};

/* Turns every section that zstd has compressed into a plain one. The file itself stays as it is. */
void unpack_zstd_sections(struct unpacked *unpacked, Elf *elf);

/* The small ELF file in .gnu_debugdata (MiniDebugInfo), for the caller to end; or NULL. */
Elf *unpack_embedded_file(struct unpacked *unpacked, Elf *elf);

void unpacked_free(struct unpacked *unpacked);

#endif
