/* A recording (.llm): snapshots and marks, appended as they come. It is little-endian and the same on every machine.
 *
 * After the file's header come records, each a header and its content. Content is made of numbers (base/varint.h) and
 * strings, which are a length and that much safe text. A difference is taken modulo 2^64, from the same field's last
 * value or from 0.
 *
 * A later release may add types of record, types of section, and groups, all of which a reader skips, and may append to
 * a MARK, END, TIMING, FRAME, SPANS, MEMBER, CLOCK or PROCESS. Any other change needs a new RECORDING_VERSION.
 *
 * A recording of a run holds several processes, its members. It begins with a SWITCH, and each member's records, taken
 * by themselves, are those of a recording of one process. One member may be the tree of them all.
 *
 * Version 1 has no members and no PEAK, and lacks the fields from CLOCK_RESIDENT_ERROR, FIELD_ALLOCATIONS and
 * USAGE_FIELD_ALLOCATIONS on. */
#ifndef RECORDING_FORMAT_H
#define RECORDING_FORMAT_H

#include "base/hash.h"

#include <assert.h>
#include <stdbool.h>
#include <string.h>

#define RECORDING_MAGIC "LLMREC\r\n"

enum {
    RECORDING_VERSION = 2,
    RECORDING_MAX_RECORD = 512 << 20, /* bytes of content */
    RECORDING_MAX_NAMES = 4 << 20,    /* in one group, over the whole file */
};

struct recording_header {
    char magic[8];
    uint32_t version;
};

static inline bool recording_has_magic(const uint8_t *first_bytes, size_t size)
{
    return size >= strlen(RECORDING_MAGIC) && memcmp(first_bytes, RECORDING_MAGIC, strlen(RECORDING_MAGIC)) == 0;
}

/* The header has a checksum of its own, so that a damaged size is not taken for a file that was cut off. */
struct record_header {
    uint32_t type, size;
    uint32_t content_hash; /* hash_bytes */
    uint32_t header_hash;
};

static inline uint32_t record_header_hash(const struct record_header *header)
{
    uint8_t bytes[offsetof(struct record_header, header_hash)];
    memcpy(bytes, header, sizeof bytes);
    return hash_bytes(bytes, sizeof bytes);
}

enum recording_record {
    RECORD_TEXTS = 1, /* strings, numbered from 0 through the file; later records give a "text" by that number */
    RECORD_SNAPSHOT,  /* sections, each a type, a size and that many bytes */
    RECORD_MARK,      /* the time, and the name as a string */
    RECORD_END,       /* the writer closed the file */
    RECORD_OMISSIONS, /* just before END, if any (snapshot/gap.h): each a name as a string, and a ceiling */

    /* The instant of the heap's peak. These are TEXTS and SNAPSHOT records with numbers and differences of their own,
     * so that the other snapshots do not depend on them. Each replaces the one before, and its usages refer to the
     * others' code. One is written after a snapshot that shows a peak which no snapshot has caught, and at the end. */
    RECORD_PEAK_TEXTS,
    RECORD_PEAK,

    /* What is new in the arrays of frames/timing.h, whose items 0 are never stored. First the time started: if that
     * differs from the last such record's, the arrays and the frames begin anew. Then three lists, each after its
     * count: the groups' names as strings; the stats, each a string, the group and the kind; the paths, each the
     * parent, the stat, and the origin's path and its strings of thread and phase. Then the threshold, the number of
     * hitches, the process's state, and every group's enum recording_group_flag. */
    RECORD_TIMING = 8,
    /* One frame, after a TIMING: enum recording_frame_list; 1 for a hitch; its number, end, length, threshold and
     * bytes; its track. A track is followed by its thread's name as a string where the record first gives it.
     *  - A count of scopes, each: the track, the node, the parent's position from 1 or 0, the path, 1 if it is running,
     *    the calls, the time and the bytes. A command adds what it does in wire/timing.h, with its detail as a string.
     *  - A count of values, each the stat and the bits of a double. */
    RECORD_FRAME,
    /* Spans (frames/span_list.h) of one track, after the TIMING that has their paths. No span is stored twice,
     * but a later record may hold earlier spans. The time started; the track; its thread's name as a string; how many
     * scopes are known to have ended there. Then a count of spans, each:
     *  - The ordinal, the path, the end and the length. Ordinal and end are differences from the span before or from 0.
     *  - For a command: its wait in the queue or -1, the producer's track and path, and the detail as a string. */
    RECORD_SPANS,
    /* Frames without their scopes, after a TIMING, in order through the file. Up to the end, each has:
     *  - Its number and its beginning, as differences from the number and the end of the frame before it in the record,
     *    or from 0.
     *  - Twice its length, plus 1 for a hitch; its bytes.
     *  - The values that have changed, each the stat and the bits of a double with their bytes reversed; then 0. */
    RECORD_BRIEF_FRAMES,
    /* What is new in the arrays of frames/activity/activity_log.h, whose items 0 are never stored. They go on through
     * an exec. First the string of what could not be sampled. Then three lists, each after its count: the threads'
     * names as strings; the functions, each the strings of name and module, and 1 for the runtime's; the nodes, each
     * how far back its caller is, and its function. */
    RECORD_ACTIVITY_NAMES,
    /* One stretch, in order through the file: enum recording_stretch_flag; its beginning, length, frames and thread.
     *  - A count of items, each the thread, enum activity_kind, the stack and the amount.
     *  - A count of frames, each: its end, less the end before or else the beginning; how long it was blocked. */
    RECORD_STRETCH,

