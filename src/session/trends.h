/* How each row's bytes have moved, in bounded memory. One thread at a time.
 *
 * Time is cut into equal slots, and a slot keeps the highest value that stood in it, so a spike survives thinning.
 * Moments may come at any pace: a value holds until the next. A row is known by its group and name. */
#ifndef SESSION_TRENDS_H
#define SESSION_TRENDS_H

#include "snapshot/snapshot.h"

enum history_range { HISTORY_ALL, HISTORY_LAST_MINUTE, HISTORY_RANGE_COUNT };

/* A row's bytes with its children's, or, for a row with tags under it, without those. */
enum history_part { HISTORY_WHOLE, HISTORY_OWN, HISTORY_PART_COUNT };

/* A group with more rows than this is sure of a history only for that many of its largest, and never keeps more than
 * twice as many. */
enum { HISTORY_MAX_ROWS = 4200 };

struct history;

struct history *history_new(void);
struct history *history_copy(const struct history *history);
void history_free(struct history *history);

/* A moment of another program image begins the history anew, and one older than the newest is left out. Fails only
 * when out of memory. */
bool history_add(struct history *history, const struct snapshot *moment);

/* Whether adding that moment would lose detail, by making the slots wider or by beginning anew. */
bool history_would_coarsen(const struct history *history, const struct snapshot *moment);

/* Two steps lead back to the history as it stood at an earlier time. history_fork_time gives a time before that one.
 * Take the last moment before it, cut the history there, and add the moments again from that one on. The cut is a copy,
 * or NULL when out of memory. */
int64_t history_fork_time(const struct history *history, int64_t wanted);
struct history *history_cut(const struct history *history, int64_t last_moment);

/* The time of the newest moment, and how far back from there a range goes. */
int64_t history_end(const struct history *history);
int64_t history_span(const struct history *history, enum history_range range);

/* Spreads the range over `count` points, oldest first. A point is UNAVAILABLE where nothing is known. */
void history_read(const struct history *history, enum history_range range, enum group_id group, const char *name,
                  enum history_part part, int64_t *points, size_t count);

#endif
