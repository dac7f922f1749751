/* A program's frame stats, decoded and checked: its stats and paths, its latest frames, and its hitches with their
 * neighbours. wire/timing.h explains the terms. Every id in here is in range, so users need no checks of their own.
 *
 * Text is safe text, and lasts as long as the timing. Times are nanoseconds, and moments count from the epoch. A zeroed
 * timing is empty. One thread at a time. */
#ifndef FRAMES_TIMING_H
#define FRAMES_TIMING_H

#include "snapshot/snapshot.h"
#include "wire/layout.h"
#include "wire/timing.h"

struct timed_group {
    const char *name;
    bool on, verbose;
};

struct timed_stat {
    const char *name;
    uint32_t group;
    enum wire_stat_kind kind;
};

/* Where a command was queued. */
struct timed_origin {
    uint32_t path;              /* a lower id than the command's; 0 outside every scope */
    const char *thread, *phase; /* "" if unknown, and "" for none */
};

struct timed_path {
    uint32_t parent; /* a lower id; 0 at the top */
    uint32_t stat;
    struct timed_origin origin;
};

/* What one path gained on one thread in one frame. */
struct timed_scope {
    uint32_t node;   /* tells it from the frame's others, and is the same in every frame */
    uint32_t parent; /* the index of an earlier scope of the frame, on the same track; or NO_PARENT */
    uint32_t path, track;
    const char *thread;
    int64_t calls;       /* that began in this frame */
    int64_t time, bytes; /* with its children's; the bytes are UNAVAILABLE in an open frame */
    int64_t own_time;
    bool running; /* it has not ended; only an open frame tells */

    /* Of a command. The first three are UNAVAILABLE in an open frame. */
    int64_t queue_time, longest_queue_time;
    int64_t slowest;      /* the whole time of that call, also outside this frame */
    int64_t queued_frame; /* of that call; 0 if unknown */
    const char *detail;   /* of that call; never NULL */
};

struct timed_value {
    uint32_t stat;
    double value; /* may be NAN or infinite */
};

struct timed_frame {
    int64_t number; /* from 1; 0 for a window of a program that has ended no frame */
    int64_t end, length, threshold;
    int64_t bytes;      /* that all threads allocated */
    uint32_t track;     /* that called llm_frame; 0 if none did */
    const char *thread; /* its name, or "" */
    bool hitch;
    bool open; /* it has not ended, so `end` is the latest moment at which the program is known to have run */
    struct timed_scope *scopes; /* in rising order of node */
    struct timed_value *values; /* of the counters, accumulators and memory stats whose groups were on */
    size_t scope_count, value_count;
};

/* Oldest first, and the oldest are dropped to keep it small. Each frame is one block, with its arrays and details. */
struct frame_list {
    struct timed_frame **items;
    size_t count, capacity;
    size_t weight; /* in bytes */
};

/* Item 0 of each table is a blank, and so is whatever the segment leaves unused. A table is empty or has that item. */
struct timing {
    int64_t started; /* as in the snapshots of the same program image */
    struct timed_group *groups;
    struct timed_stat *stats;
    struct timed_path *paths;
    size_t group_count, stat_count, path_count;
    size_t group_capacity, stat_capacity, path_capacity;

    struct frame_list recent; /* a recording has only the last few */
    struct frame_list kept;   /* hitches and their neighbours, each once */
    struct frame_list brief;  /* a recording's every frame, without scopes, and with the values that changed in it */
    struct timed_frame *open; /* or NULL */
    enum process_state state;
    int64_t threshold;
    int64_t hitch_count; /* so far, with those that are no longer kept */
};

/* Gives an empty timing its blank items 0. */
void timing_begin(struct timing *timing);
void timing_free(struct timing *timing);

static inline const struct timed_stat *timing_stat(const struct timing *timing, uint32_t path)
{
    return &timing->stats[timing->paths[path].stat];
}

static inline int64_t frame_begin(const struct timed_frame *frame)
{
    return frame->end - frame->length;
}

/* These append an item, whose text must outlast the timing. False if the item refers to an id that is out of range. */
void timing_add_group(struct timing *timing, const char *name);
bool timing_add_stat(struct timing *timing, const struct timed_stat *stat);
bool timing_add_path(struct timing *timing, const struct timed_path *path);

/* The id of the group with that name in any letter case, or 0. */
uint32_t timing_find_group(const struct timing *timing, const char *name);

/* The innermost command at or around a path, or 0. */
uint32_t timing_command_around(const struct timing *timing, uint32_t path);

/* The origins behind a command, from its own to the first cause. A path that is no command has none. */
struct origin_chain {
    const struct timed_origin *links[WIRE_MAX_CHAIN + 1];
    size_t count;
    const char *phase; /* the nearest that is known, or "" */
};

struct origin_chain timing_chain(const struct timing *timing, uint32_t path);

struct place_text {
    char text[256];
};

/* "Game/Tick/Load", or with a thread of "" just "Tick/Load". One that is too long loses its middle. */
struct place_text timing_place(const struct timing *timing, const char *thread, uint32_t path);

/* A copy in one block, with the arrays and the details. Free it with free. */
struct timed_frame *frame_copy(const struct timed_frame *frame);

/* The frame's scope for that node, or NULL. */
const struct timed_scope *frame_find(const struct timed_frame *frame, uint32_t node);

/* Sets each scope's own time. A race in the host can give children more than their parent, which is then raised. */
void frame_balance(struct timed_frame *frame);

/* Appends a copy. False if the frame ended before the list's last. */
bool frame_list_add(struct frame_list *list, const struct timed_frame *frame);
void frame_list_free(struct frame_list *list);

/* Drops the frames that ended at or before that moment. */
void frame_list_forget(struct frame_list *list, int64_t moment);

/* How many of the list's frames ended at or before that moment. */
size_t frame_list_until(const struct frame_list *list, int64_t moment);

/* A frame between its neighbours, as far as they are known. */
struct frame_run {
    struct timed_frame *const *frames;
    size_t count, at;
};

struct frame_run frame_list_around(const struct frame_list *list, size_t index);

#endif
