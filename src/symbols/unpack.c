#include "symbols/unpack.h"

#include "base/xalloc.h"

#include <lzma.h>
#include <stdlib.h>
#include <zstd.h>

enum { COMPRESSED_BY_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, since glibc 2.37 */
enum { LARGEST_EMBEDDED_FILE = 1 << 30 };

static void *keep(struct unpacked *unpacked, void *block)
{
    XRESERVE(unpacked->blocks, unpacked->capacity, unpacked->count + 1);
    return unpacked->blocks[unpacked->count++] = block;
}

static void unpack_section(struct unpacked *unpacked, Elf *elf, Elf_Scn *section)
{
    GElf_Shdr header;
    GElf_Chdr packing;
    if (!gelf_getshdr(section, &header) || !gelf_getchdr(section, &packing) || packing.ch_type != COMPRESSED_BY_ZSTD)
        return;
    Elf_Data *data = elf_getdata(section, NULL);
    const size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT), size = packing.ch_size;
    /* Not xalloc: the size is the file's claim, and a section that does not fit costs only its source lines. */
    void *plain = keep(unpacked, malloc(size));
    if (!plain || ZSTD_decompress(plain, size, (const char *)data->d_buf + skipped, data->d_size - skipped) != size)
        return;
    data->d_buf = plain;
    data->d_size = header.sh_size = size;
    data->d_type = ELF_T_BYTE;
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
}

void unpack_zstd_sections(struct unpacked *unpacked, Elf *elf)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        unpack_section(unpacked, elf, section);
}

/* NULL unless it is whole. Not xalloc: the file decides the size, and a failure costs only these symbols. */
static uint8_t *decode_xz(const Elf_Data *packed, size_t *size)
{
    lzma_stream stream = {.next_in = packed->d_buf, .avail_in = packed->d_size};
    uint8_t *plain = NULL;
    lzma_ret status = lzma_stream_decoder(&stream, LARGEST_EMBEDDED_FILE, 0);
    for (*size = 0; status == LZMA_OK && *size < LARGEST_EMBEDDED_FILE; *size = stream.total_out) {
        const size_t capacity = 2 * *size + packed->d_size + 1;
        uint8_t *grown = realloc(plain, capacity);
        if (!grown)
            break;
        plain = grown;
        stream.next_out = plain + *size;
        stream.avail_out = capacity - *size;
        status = lzma_code(&stream, LZMA_FINISH);
    }
    lzma_end(&stream);
    if (status == LZMA_STREAM_END)
        return plain;
    free(plain);
    return NULL;
}

Elf *unpack_embedded_file(struct unpacked *unpacked, Elf *elf)
{
    const Elf_Data *packed = elf_getdata(elf_find_section(elf, ".gnu_debugdata", NULL), NULL);
    size_t size = 0;
    uint8_t *image = packed ? decode_xz(packed, &size) : NULL;
    return image ? elf_memory(keep(unpacked, image), size) : NULL;
}

void unpacked_free(struct unpacked *unpacked)
{
    for (size_t i = 0; i < unpacked->count; i++)
        free(unpacked->blocks[i]);
    free(unpacked->blocks);
}
