#include "symbols/function_ranges.h"

#include "base/mem.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

#define SIGNAL_FRAME "<signal handler called>"

/* Of several names for one function, the plainest comes last, where a search finds it: strdup after __strdup, and raise
 * after its weak alias gsignal. */
static int compare_extents(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    if (a->start != b->start || !a->symbol || !b->symbol)
        return (a->start > b->start) - (a->start < b->start);
    const size_t a_marks = strspn(a->symbol, "_"), b_marks = strspn(b->symbol, "_");
    if (a_marks != b_marks)
        return a_marks > b_marks ? -1 : 1;
    if ((a->binding == STB_GLOBAL) != (b->binding == STB_GLOBAL))
        return a->binding == STB_GLOBAL ? 1 : -1;
    return strcmp(b->symbol, a->symbol);
}

static void add(struct extents *extents, struct extent extent)
{
    if (MEM_RESERVE(extents->items, extents->capacity, extents->count + 1))
        extents->items[extents->count++] = extent;
}

static bool replace(struct extents *extents, struct extents *fresh)
{
    if (fresh->count == 0) {
        extents_free(fresh);
        return false;
    }
    qsort(fresh->items, fresh->count, sizeof *fresh->items, compare_extents);
    extents_free(extents);
    *extents = *fresh;
    return true;
}

static char *copy_strings(const Elf_Data *strings)
{
    char *copy = strings && strings->d_buf ? mem_new(strings->d_size + 1) : NULL;
    return copy ? memcpy(copy, strings->d_buf, strings->d_size) : NULL;
}

/* A symbol's size in a table, or 0 if it does not belong there. */
typedef uint64_t measure_symbol(Elf *elf, const GElf_Sym *symbol, const char *name);

static bool read_table(struct extents *extents, Elf *elf, const char *name, measure_symbol *measure)
{
    GElf_Shdr header;
    GElf_Ehdr file;
    Elf_Data *symbols = elf_getdata(elf_find_section(elf, name, &header), NULL);
    if (!symbols || !gelf_getehdr(elf, &file))
        return false;
    const Elf_Data *strings = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
    struct extents fresh = {.strings = copy_strings(strings)};
    const uint64_t thumb_bit = file.e_machine == EM_ARM;
    GElf_Sym symbol;
    for (int i = 0; fresh.strings && gelf_getsym(symbols, i, &symbol); i++) {
        if (symbol.st_shndx == SHN_UNDEF || symbol.st_name >= strings->d_size || !fresh.strings[symbol.st_name])
            continue;
        const struct extent extent = {.start = symbol.st_value & ~thumb_bit,
                                      .size = measure(elf, &symbol, fresh.strings + symbol.st_name),
                                      .symbol = fresh.strings + symbol.st_name,
                                      .binding = GELF_ST_BIND(symbol.st_info)};
        if (extent.size > 0)
            add(&fresh, extent);
    }
    return replace(extents, &fresh);
}

static uint64_t measure_function(Elf *elf, const GElf_Sym *symbol, const char *name)
{
    (void)elf, (void)name;
    const int type = GELF_ST_TYPE(symbol->st_info);
    return type == STT_FUNC || type == STT_GNU_IFUNC ? symbol->st_size : 0;
}

bool extents_read_symbols(struct extents *extents, Elf *elf, const char *name)
{
    return read_table(extents, elf, name, measure_function);
}

/* ARM's $x is a mark for tools, and nasm's copy.loop a jump's target. The compiler's frame_dummy comes just before the
 * program's own functions, which may have lost their symbols. */
static uint64_t measure_label(Elf *elf, const GElf_Sym *symbol, const char *name)
{
    GElf_Shdr section;
    const int type = GELF_ST_TYPE(symbol->st_info);
    const bool is_entry = type == STT_FUNC || (type == STT_NOTYPE && !strpbrk(name, "$."));
    if (!is_entry || symbol->st_size > 0 || strcmp(name, "frame_dummy") == 0 ||
        !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) || !(section.sh_flags & SHF_EXECINSTR))
        return 0;
    const uint64_t offset = symbol->st_value - section.sh_addr;
    return offset < section.sh_size ? section.sh_size - offset : 0;
}

bool extents_read_labels(struct extents *extents, Elf *elf)
{
    return read_table(extents, elf, ".symtab", measure_label);
}

/* The one encoding that compilers use for all but huge programs. It ends the data of its CIE. */
static bool has_usual_encoding(const Dwarf_CIE *common)
{
    return strchr(common->augmentation, 'R') && common->augmentation_data_size > 0 &&
           common->augmentation_data[common->augmentation_data_size - 1] == (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

bool extents_read_unwind(struct extents *extents, Elf *elf)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(elf_find_section(elf, ".eh_frame", &header), NULL);
    const unsigned char *ident = (const unsigned char *)elf_getident(elf, NULL);
    struct extents fresh = {0};
    Dwarf_CFI_Entry entry, common;
    for (Dwarf_Off at = 0, unused = 0; data && dwarf_next_cfi(ident, data, true, at, &at, &entry) == 0;) {
        int32_t fields[2]; /* the start, from this very field, and the size */
        if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < (ptrdiff_t)sizeof fields ||
            entry.fde.CIE_pointer >= data->d_size ||
            dwarf_next_cfi(ident, data, true, entry.fde.CIE_pointer, &unused, &common) != 0 ||
            !dwarf_cfi_cie_p(&common) || !has_usual_encoding(&common.cie))
            continue;
        memcpy(fields, entry.fde.start, sizeof fields);
        const uint64_t field = header.sh_addr + (uint64_t)(entry.fde.start - (const uint8_t *)data->d_buf);
        add(&fresh, (struct extent){.start = field + (uint64_t)fields[0],
                                    .size = (uint32_t)fields[1],
                                    .symbol = strchr(common.cie.augmentation, 'S') ? SIGNAL_FRAME : NULL});
    }
    return replace(extents, &fresh);
}

const struct extent *extents_before(const struct extents *extents, uint64_t address)
{
    size_t low = 0, high = extents->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (extents->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &extents->items[low - 1] : NULL;
}

const struct extent *extents_find(const struct extents *extents, uint64_t address)
{
    const struct extent *before = extents_before(extents, address);
    return before && address - before->start < before->size ? before : NULL;
}

static int compare_symbols(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static bool sort_symbols(struct extents *extents)
{
    extents->symbols = extents->count > 0 ? mem_new(extents->count * sizeof *extents->symbols) : NULL;
    if (!extents->symbols)
        return false;
    for (size_t i = 0; i < extents->count; i++)
        extents->symbols[i] = extents->items[i].symbol;
    qsort(extents->symbols, extents->count, sizeof *extents->symbols, compare_symbols);
    return true;
}

const char *const *extents_with_prefix(struct extents *extents, const char *prefix, size_t length, size_t *count)
{
    *count = 0;
    if (!extents->symbols && !sort_symbols(extents))
        return NULL;
    size_t low = 0, high = extents->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (strncmp(extents->symbols[middle], prefix, length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    while (low + *count < extents->count && strncmp(extents->symbols[low + *count], prefix, length) == 0)
        ++*count;
    return extents->symbols + low;
}

void extents_free(struct extents *extents)
{
    mem_free(extents->items);
    mem_free(extents->strings);
    mem_free(extents->symbols);
    *extents = (struct extents){0};
}
