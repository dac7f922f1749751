#include "inject/remote.h"

#include "base/xalloc.h"

#include <elf.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

void *remote_copy(const struct image *image, uint64_t address, uint64_t size)
{
    enum { MAX_SIZE = 64 << 20 };
    void *copy = size <= MAX_SIZE ? xalloc(size + 1, 1) : NULL;
    if (copy && image_read(image, address, copy, size) == size)
        return copy;
    free(copy);
    return NULL;
}

static void add_segment(struct remote_module *module, const Elf64_Phdr *segment)
{
    const uint64_t address = module->bias + segment->p_vaddr;
    const struct address_range range = {address, address + segment->p_memsz};
    if (segment->p_type == PT_DYNAMIC)
        module->dynamic = range;
    if (segment->p_type == PT_TLS)
        module->tls_size = segment->p_memsz;
    if (segment->p_type != PT_LOAD)
        return;
    module->whole.end = range.end;
    if (segment->p_flags & PF_X)
        module->code = range;
    else if (segment->p_flags & PF_W)
        module->data = range;
}

bool remote_module_at(const struct image *image, const struct vma *vma, struct remote_module *module)
{
    enum { MAX_SEGMENTS = 64 };
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_SEGMENTS];
    *module = (struct remote_module){.name = smaps_file_name(&image->smaps, vma), .whole.start = vma->start};
    if (vma->kind != VMA_IMAGE || (vma->flags & (VMA_READ | VMA_RAW_PAGES)) != VMA_READ ||
        !REMOTE_GET(image, vma->start, &header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_phnum > MAX_SEGMENTS)
        return false;
    const size_t count =
        image_read(image, vma->start + header.e_phoff, segments, header.e_phnum * sizeof *segments) / sizeof *segments;
    for (size_t i = count; i-- > 0;)
        if (segments[i].p_type == PT_LOAD)
            module->bias = vma->start - (segments[i].p_vaddr - segments[i].p_offset);
    for (size_t i = 0; i < count; i++)
        add_segment(module, &segments[i]);
    return module->whole.end > module->whole.start;
}

bool remote_next_module(const struct image *image, size_t *at, struct remote_module *module)
{
    const bool is_lowest = *at == 0;
    while (*at < image->smaps.count) {
        const struct vma *vma = &image->smaps.vmas[(*at)++];
        if (vma->offset == 0 && remote_module_at(image, vma, module) && module->code.end != 0) {
            module->is_executable = is_lowest && !strstr(module->name, ".so");
            return true;
        }
    }
    return false;
}

bool remote_module_is_libc(const struct remote_module *module)
{
    return fnmatch("libc[.-]*so*", module->name, 0) == 0;
}

bool remote_module_is_loader(const struct remote_module *module)
{
    return fnmatch("ld-*.so*", module->name, 0) == 0;
}
