/* Cuts sampled time into the stretches of an activity log, at the ends of frames. Times are since the epoch. A zeroed
 * cutter is ready once `boundary` is set. One thread at a time. */
#ifndef CPU_CUTTER_H
#define CPU_CUTTER_H

#include "frames/activity/activity_log.h"

/* As a struct slice, with the log's ids. */
struct named_slice {
    int64_t begin, end, amount;
    struct tally_key key;
};

struct cut_frame {
    int64_t begin, end;
    bool hitch;
    uint32_t thread;
    const struct tally *allocations; /* of a hitch, or NULL */
};

/* The next part of the process's life. */
struct cutter_input {
    int64_t until;
    const struct named_slice *slices; /* what of them lies before the last input's end counts as just after it */
    const struct cut_frame *frames;   /* that have ended since, in order */
    size_t slice_count, frame_count;
    const struct cut_frame *open; /* the frame after them, whose end is not used; NULL if the program makes none */
};

struct cutter {
    int64_t boundary; /* the end of the last frame, or of the last stretch without frames */
    struct tally after;

    /* What lies before the boundary and is in no stretch yet: usual frames, or else time without frames. */
    struct stretch pending;
    struct tally before;
    struct frame_sleep *sleeps;
    size_t sleep_capacity;
};

void cutter_add(struct cutter *cutter, struct activity_log *log, const struct cutter_input *input);

/* Puts all that has been added into the log, up to the last input's end. */
void cutter_flush(struct cutter *cutter, struct activity_log *log, const struct cutter_input *last);

void cutter_free(struct cutter *cutter);

#endif
