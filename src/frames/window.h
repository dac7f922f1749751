/* A run of frames that figures are taken over. It holds until its timing next changes. */
#ifndef FRAMES_WINDOW_H
#define FRAMES_WINDOW_H

#include "frames/timing.h"

struct frame_window {
    struct timed_frame *const *frames; /* a part of the timing's recent ones */
    size_t count;
    const struct timed_frame *open; /* counts as one more frame; or NULL */
    bool present;                   /* the timing's settings and its open frame belong to this window's end */
};

/* Both take the frames that ended after `given`, and at least those of the last second. */
struct frame_window window_of_present(const struct timing *timing, int64_t given, int64_t now);
struct frame_window window_of_past(const struct timing *timing, int64_t given, int64_t time);

/* At most `count` frames, up to that moment. */
struct frame_window window_of_last(const struct timing *timing, size_t count, int64_t time);

static inline size_t window_size(const struct frame_window *window)
{
    return window->count + (window->open != NULL);
}

static inline const struct timed_frame *window_frame(const struct frame_window *window, size_t index)
{
    return index < window->count ? window->frames[index] : window->open;
}

/* False if it holds the timed windows of a program with no frames, or nothing. */
bool window_has_frames(const struct frame_window *window);

/* An open frame that is already a hitch will be longer still, so figures that count it are lower bounds. */
static inline bool window_is_cut_short(const struct frame_window *window)
{
    return window->open && window->open->hitch;
}

int64_t window_length(const struct frame_window *window);

/* What a sum is divided by for an average: the frames, or with none the seconds, and never less than 1. */
double window_divisor(const struct frame_window *window);

struct table_window window_for_table(const struct frame_window *window, const char *scope);

#endif
