/* The sections of the segment that hold frame stats. The rules of layout.h apply. Item 0 of each table is never used,
 * and a name is an id in LABELS.
 *
 * A *stat* is a name in a group. A *path* is a place in a tree of scopes, whatever the thread. A *track* is a thread
 * that has timed something, and a *node* counts one path on one track. Whoever ends a frame writes what the nodes have
 * gained into the FRAME_RING, so a scope that is open across frames gives each its share. */
#ifndef WIRE_TIMING_H
#define WIRE_TIMING_H

#include <assert.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    WIRE_MAX_STAT_GROUPS = 512, /* like the next four, with the unused ids */
    WIRE_MAX_STATS = 1 << 16,
    WIRE_MAX_PATHS = 1 << 16,
    WIRE_MAX_NODES = 1 << 16,
    WIRE_MAX_TRACKS = 1024,
    WIRE_FIRST_STAT_GROUP = 2,
    WIRE_MAX_CHAIN = 6,        /* origins behind one command */
    WIRE_HITCH_NEIGHBOURS = 2, /* on each side */
};

#define WIRE_DEFAULT_HITCH_THRESHOLD INT64_C(60000000)
#define WIRE_WINDOW INT64_C(1000000000)

struct wire_stat_group {
    _Atomic uint8_t on; /* consoles write this byte, and each scope reads it */
    uint8_t verbose;
    uint16_t spare;
    uint32_t name;
};

/* As llm_stat_kind. */
enum wire_stat_kind {
    WIRE_STAT_CYCLE,
    WIRE_STAT_WAIT,
    WIRE_STAT_COMMAND,
    WIRE_STAT_COUNTER,
    WIRE_STAT_FLOAT_COUNTER,
    WIRE_STAT_ACCUMULATOR,
    WIRE_STAT_FLOAT_ACCUMULATOR,
    WIRE_STAT_MEMORY,
    WIRE_STAT_KIND_COUNT,
};

static inline bool wire_stat_is_scope(uint32_t kind)
{
    return kind <= WIRE_STAT_COMMAND;
}

static inline bool wire_stat_clears(uint32_t kind)
{
    return kind == WIRE_STAT_COUNTER || kind == WIRE_STAT_FLOAT_COUNTER;
}

/* Its value is then the bits of a double, which may be anything. */
static inline bool wire_stat_is_float(uint32_t kind)
{
    return kind == WIRE_STAT_FLOAT_COUNTER || kind == WIRE_STAT_FLOAT_ACCUMULATOR;
}

static inline double wire_float_of(int64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline int64_t wire_bits_of(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

struct wire_stat {
    uint32_t name;
    uint16_t group, kind;
    _Atomic int64_t value; /* in the frame that is still open; of two threads' changes at once, it may lack one */
};

/* Where a command was queued; all 0 if that is unknown, and for a scope that is no command. If `path` lies inside a
 * command, the chain goes on with that one's origin. A command that repeats a link of its own chain takes that link's
 * origin, and so does one past WIRE_MAX_CHAIN: a chain may lack newer links, but always reaches the first cause. */
struct wire_origin {
    uint32_t path;   /* a lower id than the command's own; 0 outside every scope */
    uint32_t thread; /* the producer's name less a number at its end, so that a pool's threads are one origin */
    uint32_t phase;  /* the producer's; if it is 0, that of the next origin in the chain applies */
};

/* A cycle scope directly inside one of the same stat has no path of its own, and only counts as a call. */
struct wire_path {
    uint32_t parent; /* a lower id; 0 at the top */
    uint32_t stat;
    struct wire_origin origin;
    uint32_t spare;
};

/* When its thread ends, a track may go to a later one, by preference of the same pool. */
struct wire_track {
    _Atomic uint32_t name;
    _Atomic int32_t thread_id; /* 0 while it has no thread */
};

/* Twice the sum of a quantity; while a scope is open, less twice its value at the start, plus one. */
static inline int64_t wire_open_sum_at(int64_t open_sum, int64_t now)
{
    return (int64_t)((uint64_t)(open_sum >> 1) + (open_sum & 1 ? (uint64_t)now : 0));
}

struct wire_node {
    uint32_t parent; /* a lower id; 0 at the top */
    uint32_t path, track, spare;
    _Atomic int64_t time; /* see wire_open_sum_at */
    _Atomic int64_t calls;
    _Atomic int64_t time_before, calls_before; /* in frames that have ended: the rest belongs to the open one */
    uint64_t padding[2];                       /* a cache line to each node */
};

/* The body of WIRE_RECORD_FRAME, whose time is the frame's end, is varints:
 *  - the frame's number, from 1; 0 for a window. Before the first call of llm_frame, the first scope or counter to come
 *    WIRE_WINDOW after a window's start ends it, and that call ends the last one.
 *  - its length; the track that called llm_frame, or 0; the hitch threshold; the bytes that all threads allocated.
 *  - for each node that gained anything, in rising order: its id, calls that began, time, and bytes allocated. The last
 *    two include its children, though a race with its thread can move a little into the next frame. A command adds: the
 *    sum of the waits in the queue; the longest; and of the slowest call that ended or is still running, its whole time
 *    so far, the frame in which it was queued (0 if unknown), the length of its detail and those bytes. Then 0.
 *  - for each counter, accumulator and memory stat whose group is on: its id and its value. Then 0.
 * The HITCH_RING repeats each hitch and its neighbours, once each and in order, and so keeps them for longer. */

/* The detail behind the nodes: one span for each scope, written as it ends. A track fills one block at a time. Blocks
 * are reused in turn, but for up to half of them that are kept for the latest hitches. */
enum { WIRE_SPAN_BLOCKS = 512, WIRE_BLOCK_SPANS = 254 };

enum wire_span_type {
    WIRE_SPAN_SCOPE = 1, /* `time` is its start, and the value its length */
    WIRE_SPAN_QUEUED,    /* before a command's SCOPE: when, in which path, and as the value on which track (or 0) */
    WIRE_SPAN_TEXT,      /* before that, its detail: the 15 bytes after the first, and zeros after the last */
};

struct wire_span {
    uint64_t word; /* type + (path << 4) + (value << 20) */
    int64_t time;
};

enum { WIRE_SPAN_PATH_SHIFT = 4, WIRE_SPAN_VALUE_SHIFT = 20, WIRE_SPAN_TEXT_SIZE = 15 };

/* A copy of the first `count` spans is good if `serial` was the same before and after it, and not 0. */
struct wire_span_block {
    _Atomic uint64_t serial; /* rises with each block that any track begins */
    uint64_t scopes_before;  /* that ended on this track, so a reader knows how many it has missed */
    uint32_t track;
    _Atomic uint32_t count; /* one scope's spans are counted together */
    uint64_t spare;
    struct wire_span spans[WIRE_BLOCK_SPANS];
};

static_assert(sizeof(struct wire_stat_group) == 8 && sizeof(struct wire_stat) == 16, "wire size");
static_assert(sizeof(struct wire_path) == 24 && sizeof(struct wire_track) == 8, "wire size");
static_assert(sizeof(struct wire_node) == 64 && sizeof(struct wire_span_block) == 4096, "wire size");

#endif
