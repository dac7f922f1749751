#include "tracker/memory/pages.h"

#include "tracker/os/os.h"
#include "tracker/ranges.h"

void *pages_new(size_t size, enum wire_part part)
{
    void *pages = os_map(size);
    if (pages)
        ranges_add(pages, size, WIRE_OWNER_TRACKER, part);
    return pages;
}

void pages_free(void *pages, size_t size)
{
    ranges_remove(pages, size, ranges_ticket());
    os_unmap(pages, size);
}
