/* How each row's bytes have moved, in bounded memory. One thread at a time.
 *
 * Time is cut into equal slots, and a slot keeps the highest value that stood in it, so a spike survives thinning.
 * Moments may come at any pace: a value holds until the next. A row is known by its group and name. */
#ifndef SESSION_TRENDS_H
#define SESSION_TRENDS_H

#include "snapshot/snapshot.h"

enum trends_range { TRENDS_ALL, TRENDS_LAST_MINUTE, TRENDS_RANGE_COUNT };

/* A row's bytes with its children's, or, for a row with tags under it, without those. */
enum trends_part { TRENDS_WHOLE, TRENDS_OWN, TRENDS_PART_COUNT };

/* A group with more rows than this is sure of a trends only for that many of its largest, and never keeps more than
 * twice as many. */
enum { TRENDS_MAX_ROWS = 4200 };

struct trends;

struct trends *trends_new(void);
struct trends *trends_copy(const struct trends *trends);
void trends_free(struct trends *trends);

/* A moment of another program image begins the trends anew, and one older than the newest is left out. */
bool trends_add(struct trends *trends, const struct snapshot *snapshot);

/* Whether adding that moment would lose detail, by making the slots wider or by beginning anew. */
bool trends_would_coarsen(const struct trends *trends, const struct snapshot *snapshot);

/* Two steps lead back to the trends as it stood at an earlier time. trends_fork_time gives a time before that one.
 * Take the last moment before it, cut the trends there, and add the moments again from that one on. The cut is a copy.
 */
int64_t trends_fork_time(const struct trends *trends, int64_t wanted);
struct trends *trends_cut(const struct trends *trends, int64_t last_time);

/* The time of the newest moment, and how far back from there a range goes. */
int64_t trends_end(const struct trends *trends);
int64_t trends_span(const struct trends *trends, enum trends_range range);

/* Spreads the range over `count` points, oldest first. A point is UNAVAILABLE where nothing is known. */
void trends_read(const struct trends *trends, enum trends_range range, enum group_id group, const char *name,
                 enum trends_part part, int64_t *points, size_t count);

#endif
