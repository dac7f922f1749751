#include "frames/span_list.h"

#include "base/bounds.h"
#include "base/order.h"
#include "base/string_arena.h"
#include "base/xalloc.h"

#include <stdlib.h>

void span_list_set_image(struct span_list *list, int64_t started)
{
    if (list->started != started)
        span_list_free(list);
    list->started = started;
}

void span_list_free(struct span_list *list)
{
    free(list->items);
    string_arena_free(list->text);
    *list = (struct span_list){0};
}

static const char *keep_text(struct span_list *list, const char *text)
{
    return *text ? string_arena_keep(&list->text, text, strlen(text)) : "";
}

void span_list_add(struct span_list *list, const struct span *span)
{
    XRESERVE(list->items, list->capacity, list->count + 1);
    struct span *added = &list->items[list->count++];
    *added = *span;
    added->detail = keep_text(list, span->detail);
    if (!span->running)
        list->tracks[span->track].ended = larger(list->tracks[span->track].ended, span->ordinal + 1);
}

void span_list_name(struct span_list *list, uint32_t track, const char *thread)
{
    const char **name = &list->tracks[track].thread;
    if (!*name || strcmp(*name, thread) != 0)
        *name = keep_text(list, thread);
}

static int by_track_and_ordinal(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return a->track != b->track ? a->track - b->track : COMPARE(a->ordinal, b->ordinal);
}

static int latest_first(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return a->end != b->end ? COMPARE(b->end, a->end) : by_track_and_ordinal(b, a);
}

void span_list_trim(struct span_list *list, size_t most)
{
    if (list->count > most) {
        qsort(list->items, list->count, sizeof *list->items, latest_first);
        list->count = most;
    }
    struct string_arena *old = list->text;
    list->text = NULL;
    for (size_t i = 0; i < list->count; i++)
        list->items[i].detail = keep_text(list, list->items[i].detail);
    for (size_t track = 0; track < WIRE_MAX_TRACKS; track++)
        if (list->tracks[track].thread)
            list->tracks[track].thread = keep_text(list, list->tracks[track].thread);
    string_arena_free(old);
}

void span_list_sort(struct span_list *list)
{
    if (list->count > 0)
        qsort(list->items, list->count, sizeof *list->items, by_track_and_ordinal);
}

int64_t span_list_missing(const struct span_list *list)
{
    int64_t missing = 0;
    for (size_t track = 0; track < WIRE_MAX_TRACKS; track++)
        missing += list->tracks[track].ended;
    for (size_t i = 0; i < list->count; i++)
        missing -= !list->items[i].running;
    return larger(missing, 0);
}