    /* Demands for assets (assets/demand.h) that are new or have changed. First how many have begun so far, and
     * how many were dropped unfinished. Then, up to the end: a key, a size and that many bytes, which a later release
     * may append to. A size of 0 says that an unfinished demand is no longer known. Otherwise they hold:
     *  - The strings of asset, revision, target, world, entity, and the reason that it is held for.
     *  - 0, or for a near miss 1 and the strings of the revision and the target that were built.
     *  - The id, the generation, the flags, the number of faults, and when it began.
     *  - A count of events, each: from, to and outcome as in <llm/asset.h>; enum recording_event_flag; the string of
     * the reason; its beginning, less the end of the event before or else the demand's beginning; its length; its
     * costs.
     */
    RECORD_DEMANDS = 16,

    RECORD_CODE, /* a SECTION_CODE by itself, before a PEAK that needs it */

    /* The records up to the next SWITCH belong to the member with this number. A new one has the next number, from 0.
     */
    RECORD_SWITCH = 32,
    /* What a reader chooses a member by (recording/member.h), after its first snapshot and whenever it changes: the
     * PID, 1 for a tree, the three peaks, and the string of the program. */
    RECORD_MEMBER,
    RECORD_RUN_END, /* the last record: what no member shows, in the form of OMISSIONS */
};

enum recording_stretch_flag { STRETCH_FLAG_HITCH = 1, STRETCH_FLAG_OPEN = 2 };
enum recording_group_flag { GROUP_FLAG_ON = 1, GROUP_FLAG_VERBOSE = 2 };

/* The strings that open a demand, as pointers to its members. */
#define RECORDING_DEMAND_STRINGS(demand)                                                               \
    {                                                                                                  \
        &(demand)->asset, &(demand)->revision, &(demand)->target, &(demand)->world, &(demand)->entity, \
            &(demand)->held_for                                                                        \
    }

/* Each cost that is given has a bit, in the order of enum demand_cost. */
enum recording_event_flag { EVENT_FLAG_FAULT = 1, EVENT_FLAG_SHARED = 2, EVENT_FLAG_FIRST_COST = 4 };

/* Hitches and their neighbours are written as they come; the latest frames and the open frame before the END. */
enum recording_frame_list { FRAME_LIST_KEPT, FRAME_LIST_RECENT, FRAME_LIST_OPEN };

enum recording_section {
    /* The differences of enum recording_clock. Every snapshot has this section. */
    SECTION_CLOCK = 1,
    /* Only when it has changed: the PID, the state, the time started, and the texts of program, allocator and
     * stacks_tag; a count of losses, each a text and a number; a count of warnings, each a string. Then, if there are
     * any, a count of gaps (snapshot/gap.h), each the text of its name. */
    SECTION_PROCESS,
    /* One for each group that is on, but for the sets of functions, which a reader derives.
     * A group numbers its rows' names from 0 through the file.
     *  - The text of the group's name.
     *  - A count of new names, and their strings.
     *  - The rows in their order: RECORDING_SAME_ORDER, or a count of runs, each a first name and a length.
     *  - Up to the end, the rows that changed: the name, as a difference from the name before it in this list; a mask
     *    with a bit for each enum recording_field that changed; and those differences. */
    SECTION_GROUP,
    /* What is new in the tables of snapshot/stack_table.h, whose items 0 are never stored. First the time started: if
     * that is not as in the last such section, the tables begin anew. Then four lists, each after its count.
     *  - Modules: the strings of path and build id.
     *  - Sites: the module and the offset; the function and the file, each a text plus one or 0; the line.
     *  - Frames: the site.
     *  - Stacks: the first frame, as a difference from the end of the stack before; the depth; 1 if it is cut.
     * Then, up to the end, the sites whose names have come late: the site, and its function, file and line as above. */
    SECTION_CODE,
    /* Only in a snapshot that has site usages: their count, and up to the end the usages that differ from the last
       usage at the same position, as for rows but with the position and enum recording_usage_field. */
    SECTION_USAGES,
    /* One for each of the snapshot's tables, in order: its caption as a string, in which newlines part paragraphs, and
     * the length of its list of numbers (recording/table_format.h). Then, up to the end, how that differs from the last
     * list at the same position among a snapshot's tables, in runs: a count of unchanged numbers, a count of changed
     * numbers, and their differences. A number past the end of the last list is always given. */
    SECTION_TABLE,
    /* After a group that has tags from rules: the text of the group's name, and up to the end the names of
     * those rows. */
    SECTION_RULED,
};

