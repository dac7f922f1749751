/* Turns a segment, and /proc while its process lives, into snapshots. It trusts no byte of the segment. The tracker's
 * -LLMCSV thread uses it too, so segment/ needs libc alone, takes memory from base/mem.h, opens no stdio stream and
 * keeps no descriptor between calls. One thread at a time. */
#ifndef SEGMENT_SEGMENT_READER_H
#define SEGMENT_SEGMENT_READER_H

#include "base/error.h"
#include "snapshot/snapshot.h"
#include "snapshot/stack_table.h"

/* How the segment is reached: a descriptor in the console, the mapping in the host. A call moves all or fails. */
struct segment_io {
    bool (*read)(void *context, uint64_t offset, void *bytes, size_t size);
    bool (*write)(void *context, uint64_t offset, const void *bytes, size_t size);
    void *context;
};

/* A call of llm_mark. */
struct mark {
    int64_t time;
    char name[256]; /* safe text */
};

enum read_result { READ_OK, READ_END, READ_FAILED };

struct membership;
struct section_cache;
struct segment_reader;

struct segment_reader *segment_reader_open(struct segment_io io, struct error *error);
void segment_reader_close(struct segment_reader *reader);

/* See rss_poller.in_background. It is off at first. */
void segment_reader_measure_in_background(struct segment_reader *reader, bool on);

/* Before the first snapshot: see segment/membership.h. NULL does nothing. */
void segment_reader_join(struct segment_reader *reader, struct membership *membership);

/* A snapshot of the present. `proc` is the live process's folder, such as "/proc/self", or NULL once it has ended; the
 * segment then tells whether it exited or died. Resident memory is measured as often as its cost allows, and is
 * otherwise carried forward (segment/rss/staleness.h), as in every past snapshot. A live process that has no folder
 * here, being in another PID namespace, takes "". */
bool segment_reader_now(struct segment_reader *reader, const char *proc, struct snapshot *snapshot,
                        struct error *error);

/* The same for the instant of the heap's peak, which is the present unless that is lower. Its rows have the peaks of
 * the present. The host keeps no calls for that instant. READ_END for a segment of version 1, which kept no peak. */
enum read_result segment_reader_peak(struct segment_reader *reader, const char *proc, struct snapshot *snapshot,
                                     struct error *error);

/* Which past snapshots get their site usages, sets and calls, if the host has recorded those. At first none do. */
enum past_code {
    PAST_CODE_EVERYWHERE,
    PAST_CODE_SPACED, /* at marks, and elsewhere less often the more accounts there are, so that the cost is bounded */
    PAST_CODE_AT_MARKS,
    PAST_CODE_NOWHERE,
};

void segment_reader_want_past_code(struct segment_reader *reader, enum past_code wanted);

/* The oldest sample in the ring that this reader has not returned yet. READ_END says that there is none for now. */
enum read_result segment_reader_next_past(struct segment_reader *reader, struct snapshot *snapshot,
                                          struct error *error);

/* The snapshot after the ring's last sample. An idle host writes no sample, so the ring ends before its last burst of
 * work; but the heap has not changed since, so the live counters stand for the time when it fell idle. This snapshot is
 * returned once, when the process is known to have outlived it by a second. */
enum read_result segment_reader_idle_snapshot(struct segment_reader *reader, bool live, struct snapshot *snapshot,
                                              struct error *error);

/* The heap and Default's Total, each with its time. Either may be UNAVAILABLE. */
struct memory_sample {
    int64_t time, heap;
    int64_t measured, resident;
};

/* The ring's samples again, for slopes, with a cursor of their own. False if there is no more for now, or on damage. */
bool segment_reader_next_memory(struct segment_reader *reader, struct memory_sample *sample);

/* The marks seen so far, oldest first; the newest few thousand are kept. Reading the present or the past collects them
 * too. */
const struct mark *segment_reader_marks(const struct segment_reader *reader, size_t *count);
void segment_reader_collect_marks(struct segment_reader *reader);

/* Moves the marks to the reader of the same process's next segment, which must not have read anything yet. */
void segment_reader_inherit_marks(struct segment_reader *heir, struct segment_reader *from);

/* The tables behind the site usages. Their arrays may move with the next snapshot; their text stays. */
const struct stack_table *segment_reader_stacks(const struct segment_reader *reader);

/* Brings those tables up to date ahead of that snapshot, which is left to report any damage. */
void segment_reader_read_stacks(struct segment_reader *reader);

/* For the readers of frames, assets and worlds. */
struct section_cache *segment_reader_sections(struct segment_reader *reader);

/* A Platform set is switched together with its heap set. */
bool segment_reader_switch_set(struct segment_reader *reader, enum group_id set, bool on, struct error *error);

/* Has the host record every stack under a tag, named as its row is; "*" for all, or "" for none. The tag need not
 * exist yet. */
bool segment_reader_record_stacks(struct segment_reader *reader, const char *tag, struct error *error);

/* Has the host sample each frame for the next few seconds. Call it again at least once a second. */
bool segment_reader_request_frames(struct segment_reader *reader, struct error *error);

#endif
