/* The consecutive frames that one snapshot's averages and maxima cover, picked from a timing (timing.h) for
 * tables/window_tables.h to sum. A window is valid until its timing next changes. One thread at a time. */
#ifndef FRAMES_WINDOW_H
#define FRAMES_WINDOW_H

#include "frames/timing.h"

struct frame_window {
    struct frame_stats *const *frames; /* a slice of the timing's recent frames */
    size_t count;
    const struct frame_stats *open; /* counts as one more frame; or NULL */
    bool present;                   /* the timing's settings and its open frame belong to this window's end */
};

/* Both take the frames that ended after `covered`, and at least the frames of the last second. */
struct frame_window window_of_present(const struct timing *timing, int64_t covered, int64_t now);
struct frame_window window_of_past(const struct timing *timing, int64_t covered, int64_t time);

/* At most `count` frames, up to that time. */
struct frame_window window_of_last(const struct timing *timing, size_t count, int64_t time);

static inline size_t window_size(const struct frame_window *window)
{
    return window->count + (window->open != NULL);
}

static inline const struct frame_stats *window_frame(const struct frame_window *window, size_t index)
{
    return index < window->count ? window->frames[index] : window->open;
}

/* False if it is empty, or holds only the stand-ins (number 0) of a program that has ended no frame. */
bool window_has_frames(const struct frame_window *window);

/* An open frame that is already a hitch will be longer still, so values that count it are lower bounds. */
static inline bool window_is_cut_short(const struct frame_window *window)
{
    return window->open && window->open->hitch;
}

int64_t window_length(const struct frame_window *window);

/* What a sum is divided by for an average: the frames, or with none the seconds, and never less than 1. */
double window_divisor(const struct frame_window *window);

struct table_window window_for_table(const struct frame_window *window, const char *scope);

#endif
