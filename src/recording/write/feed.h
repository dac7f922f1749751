/* Copies from a source to a recorder: snapshots, and the marks, frames, spans, demands and names that go with them. One
 * thread at a time. */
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
};

bool feed_has_new_mark(const struct recording_feed *feed);

/* The new marks, and the frames so far. */
bool feed_marks(struct recording_feed *feed, struct error *error);
bool feed_timing(struct recording_feed *feed, bool last, struct error *error);

bool feed_snapshot(struct recording_feed *feed, const struct snapshot *snapshot, struct error *error);

#endif
