/* How each row's bytes have moved, in bounded memory. One thread at a time.
 *
 * Time is cut into equal slots, and a slot keeps the highest value that stood in it, so a spike survives thinning.
 * Snapshots may come at any pace: a value holds until the next. A row is known by its group and name. */
#ifndef SESSION_TRENDS_H
#define SESSION_TRENDS_H

#include "snapshot/snapshot.h"

enum trends_range { TRENDS_ALL, TRENDS_LAST_MINUTE, TRENDS_RANGE_COUNT };

/* A row's bytes with its children's, or, for a row with tags under it, without those. */
enum trends_part { TRENDS_WHOLE, TRENDS_OWN, TRENDS_PART_COUNT };

/* A group with more rows than this keeps trends for that many of its largest, and never for more than twice as many. */
enum { TRENDS_MAX_ROWS = 4200 };

struct trends;

struct trends *trends_new(void);
struct trends *trends_copy(const struct trends *trends);
void trends_free(struct trends *trends);

/* A snapshot of another program image restarts the trends. A snapshot that is older than the newest is ignored. */
void trends_add(struct trends *trends, const struct snapshot *snapshot);

/* Whether adding the snapshot would lose detail, by widening the slots or by restarting. */
bool trends_would_coarsen(const struct trends *trends, const struct snapshot *snapshot);

/* To rewind to an earlier time: find the last snapshot before trends_fork_time, make a copy that is cut off at that
 * snapshot's time, and add the snapshots again from there. */
int64_t trends_fork_time(const struct trends *trends, int64_t wanted);
struct trends *trends_cut(const struct trends *trends, int64_t last_time);

/* The time of the newest snapshot, and how far back from there a range goes. */
int64_t trends_end(const struct trends *trends);
int64_t trends_span(const struct trends *trends, enum trends_range range);

/* Spreads the range over `count` points, oldest first. A point is UNAVAILABLE where nothing is known. */
void trends_read(const struct trends *trends, enum trends_range range, enum group_id group, const char *name,
                 enum trends_part part, int64_t *points, size_t count);

#endif
