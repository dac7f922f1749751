/* The rings of timed records in a segment. One writer at a time; readers never block it. Frames, hitches and worlds
 * each have a ring beside the main ring, so that sixty frames a second do not push out a quarter of an hour of samples.
 *
 * The tail and the head count bytes since the start, and position p lies at p % capacity. Whole records fill the span
 * between them, each padded to WIRE_RECORD_ALIGN, and a record may wrap. The writer moves the tail before it overwrites
 * and the head after it has written. So a reader takes the head, copies, takes the tail, and trusts what lies from that
 * tail to that head. */
#ifndef WIRE_RING_H
#define WIRE_RING_H

#include "wire/layout.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

enum wire_record_type {
    /* Varints: the number of frames so far and the heap's peak. Then, for each tag in use and each of WIRE_USE_HEAP and
     * WIRE_USE_EXTERNAL: its id, that use, its own bytes, its own blocks, and its peak with its descendants. */
    WIRE_RECORD_SAMPLE = 1,
    /* The text of llm_mark. */
    WIRE_RECORD_MARK,
    /* A copy of the READING section, made before a sample if it has changed. It may be torn. */
    WIRE_RECORD_READING,
    /* In the FRAME_RING and the HITCH_RING: see timing.h. */
    WIRE_RECORD_FRAME,
    /* In the WORLD_RING: see assets.h. */
    WIRE_RECORD_WORLD,
    /* A struct wire_rss, made before a sample if the host has a newer reading. A mark always gets a fresh reading. */
    WIRE_RECORD_RSS,
    /* A frame's sample that lists only what differs from the sample or the changes before it. */
    WIRE_RECORD_CHANGES,
    /* In the ACCOUNT_RING, with the very time of a sample and written before it. Every mark's sample has one, and most
     * of the timed ones. Varints, for each account that is not empty: its id less the previous one's (or 0), and its
     * bytes, its blocks, and its allocations or, in an estimate, its variance. Deltas and leases are included. */
    WIRE_RECORD_ACCOUNTS,
    /* The same, but each value less what the record before gave it, and only for accounts that differ. */
    WIRE_RECORD_ACCOUNT_CHANGES,
};

enum { WIRE_RECORD_ALIGN = 8, WIRE_RECORD_ENDS_FRAME = 1 << 0, WIRE_RECORD_IS_HITCH = 1 << 1 };

/* A pointer to that ring's head and tail, as const as the header is. */
#define WIRE_RING_ENDS(header, id)                         \
    ((id) == WIRE_FRAME_RING     ? &(header)->frame_ring   \
     : (id) == WIRE_HITCH_RING   ? &(header)->hitch_ring   \
     : (id) == WIRE_ACCOUNT_RING ? &(header)->account_ring \
     : (id) == WIRE_WORLD_RING   ? &(header)->world_ring   \
                                 : &(header)->ring)

struct wire_record {
    uint32_t size; /* of the body that follows, without padding */
    uint16_t type, flags;
    int64_t time;
};

static inline uint64_t wire_record_span(uint32_t size)
{
    return sizeof(struct wire_record) +
           ((uint64_t)size + WIRE_RECORD_ALIGN - 1) / WIRE_RECORD_ALIGN * WIRE_RECORD_ALIGN;
}

/* Takes the three values from the text of /proc/PID/statm. False if it is empty, or the process has no memory left. */
static inline bool wire_rss_parse(struct wire_rss *rss, char *statm, uint32_t page_size)
{
    int64_t *const fields[] = {&rss->address_space, &rss->resident, &rss->file_backed};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        *fields[i] = (int64_t)(strtoull(statm, &statm, 10) * page_size);
    return rss->resident > 0;
}

enum { WIRE_STATM_SIZE = 64 }; /* holds those three */

/* The READING section keeps the resident values that a reader measured last, for later readers and for after the
 * process's death. Readers write it whole, with no lock: the checksum exposes a collision. The body is their business
 * (segment/rss/rss_reading.h), and the host only keeps the section's count at WIRE_READING_ROOM(tags) or more. */
struct wire_reading {
    uint32_t checksum; /* hash_bytes of all that follows, the body included */
    uint32_t size;     /* of the body; 0 if nothing was ever measured */
    int64_t time;
};

#define WIRE_READING_ROOM(tags) (2304 + 32 * (tags))

static_assert(sizeof(struct wire_record) == 16 && sizeof(struct wire_reading) == 16, "wire size");

#endif
