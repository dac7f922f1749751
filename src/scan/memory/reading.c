#include "scan/memory/reading.h"

#include "base/xalloc.h"

uint64_t memory_mapped_size(const struct image *image, uint64_t address, uint64_t size)
{
    const struct vma *vma = smaps_find(&image->smaps, address);
    if (!vma)
        return 0;
    const struct vma *last = &image->smaps.vmas[image->smaps.count - 1];
    while (vma->end - address < size && vma < last && vma[1].start == vma->end)
        vma++;
    return vma->end - address < size ? vma->end - address : size;
}

struct window *window_new(const struct image *image)
{
    struct window *window = xresize(NULL, sizeof *window);
    window->image = image;
    window->start = window->size = 0;
    return window;
}

const void *window_move(struct window *window, uint64_t address, size_t size)
{
    enum { LEAST = 1024, NEAR = 4096 }; /* copying a page costs about as much as another system call */
    const bool is_near = address - window->start < window->size + NEAR;
    const size_t wanted = is_near && window->size >= LEAST ? 2 * window->size : LEAST;
    window->start = address;
    window->size =
        image_read(window->image, address, window->words, wanted < WINDOW_MAX_SIZE ? wanted : WINDOW_MAX_SIZE);
    return size <= window->size ? window->words : NULL;
}
