#include "inject/remote.h"

#include "base/gnu_hash.h"

#include <elf.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/uio.h>

enum { MAX_SEGMENTS = 64, MAX_DYNAMIC_ENTRIES = 256, MAX_HASH_RUN = 1024, MAX_NAME = 64 };

size_t remote_read(int32_t pid, uint64_t address, void *buffer, size_t size)
{
    size_t done = 0;
    for (ssize_t got = 1; got > 0 && done<size; done += got> 0 ? (size_t)got : 0)
        got = process_vm_readv(pid, &(struct iovec){(char *)buffer + done, size - done}, 1,
                               &(struct iovec){(void *)(uintptr_t)(address + done), size - done}, 1, 0);
    return done;
}

bool remote_write(int32_t pid, uint64_t address, const void *bytes, size_t size)
{
    return process_vm_writev(pid, &(struct iovec){(void *)bytes, size}, 1,
                             &(struct iovec){(void *)(uintptr_t)address, size}, 1, 0) == (ssize_t)size;
}

static bool read_module(int32_t pid, uint64_t start, struct remote_module *module)
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_SEGMENTS];
    if (!REMOTE_GET(pid, start, &header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_phnum > MAX_SEGMENTS)
        return false;
    const size_t count =
        remote_read(pid, start + header.e_phoff, segments, header.e_phnum * sizeof *segments) / sizeof *segments;
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == PT_LOAD && segments[i].p_offset == 0)
            module->bias = start - segments[i].p_vaddr;
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
        const uint64_t address = module->bias + segment->p_vaddr;
        const struct remote_range range = {address, address + segment->p_memsz};
        if (segment->p_type == PT_DYNAMIC)
            module->dynamic = address;
        else if (segment->p_type == PT_TLS)
            module->tls_size = segment->p_memsz;
        else if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            module->code = range;
        else if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
            module->data = range;
    }
    return module->code.end != 0;
}

bool remote_next_module(int32_t pid, const struct smaps *smaps, size_t *at, struct remote_module *module)
{
    while (*at < smaps->count) {
        const struct vma *vma = &smaps->vmas[(*at)++];
        *module = (struct remote_module){.name = smaps_file_name(smaps, vma)};
        if (vma->kind == VMA_IMAGE && vma->offset == 0 && !(vma->flags & VMA_RAW_PAGES) &&
            read_module(pid, vma->start, module))
            return true;
    }
    return false;
}

uint64_t remote_dynamic_value(int32_t pid, const struct remote_module *module, int64_t tag)
{
    Elf64_Dyn entries[MAX_DYNAMIC_ENTRIES];
    const size_t count = remote_read(pid, module->dynamic, entries, sizeof entries) / sizeof *entries;
    for (size_t i = 0; i < count && entries[i].d_tag != DT_NULL; i++)
        if (entries[i].d_tag == tag)
            return entries[i].d_un.d_val;
    return 0;
}

/* glibc relocates these entries in place, and other loaders do not. */
uint64_t remote_dynamic_pointer(int32_t pid, const struct remote_module *module, int64_t tag)
{
    const uint64_t value = remote_dynamic_value(pid, module, tag);
    return value + (value != 0 && value < module->bias ? module->bias : 0);
}

static uint64_t function_if_named(int32_t pid, const struct remote_module *module, uint32_t index, const char *name)
{
    Elf64_Sym symbol;
    char text[MAX_NAME];
    const size_t size = strnlen(name, sizeof text - 1) + 1;
    const bool matches =
        REMOTE_GET(pid, remote_dynamic_pointer(pid, module, DT_SYMTAB) + index * sizeof symbol, &symbol) &&
        symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
        remote_read(pid, remote_dynamic_pointer(pid, module, DT_STRTAB) + symbol.st_name, text, size) == size &&
        memcmp(text, name, size) == 0;
    return matches ? module->bias + symbol.st_value : 0;
}

uint64_t remote_function(int32_t pid, const struct remote_module *module, const char *name)
{
    const uint64_t table = remote_dynamic_pointer(pid, module, DT_GNU_HASH);
    struct gnu_hash head;
    if (!REMOTE_GET(pid, table, &head) || head.bucket_count == 0)
        return 0;
    const uint32_t hash = gnu_hash_of(name);
    const uint64_t buckets = table + sizeof head + head.filter_words * sizeof(uint64_t);
    const uint64_t hashes = buckets + head.bucket_count * sizeof hash;
    uint32_t first, word = 0;
    if (!REMOTE_GET(pid, buckets + hash % head.bucket_count * sizeof hash, &first) || first < head.first_hashed)
        return 0;
    for (uint32_t index = first; !(word & 1) && index - first < MAX_HASH_RUN; index++) {
        if (!REMOTE_GET(pid, hashes + (index - head.first_hashed) * sizeof word, &word))
            break;
        const uint64_t function = (word | 1) == (hash | 1) ? function_if_named(pid, module, index, name) : 0;
        if (function)
            return function;
    }
    return 0;
}

bool remote_module_is_libc(const struct remote_module *module)
{
    return fnmatch("libc[.-]*so*", module->name, 0) == 0;
}

bool remote_module_is_loader(const struct remote_module *module)
{
    return fnmatch("ld-*.so*", module->name, 0) == 0;
}
