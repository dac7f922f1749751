#include "inject/dynamic_module.h"

#include "base/gnu_hash.h"

#include <stdlib.h>
#include <string.h>

#ifdef __aarch64__
enum { ADDRESS_SLOT = R_AARCH64_GLOB_DAT, TLS_OFFSET_SLOT = R_AARCH64_TLS_TPREL };
#else
enum { ADDRESS_SLOT = R_X86_64_GLOB_DAT, TLS_OFFSET_SLOT = R_X86_64_TPOFF64 };
#endif

static uint64_t entry_value(const struct dynamic_module *module, int64_t tag)
{
    for (size_t i = 0; i < module->entry_count && module->entries[i].d_tag != DT_NULL; i++)
        if (module->entries[i].d_tag == tag)
            return module->entries[i].d_un.d_val;
    return 0;
}

/* glibc relocates these entries in place, and other loaders do not. */
static uint64_t table_address(const struct dynamic_module *module, int64_t tag)
{
    const uint64_t value = entry_value(module, tag), bias = module->remote.bias;
    return value + (value != 0 && value < bias ? bias : 0);
}

/* The last symbol ends the chain that starts latest. */
static size_t count_by_gnu_hash(const struct image *image, uint64_t table)
{
    enum { LONGEST_CHAIN = 1024 };
    struct gnu_hash header;
    if (!REMOTE_GET(image, table, &header))
        return 0;
    const uint64_t buckets_at = table + sizeof header + header.filter_words * sizeof(uint64_t);
    const uint64_t buckets_size = header.bucket_count * sizeof(uint32_t);
    uint32_t *buckets = remote_copy(image, buckets_at, buckets_size);
    size_t last = 0;
    for (size_t i = 0; buckets && i < header.bucket_count; i++)
        last = buckets[i] > last ? buckets[i] : last;
    free(buckets);
    if (last < header.first_hashed)
        return header.first_hashed;

    uint32_t chain[LONGEST_CHAIN];
    const uint64_t chain_at = buckets_at + buckets_size + (last - header.first_hashed) * sizeof *chain;
    const size_t length = image_read(image, chain_at, chain, sizeof chain) / sizeof *chain;
    for (size_t i = 0; i < length; i++)
        if (chain[i] & 1)
            return last + i + 1;
    return 0;
}

static size_t count_symbols(const struct dynamic_module *module)
{
    const uint64_t gnu_hash = table_address(module, DT_GNU_HASH);
    uint32_t header[2];
    if (gnu_hash)
        return count_by_gnu_hash(module->image, gnu_hash);
    return REMOTE_GET(module->image, table_address(module, DT_HASH), &header) ? header[1] : 0;
}

bool dynamic_module_open(struct dynamic_module *module, const struct image *image, const struct remote_module *remote)
{
    *module = (struct dynamic_module){.image = image, .remote = *remote};
    const uint64_t size = remote->dynamic.end - remote->dynamic.start;
    module->entries = remote_copy(image, remote->dynamic.start, size);
    module->entry_count = module->entries ? size / sizeof *module->entries : 0;
    module->symbol_count = count_symbols(module);
    module->strings_size = entry_value(module, DT_STRSZ);
    module->symbols =
        remote_copy(image, table_address(module, DT_SYMTAB), module->symbol_count * sizeof *module->symbols);
    module->strings = remote_copy(image, table_address(module, DT_STRTAB), module->strings_size);
    if (module->symbol_count > 0 && module->symbols && module->strings)
        return true;
    dynamic_module_close(module);
    return false;
}

void dynamic_module_close(struct dynamic_module *module)
{
    free(module->entries);
    free(module->symbols);
    free(module->strings);
    *module = (struct dynamic_module){0};
}

const char *dynamic_module_symbol_name(const struct dynamic_module *module, const Elf64_Sym *symbol)
{
    return symbol->st_name < module->strings_size ? module->strings + symbol->st_name : "";
}

struct address_range dynamic_module_find(const struct dynamic_module *module, const char *name)
{
    for (size_t i = 0; i < module->symbol_count; i++) {
        const Elf64_Sym *symbol = &module->symbols[i];
        const uint64_t start = module->remote.bias + symbol->st_value;
        if (symbol->st_shndx != SHN_UNDEF && strcmp(dynamic_module_symbol_name(module, symbol), name) == 0)
            return (struct address_range){start, start + symbol->st_size};
    }
    return (struct address_range){0};
}

uint64_t dynamic_module_lookup(const struct image *image, const struct remote_module *remote, const char *name)
{
    struct dynamic_module module;
    if (!dynamic_module_open(&module, image, remote))
        return 0;
    const uint64_t address = dynamic_module_find(&module, name).start;
    dynamic_module_close(&module);
    return address;
}

bool dynamic_module_imports(const struct dynamic_module *module, const char *part)
{
    for (const Elf64_Sym *symbol = module->symbols; symbol < module->symbols + module->symbol_count; symbol++)
        if (symbol->st_shndx == SHN_UNDEF && strstr(dynamic_module_symbol_name(module, symbol), part))
            return true;
    return false;
}

/* Reads the slot of the first relocation of that type, against the named symbol or else against none. */
static bool read_slot(const struct dynamic_module *module, uint32_t type, const char *name, uint64_t *value)
{
    const uint64_t size = entry_value(module, DT_RELASZ);
    Elf64_Rela *relocations = remote_copy(module->image, table_address(module, DT_RELA), size);
    bool is_found = false;
    for (size_t i = 0; relocations && i < size / sizeof *relocations && !is_found; i++) {
        const Elf64_Rela *relocation = &relocations[i];
        const size_t symbol = ELF64_R_SYM(relocation->r_info);
        is_found =
            ELF64_R_TYPE(relocation->r_info) == type && symbol < module->symbol_count &&
            (name ? strcmp(dynamic_module_symbol_name(module, &module->symbols[symbol]), name) == 0 : symbol == 0) &&
            REMOTE_GET(module->image, module->remote.bias + relocation->r_offset, value);
        if (is_found)
            *value -= (uint64_t)relocation->r_addend;
    }
    free(relocations);
    return is_found;
}

uint64_t dynamic_module_binding(const struct dynamic_module *module, const char *name)
{
    uint64_t address;
    return read_slot(module, ADDRESS_SLOT, name, &address) ? address : 0;
}

bool dynamic_module_tls_offset(const struct dynamic_module *module, uint64_t *offset)
{
    return read_slot(module, TLS_OFFSET_SLOT, NULL, offset);
}
