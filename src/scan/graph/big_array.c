#include "scan/graph/big_array.h"

#include "base/xalloc.h"

#include <sys/mman.h>

struct header {
    _Alignas(64) size_t size; /* of the mapping */
};

static void *items_of(struct header *header, size_t size)
{
    if (header == MAP_FAILED)
        xalloc_fail();
    madvise(header, size, MADV_HUGEPAGE);
    header->size = size;
    return header + 1;
}

void *big_array_new(size_t count, size_t item_size)
{
    const size_t size = sizeof(struct header) + count * item_size;
    /* cppcheck-suppress invalidFunctionArg ; an anonymous mapping has no descriptor */
    return items_of(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size);
}

void *big_array_resize(void *array, size_t size)
{
    struct header *header = (struct header *)array - 1;
    return items_of(mremap(header, header->size, sizeof *header + size, MREMAP_MAYMOVE), sizeof *header + size);
}

void big_array_free(void *array)
{
    if (!array)
        return;
    struct header *header = (struct header *)array - 1;
    munmap(header, header->size);
}
