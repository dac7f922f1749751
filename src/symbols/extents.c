#include "symbols/extents.h"

#include <stdlib.h>
#include <string.h>

/* Of several names for one function, the plainest comes last, where a search finds it: strdup after __strdup. */
static int compare_symbols(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    const size_t a_marks = strspn(a->symbol, "_"), b_marks = strspn(b->symbol, "_");
    if (a_marks != b_marks)
        return a_marks > b_marks ? -1 : 1;
    return strcmp(b->symbol, a->symbol);
}

static bool replace(struct extents *extents, struct extents *fresh)
{
    if (fresh->count == 0) {
        extents_free(fresh);
        return false;
    }
    extents_free(extents);
    *extents = *fresh;
    return true;
}

bool extents_read_symbols(struct extents *extents, const struct elf_file *file, const char *name)
{
    const Elf64_Shdr *section = elf_file_section(file, name);
    if (!section || section->sh_link >= file->section_count)
        return false;
    const Elf64_Shdr *strings = &file->sections[section->sh_link];
    const size_t count = elf_file_symbol_count(file, section);
    void *symbols = elf_file_read(file, section);
    struct extents fresh = {.strings = elf_file_read(file, strings)};
    fresh.items = symbols && fresh.strings ? calloc(count + 1, sizeof *fresh.items) : NULL;

    const uint64_t thumb_bit = file->machine == EM_ARM;
    for (size_t i = 0; fresh.items && i < count; i++) {
        const Elf64_Sym symbol = elf_file_symbol(file, symbols, i);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF && symbol.st_size > 0 &&
            symbol.st_name < strings->sh_size && fresh.strings[symbol.st_name])
            fresh.items[fresh.count++] = (struct extent){.start = symbol.st_value & ~thumb_bit,
                                                         .size = symbol.st_size,
                                                         .symbol = fresh.strings + symbol.st_name};
    }
    free(symbols);
    if (fresh.count > 0)
        qsort(fresh.items, fresh.count, sizeof *fresh.items, compare_symbols);
    return replace(extents, &fresh);
}

/* .eh_frame_hdr and a record of .eh_frame, in the one encoding that linkers use for all but huge programs. */
struct unwind_index {
    /* cppcheck-suppress unusedStructMember */
    uint32_t encodings, pointer;
    uint32_t count;
    struct {
        int32_t start, record; /* from the start of the index */
    } entries[];
};

struct unwind_record {
    /* cppcheck-suppress unusedStructMember */
    uint32_t length, common;
    int32_t start; /* from this very field */
    uint32_t size;
};

bool extents_read_unwind(struct extents *extents, const struct elf_file *file)
{
    const Elf64_Shdr *head = elf_file_section(file, ".eh_frame_hdr"), *body = elf_file_section(file, ".eh_frame");
    struct unwind_index *index = elf_file_read(file, head);
    char *records = elf_file_read(file, body);
    struct extents fresh = {0};
    if (index && records && head->sh_size >= sizeof *index && body->sh_size >= sizeof(struct unwind_record) &&
        index->count <= (head->sh_size - sizeof *index) / sizeof *index->entries)
        fresh.items = calloc((size_t)index->count + 1, sizeof *fresh.items);

    /* In any other encoding the two would not agree on the start. */
    for (size_t i = 0; fresh.items && i < index->count; i++) {
        const uint64_t start = head->sh_addr + (uint64_t)index->entries[i].start;
        const uint64_t address = head->sh_addr + (uint64_t)index->entries[i].record;
        struct unwind_record record;
        if (address - body->sh_addr > body->sh_size - sizeof record)
            continue;
        memcpy(&record, records + (address - body->sh_addr), sizeof record);
        if (address + offsetof(struct unwind_record, start) + (uint64_t)record.start == start)
            fresh.items[fresh.count++] = (struct extent){.start = start, .size = record.size};
    }
    free(index);
    free(records);
    return replace(extents, &fresh);
}

const struct extent *extents_find(const struct extents *extents, uint64_t address)
{
    size_t low = 0, high = extents->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (extents->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct extent *before = low > 0 ? &extents->items[low - 1] : NULL;
    return before && address - before->start < before->size ? before : NULL;
}

void extents_free(struct extents *extents)
{
    free(extents->items);
    free(extents->strings);
    *extents = (struct extents){0};
}
