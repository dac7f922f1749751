/* A program's frame stats, decoded and checked: its groups, stats and paths, its latest frames, and its hitches with
 * their neighbours. wire/timing.h explains the terms. One frame reaches a table in five steps:
 *
 *   1. libllm writes it into a ring in the segment (wire/timing.h).
 *   2. timing_reader.h decodes it (frame.h) and appends it to this timing. A file has recording/read/timing_decoder.h.
 *   3. window.h picks the frames that one snapshot covers.
 *   4. tables/window_tables.h sums them into the snapshot's tables. segment_timing.h drives steps 2 to 4.
 *   5. On demand, tables/dumps.h shows the frame alone, and hitch_cause.h says why it was slow.
 *
 * Every id in here is in range, so callers need no checks. Text is safe text, and lasts as long as the timing. Times
 * are nanoseconds, and points in time count from the epoch. A zeroed timing is empty. One thread at a time. */
#ifndef FRAMES_TIMING_H
#define FRAMES_TIMING_H

#include "frames/activity/activity_log.h"
#include "frames/frame_list.h"
#include "frames/length_histogram.h"
#include "wire/layout.h"
#include "wire/timing.h"

struct stat_group {
    const char *name;
    bool on, verbose;
};

struct stat_info {
    const char *name;
    uint32_t group;
    enum wire_stat_kind kind;
};

/* Where a command was queued. */
struct command_origin {
    uint32_t path;              /* a lower id than the command's; 0 outside every scope */
    const char *thread, *phase; /* "" if unknown, and "" for none */
};

struct scope_path {
    uint32_t parent; /* a lower id; 0 at the top */
    uint32_t stat;
    struct command_origin origin;
};

/* Item 0 of each array is a blank, and so is any id that the segment leaves unused. All are empty at first. */
struct timing {
    int64_t started; /* as in the snapshots of the same program image */
    struct stat_group *groups;
    struct stat_info *stats;
    struct scope_path *paths;
    size_t group_count, stat_count, path_count;
    size_t group_capacity, stat_capacity, path_capacity;

    struct frame_list recent; /* a recording has only the last few */
    struct frame_list kept;   /* hitches and their neighbours, which outlast the recent frames */
    struct frame_list brief;  /* every frame of a recording, with no scopes and only the values that changed */
    struct frame_stats *open; /* the frame that has not ended, or NULL */
    enum process_state state;
    int64_t threshold;
    int64_t hitch_count;             /* so far, including hitches that are no longer kept */
    struct length_histogram lengths; /* of every frame that has been read from a segment */

    const struct activity_log *activity; /* borrowed from the source; NULL unless --cpu has sampled the process */
};

/* Gives an empty timing its blank items 0. */
void timing_begin(struct timing *timing);
void timing_free(struct timing *timing);

static inline const struct stat_info *timing_stat(const struct timing *timing, uint32_t path)
{
    return &timing->stats[timing->paths[path].stat];
}

/* These append an item, whose text must outlast the timing. False if the item refers to an id that is out of range. */
void timing_add_group(struct timing *timing, const char *name);
bool timing_add_stat(struct timing *timing, const struct stat_info *stat);
bool timing_add_path(struct timing *timing, const struct scope_path *path);

/* The id of the group with that name in any letter case, or 0. */
uint32_t timing_find_group(const struct timing *timing, const char *name);

/* The open frame after the frames just before it. It is in no list, so the run is put together in `room`. */
struct frame_run timing_around_open(const struct timing *timing, struct frame_stats *room[WIRE_HITCH_NEIGHBOURS + 1]);

/* The origins behind a command, from its own to the first cause. A path that is no command has none. */
struct origin_chain {
    const struct command_origin *links[WIRE_MAX_CHAIN + 1];
    size_t count;
    const struct command_origin *first_cause; /* the last link, or NULL */
    const char *phase;                        /* the nearest that is known, or "" */
};

struct origin_chain timing_chain(const struct timing *timing, uint32_t path);

struct place_text {
    char text[256];
};

/* "Game/Tick/Load", or with a thread of "" just "Tick/Load". A long path loses its middle. */
struct place_text timing_place(const struct timing *timing, const char *thread, uint32_t path);

struct chain_text {
    char text[(WIRE_MAX_CHAIN + 1) * (sizeof(struct place_text) + 16)];
};

/* "queued in Render/BeginFrame, from Game/Tick/Load", or "" for a path with no known origin. */
struct chain_text timing_chain_text(const struct timing *timing, uint32_t path);

#endif
