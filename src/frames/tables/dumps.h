/* The tables of hitches and of single frames, which commands and reports make on demand from a timing
 * (frames/timing.h). frame_tree.h lays out one frame. One thread at a time. */
#ifndef FRAMES_TABLES_DUMPS_H
#define FRAMES_TABLES_DUMPS_H

#include "base/error.h"
#include "frames/timing.h"

/* Each function looks at the frames that ended by `until`. This value also includes the frame that is still open. */
#define UP_TO_NOW INT64_MAX

/* A hitch between its neighbours. It must not be copied, since its run may point into it. */
struct hitch {
    struct frame_run run;
    struct frame_stats *room[WIRE_HITCH_NEIGHBOURS + 1];
};

/* Goes through the hitches from the newest, which may still be open. `step` must be 0 at first. */
bool dumps_next_hitch(const struct timing *timing, int64_t until, size_t *step, struct hitch *hitch);

/* False if there is none. */
bool dumps_find_worst_hitch(const struct timing *timing, int64_t until, struct hitch *hitch);

/* "hitches": a row for each, with its verdict in brief. */
void dumps_add_hitch_list(struct tables *tables, const struct timing *timing, int64_t until);

/* For a file: that list with whole verdicts, and the dump of the worst. It adds nothing if there is no hitch. */
void dumps_add_hitch_report(struct tables *tables, const struct timing *timing);

/* "hitch" and "hitch_frames" for each of the newest hitches, or for the hitch that `which` names by its number or as
 * "worst". */
bool dumps_add_hitches(struct tables *tables, const struct timing *timing, int64_t until, const char *which,
                       struct error *error);

/* "frame": the latest frame that ended, or the frame that `which` names by its number or as "open". */
bool dumps_add_frame(struct tables *tables, const struct timing *timing, int64_t until, const char *which,
                     struct error *error);

/* "frames": every scope over the latest `count` frames, in order of average or of maximum. */
bool dumps_add_frames(struct tables *tables, const struct timing *timing, int64_t until, size_t count, bool by_maximum,
                      struct error *error);

#endif
