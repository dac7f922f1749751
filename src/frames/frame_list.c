#include "frames/frame_list.h"

#include "base/mem.h"
#include "base/order.h"
#include "wire/timing.h"

#include <stdlib.h>
#include <string.h>

/* More than a whole ring of the segment takes once it is decoded. */
#define MAX_LIST_BYTES ((size_t)48 << 20)

static void drop_oldest(struct frame_list *list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        list->bytes -= frame_size(list->items[i]);
        free(list->items[i]);
    }
    list->count -= count;
    if (list->count > 0)
        memmove(list->items, list->items + count, list->count * sizeof(struct frame_stats *));
}

bool frame_list_add(struct frame_list *list, const struct frame_stats *frame)
{
    if (list->count > 0 && frame->end < list->items[list->count - 1]->end)
        return false;
    if (list->bytes > MAX_LIST_BYTES)
        drop_oldest(list, (list->count + 3) / 4);
    mem_reserve(&list->items, &list->capacity, list->count + 1, sizeof(struct frame_stats *));
    list->items[list->count++] = frame_copy(frame);
    list->bytes += frame_size(frame);
    return true;
}

void frame_list_forget(struct frame_list *list, int64_t time)
{
    drop_oldest(list, frame_list_until(list, time));
}

void frame_list_free(struct frame_list *list)
{
    drop_oldest(list, list->count);
    free(list->items);
    *list = (struct frame_list){0};
}

size_t frame_list_until(const struct frame_list *list, int64_t time)
{
    return PARTITION_POINT(i, list->count, list->items[i]->end <= time);
}

static bool adjoins_next(const struct frame_list *list, size_t index)
{
    return index + 1 < list->count && list->items[index]->end == frame_begin(list->items[index + 1]);
}

struct frame_run frame_list_around(const struct frame_list *list, size_t index)
{
    size_t first = index, last = index;
    while (first > 0 && index - first < WIRE_HITCH_NEIGHBOURS && adjoins_next(list, first - 1))
        first--;
    while (last - index < WIRE_HITCH_NEIGHBOURS && adjoins_next(list, last))
        last++;
    return (struct frame_run){.frames = list->items + first, .count = last - first + 1, .at = index - first};
}
