/* Which functions allocated in a hitch. The tracker counts what each has ever allocated, but not by frame. So that is
 * read now and then, and again after a hitch, and the usual mix is taken off the difference. A zeroed struct is ready,
 * for one program image. One thread at a time. */
#ifndef CPU_HITCH_ALLOCATIONS_H
#define CPU_HITCH_ALLOCATIONS_H

#include "attribution/attribution.h"
#include "cpu/log_builder.h"
#include "segment/segment_reader.h"

struct hitch_allocations {
    struct attribution attribution;
    struct raw_snapshot raw;
    struct snapshot snapshot;

    struct name_map functions;
    struct allocator *allocators; /* for each of those */
    size_t allocator_capacity;
    int64_t read_at, read_before, paid_until; /* the latest two readings; 0 for none */
    bool was_routine;                         /* the latest was for no hitch */
    int64_t hitch_bytes;                      /* of the hitches that the latest reading was for; 0 if it was for none */
    double excess;                            /* of all the allocators */
    bool is_in_doubt;                         /* that was clearly more than the hitches allocated */
};

/* What has happened since the last call. */
struct recent_hitches {
    int64_t length, bytes; /* of those that have ended */
    int64_t began;         /* the first of them, as clock_now */
    bool is_in_one;
};

/* Reads the heap if that is due, which may have to load symbols. */
void hitch_allocations_update(struct hitch_allocations *self, struct segment_reader *reader,
                              struct read_options *read_options, struct recent_hitches hitches);

/* For one of those hitches, by what it allocated in all. The caller frees the tally. */
struct tally hitch_allocations_of(const struct hitch_allocations *self, struct log_builder *builder, int64_t bytes);

void hitch_allocations_free(struct hitch_allocations *self);

#endif
