/* The tracker's half of base/mem.h, which only the thread of -LLMCSV uses. */
#include "base/mem.h"
#include "tracker/os.h"
#include "tracker/pages.h"

#include <string.h>

union header {
    size_t size; /* of the pages, with this header */
    max_align_t alignment;
};

void *mem_resize(void *block, size_t size)
{
    const union header *old = block ? (union header *)block - 1 : NULL;
    if (size > PTRDIFF_MAX)
        return NULL;
    const size_t needed = os_whole_pages(sizeof *old + size);
    if (old && needed <= old->size)
        return block;

    union header *grown = pages_new(needed, WIRE_PART_CSV);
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
        union header *header = (union header *)block - 1;
        pages_free(header, header->size);
    }
}
