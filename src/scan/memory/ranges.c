#include "scan/memory/ranges.h"

#include "base/order.h"
#include "base/xalloc.h"

#include <stdlib.h>

void range_list_append(struct range_list *list, struct address_range range)
{
    struct address_range *last = list->count > 0 ? &list->items[list->count - 1] : NULL;
    if (last && range_has(*last, range.start)) {
        last->end = range.end > last->end ? range.end : last->end;
        return;
    }
    XRESERVE(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = range;
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const struct address_range *)a)->start, ((const struct address_range *)b)->start);
}

void range_list_sort(struct range_list *list)
{
    const size_t count = list->count;
    if (count > 0)
        qsort(list->items, count, sizeof *list->items, compare_starts);
    list->count = 0;
    for (size_t i = 0; i < count; i++)
        if (list->items[i].start < list->items[i].end)
            range_list_append(list, list->items[i]);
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
