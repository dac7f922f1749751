#include "scan/memory/ranges.h"

#include "base/xalloc.h"

void range_list_append(struct range_list *list, struct address_range range)
{
    struct address_range *last = list->count > 0 ? &list->items[list->count - 1] : NULL;
    if (last && range.start < last->end) {
        last->end = range.end > last->end ? range.end : last->end;
        return;
    }
    XRESERVE(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = range;
}

uint64_t range_list_overlap(const struct range_list *list, struct address_range range)
{
    uint64_t bytes = 0;
    if (range.start >= range.end)
        return 0;
    for (size_t at = PARTITION_POINT(i, list->count, list->items[i].end <= range.start);
         at < list->count && list->items[at].start < range.end; at++) {
        const struct address_range item = list->items[at];
        bytes += (item.end < range.end ? item.end : range.end) - (item.start > range.start ? item.start : range.start);
    }
    return bytes;
}
