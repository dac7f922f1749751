/* A program's frame stats, decoded and checked: its stats and paths, its latest frames, and its hitches with their
 * neighbours. wire/timing.h explains the terms. Every id in here is in range, so users need no checks of their own.
 *
 * Text is safe text, and lasts as long as the timing. Times are nanoseconds, and moments count from the epoch. A zeroed
 * timing is empty. One thread at a time. */
#ifndef FRAMES_TIMING_H
#define FRAMES_TIMING_H

#include "frames/frame_list.h"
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

struct scope_path {
    uint32_t parent; /* a lower id; 0 at the top */
    uint32_t stat;
    struct timed_origin origin;
};

/* Item 0 of each table is a blank, and so is whatever the segment leaves unused. A table is empty or has that item. */
struct timing {
    int64_t started; /* as in the snapshots of the same program image */
    struct timed_group *groups;
    struct timed_stat *stats;
    struct scope_path *paths;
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

/* These append an item, whose text must outlast the timing. False if the item refers to an id that is out of range. */
void timing_add_group(struct timing *timing, const char *name);
bool timing_add_stat(struct timing *timing, const struct timed_stat *stat);
bool timing_add_path(struct timing *timing, const struct scope_path *path);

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

#endif
