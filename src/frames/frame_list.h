/* Frames in the order in which they ended, in bounded memory: the oldest are dropped. A zeroed list is empty. One
 * thread at a time. */
#ifndef FRAMES_FRAME_LIST_H
#define FRAMES_FRAME_LIST_H

#include "frames/frame.h"

struct frame_list {
    struct frame_stats **items;
    size_t count, capacity;
    size_t bytes;
};

/* Appends a copy. False if the frame ended before the list's last. */
bool frame_list_add(struct frame_list *list, const struct frame_stats *frame);
void frame_list_free(struct frame_list *list);

/* Drops the frames that ended at or before that time. */
void frame_list_forget(struct frame_list *list, int64_t time);

/* How many of the list's frames ended at or before that time. */
size_t frame_list_until(const struct frame_list *list, int64_t time);

/* A frame between its neighbours, as far as they are known. */
struct frame_run {
    struct frame_stats *const *frames;
    size_t count, at;
};

struct frame_run frame_list_around(const struct frame_list *list, size_t index);

#endif