enum { RECORDING_SAME_ORDER = -1 };

enum recording_clock { CLOCK_TIME, CLOCK_MEASURED, CLOCK_FRAMES, CLOCK_FLAGS, CLOCK_RESIDENT_ERROR, CLOCK_FIELD_COUNT };
enum recording_clock_flag {
    CLOCK_FLAG_STALE = 2 /* only 0.1.0 set it */,
    CLOCK_FLAG_STOPPED = 32,
    CLOCK_FLAG_STALENESS_APPLIED = 64,
    CLOCK_FLAG_OOM_KILLED = 1024,
};

/* clang-format off */

/* FLAG(member, bit): a member of struct snapshot, and its bit in CLOCK_FLAGS. */
#define RECORDING_SNAPSHOT_FLAGS(FLAG) \
    FLAG(ends_frame, 1)                \
    FLAG(peaks_sampled, 4)             \
    FLAG(from_csv, 8)                  \
    FLAG(times_assumed, 16)            \
    FLAG(stopped, CLOCK_FLAG_STOPPED)  \
    FLAG(has_allocations, 128)         \
    FLAG(oom_killed, CLOCK_FLAG_OOM_KILLED) \
    FLAG(has_resident, 256)            \
    FLAG(staleness_applied, CLOCK_FLAG_STALENESS_APPLIED)

/* The fields of a row, in the order of their bits in a mask, so append. UNAVAILABLE is INT64_MIN.
 *  - MEMBER(field, member, absent) holds that member of struct row, less `absent`. So `absent` takes no room, and is
 *    what the member reads as in a file from before the field existed.
 *  - CODED(field) has code of its own in the encoder and in the decoder.
 * FIELD_UNTOUCHED is `bytes` less `resident`, plus one unless that is negative; and 0 where `resident` is unavailable. */
#define RECORDING_ROW_FIELDS(MEMBER, CODED)                              \
    MEMBER(FIELD_BYTES, bytes, 0)                                        \
    MEMBER(FIELD_BLOCKS, blocks, 0)                                      \
    MEMBER(FIELD_PEAK, peak, 0)                                          \
    MEMBER(FIELD_ALLOCATED, allocated, 0)                                \
    MEMBER(FIELD_RESERVED, reserved, 0)                                  \
    MEMBER(FIELD_ERROR, error, 0)                                        \
    CODED(FIELD_PARENT)         /* so many rows back; 0 for none */      \
    CODED(FIELD_SUMMARY)        /* a text plus one; 0 for none */        \
    MEMBER(FIELD_KIND, kind, 0) /* 0 total, 1 tag, 2 resident, 3 info */ \
    MEMBER(FIELD_ESTIMATE, estimate, 0)                                  \
    MEMBER(FIELD_ALLOCATIONS, allocations, UNAVAILABLE)                  \
    CODED(FIELD_UNTOUCHED)      /* see below */                          \
    MEMBER(FIELD_PEAK_BOUND, peak_bound, UNAVAILABLE)

/* clang-format on */

#define RECORDING_FIELD_ID(field, ...) field,
#define RECORDING_FIELD_SKIP(field)
enum recording_field { RECORDING_ROW_FIELDS(RECORDING_FIELD_ID, RECORDING_FIELD_ID) FIELD_COUNT };

enum recording_usage_field {
    USAGE_FIELD_BYTES, /* INT64_MIN where unavailable */
    USAGE_FIELD_BLOCKS,
    USAGE_FIELD_ALLOCATED,
    USAGE_FIELD_VARIANCE,
    USAGE_FIELD_RESERVED,
    USAGE_FIELD_ROW, /* its position in this snapshot's group, from 1 */
    USAGE_FIELD_SITE,
    USAGE_FIELD_STACK,
    USAGE_FIELD_KIND,   /* 0 heap, 1 mapping, 2 estimate */
    USAGE_FIELD_THREAD, /* a text plus one; 0 for none */
    USAGE_FIELD_ALLOCATIONS,
    USAGE_FIELD_UNTOUCHED,
    USAGE_FIELD_FUNCTION_GAUGE,
    USAGE_FIELD_FUNCTION_PEAK,
    USAGE_FIELD_COUNT,
};

/* A round double's low bytes are zero, so with its bytes reversed it makes a short varint. */
static inline int64_t recording_reversed(int64_t bits)
{
    return (int64_t)__builtin_bswap64((uint64_t)bits);
}

static inline int64_t recording_difference(int64_t value, int64_t last)
{
    return (int64_t)((uint64_t)value - (uint64_t)last);
}

static inline int64_t recording_sum(int64_t last, int64_t difference)
{
    return (int64_t)((uint64_t)last + (uint64_t)difference);
}

static_assert(sizeof(struct recording_header) == 12 && sizeof(struct record_header) == 16, "wire size");
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are stored as they lie in memory");

#endif
