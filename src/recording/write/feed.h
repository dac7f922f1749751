/* Copies from a source to a recorder: snapshots, and the peak, marks, frames, spans, demands and names that go with
 * them. One thread at a time. */
#ifndef RECORDING_WRITE_FEED_H
#define RECORDING_WRITE_FEED_H

#include "frames/span_list.h"
#include "recording/write/recorder.h"
#include "source/source.h"

/* Zero it, then set `source` and `recorder`. The caller frees both, and `spans`. */
struct recording_feed {
    struct source *source;
    struct recorder *recorder;
    struct mark last_mark;
    bool has_mark;
    struct span_list spans; /* taken from the source, and not recorded */

    /* Of the latest snapshot's program. */
    int64_t started;
    bool has_heap;
    int64_t covered_peak; /* the file shows who held a heap of this size, or the source cannot tell */
};

bool feed_has_new_mark(const struct recording_feed *feed);

/* The new marks, and the frames so far. */
bool feed_marks(struct recording_feed *feed, struct error *error);

bool feed_snapshot(struct recording_feed *feed, const struct snapshot *snapshot, struct error *error);

/* After the last snapshot: the latest frames, and the peak. */
bool feed_end(struct recording_feed *feed, struct error *error);

#endif
