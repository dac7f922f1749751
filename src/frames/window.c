#include "frames/window.h"

#include "base/bounds.h"
#include "base/clock.h"

/* Real frames do not mix with the stand-ins (number 0) that came before the first frame. */
static struct frame_window window_between(const struct frame_list *list, size_t first, size_t end)
{
    if (first >= end)
        return (struct frame_window){0};
    while (list->items[end - 1]->number > 0 && list->items[first]->number == 0)
        first++;
    return (struct frame_window){.frames = list->items + first, .count = end - first};
}

struct frame_window window_of_past(const struct timing *timing, int64_t covered, int64_t time)
{
    const struct frame_list *recent = &timing->recent;
    return window_between(recent, frame_list_until(recent, smaller(covered, time - SECOND)),
                          frame_list_until(recent, time));
}

struct frame_window window_of_present(const struct timing *timing, int64_t covered, int64_t now)
{
    const struct frame_list *recent = &timing->recent;
    const struct frame_stats *open = timing->open;
    /* A slow frame is counted when it ends, and the time after a program's last frame never. So the open frame is left
     * out until it looks like a hang. */
    const bool counts_open =
        open && (open->number == 0 || (open->hitch && (timing->state == PROCESS_DEAD || open->length > SECOND)));
    /* A program that has ended or is idle shows its last second of frames. */
    if (recent->count > 0 && (timing->state != PROCESS_LIVE || !counts_open))
        now = recent->items[recent->count - 1]->end;

    struct frame_window window =
        window_between(recent, frame_list_until(recent, smaller(covered, now - SECOND)), recent->count);
    if (counts_open && open->hitch && !window_has_frames(&window))
        window = (struct frame_window){0};
    window.open = counts_open ? open : NULL;
    window.present = true;
    return window;
}

struct frame_window window_of_last(const struct timing *timing, size_t count, int64_t time)
{
    const size_t end = frame_list_until(&timing->recent, time);
    struct frame_window window = window_between(&timing->recent, end > count ? end - count : 0, end);
    if (timing->open && timing->open->number == 0 && end == timing->recent.count)
        window.open = timing->open;
    return window;
}

bool window_has_frames(const struct frame_window *window)
{
    return window_size(window) > 0 && window_frame(window, window_size(window) - 1)->number > 0;
}

int64_t window_length(const struct frame_window *window)
{
    int64_t length = 0;
    for (size_t i = 0; i < window_size(window); i++)
        length = bounded(length + window_frame(window, i)->length);
    return length;
}

double window_divisor(const struct frame_window *window)
{
    return window_has_frames(window) ? (double)window_size(window)
                                     : (double)larger(window_length(window), SECOND) / (double)SECOND;
}

struct table_window window_for_table(const struct frame_window *window, const char *scope)
{
    return (struct table_window){.length = window_length(window), .scope = scope};
}
