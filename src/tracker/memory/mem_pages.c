/* The tracker's half of base/mem.h, which only the thread of -LLMCSV uses. */
#include "base/mem.h"
#include "tracker/memory/pages.h"
#include "tracker/os/os.h"

#include <string.h>

struct header {
    _Alignas(max_align_t) size_t size; /* of the pages, with this header */
};

void *mem_resize(void *block, size_t size)
{
    const struct header *old = block ? (struct header *)block - 1 : NULL;
    if (size > PTRDIFF_MAX)
        return NULL;
    const size_t needed = os_whole_pages(sizeof *old + size);
    if (old && needed <= old->size)
        return block;

    struct header *grown = pages_new(needed, WIRE_PART_CSV);
    if (!grown)
        return NULL;
    if (old)
        memcpy(grown, old, old->size);
    grown->size = needed;
    mem_free(block);
    return grown + 1;
}

void mem_free(void *block)
{
    if (block) {
        struct header *header = (struct header *)block - 1;
        pages_free(header, header->size);
    }
}
