#include "source/live/bss.h"

#include "base/xalloc.h"
#include "proc/procfs.h"
#include "source/live/mapped_file.h"

#include <gelf.h>
#include <stdio.h>
#include <unistd.h>

/* How much address space an image takes once it is loaded, in whole pages; 0 if the file does not say. */
static uint64_t loaded_size(int fd)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    uint64_t low = UINT64_MAX, high = 0;
    GElf_Phdr part;
    for (int i = 0; gelf_getphdr(elf, i, &part); i++) {
        if (part.p_type != PT_LOAD)
            continue;
        low = part.p_vaddr < low ? part.p_vaddr : low;
        high = part.p_vaddr + part.p_memsz; /* they come in order of address */
    }
    elf_end(elf);
    const uint64_t page = (uint64_t)getpagesize();
    return low < high ? (high + page - 1) / page * page - low / page * page : 0;
}

/* The lowest mapping of the file that the walk is in. */
struct image {
    struct vma first;
    char name[PROCFS_PATH_SIZE];
};

static uint64_t end_of_image(int32_t pid, const char *proc, const struct image *image)
{
    const int fd = mapped_file_open(pid, proc, &image->first, image->name, false);
    if (fd < 0)
        return 0;
    const uint64_t size = loaded_size(fd);
    close(fd);
    return image->first.start + size;
}

static bool looks_like_bss(const struct vma *vma, const struct vma *below)
{
    return vma->kind == VMA_ANONYMOUS && below->kind == VMA_FILE && below->end == vma->start &&
           (vma->flags & below->flags & VMA_WRITE) && !((vma->flags | below->flags) & VMA_SHARED);
}

void bss_range_excess(int32_t pid, const char *proc, struct owned_ranges *ranges)
{
    struct procfs_file maps;
    ranges->count = 0;
    if (!procfs_open(&maps, proc, "maps"))
        return;
    struct image image = {0};
    struct vma vma, below = {0};
    const char *name;
    for (char *line; (line = procfs_line(&maps)) && smaps_parse_heading(line, &vma, &name); below = vma) {
        if (vma.kind == VMA_FILE && (vma.inode != below.inode || vma.device != below.device)) {
            image.first = vma;
            snprintf(image.name, sizeof image.name, "%s", name);
        }
        if (!looks_like_bss(&vma, &below))
            continue;
        const uint64_t end = end_of_image(pid, proc, &image);
        XRESERVE(ranges->items, ranges->capacity, ranges->count + 1);
        if (end < vma.end)
            ranges->items[ranges->count++] = (struct owned_range){
                .start = end > vma.start ? end : vma.start, .end = vma.end, .owner = METRIC_UNTRACKED};
    }
    procfs_close(&maps);
}
