/* What the files of the segment reader share. Nothing else includes this. One thread at a time. */
#ifndef SEGMENT_READER_STATE_H
#define SEGMENT_READER_STATE_H

#include "segment/heap/auto_sets.h"
#include "segment/reconcile.h"
#include "segment/ring_cursor.h"
#include "segment/rss/rss_poller.h"
#include "segment/rss/staleness.h"

/* The readings of RSS alone, by the host or by this reader. */
struct rss_readings {
    struct wire_rss newest;
    int64_t highest;
};

/* A cursor over the ACCOUNT_RING. Its values are those of the `past` that it belongs to. */
struct account_history {
    enum past_code wanted;
    struct ring_cursor cursor;
    bool follows_on; /* the values are those of the previous record, whose time is `time` */
    int64_t time;
    int64_t described;                   /* the time of the last snapshot that was given them */
    uint32_t named_accounts, named_sets; /* the names were last read for so many accounts, with these switches */
    struct site_totals site_totals;
    struct auto_sets auto_sets;
};

/* A cursor over the ring's samples. It has its own counters, so that a past snapshot has the peaks of its time. */
struct past {
    struct ring_cursor cursor;
    struct heap_counters counters;
    struct account_history history;
    struct rss_reading measured, decoded;
    struct rss_readings rss;
    int64_t time;      /* of the last snapshot returned */
    int64_t copied_at; /* clock_now() when the cursor last took records */
    bool follows_on;   /* `counters` is the previous sample, so a record of changes applies to it */
    bool follows_gap;  /* the next snapshot must warn of it */
};

struct peak_moment {
    struct heap_counters counters;
    struct site_totals site_totals;
    struct rss_reading measured, decoded;
};

struct segment_reader {
    struct section_cache sections;
    struct tag_names names;
    struct reconciler reconciler;
    struct heap_counters counters;
    struct rss_poller poller;
    struct rss_readings rss;
    struct rss_reading carried; /* to the snapshot being built, as is `staleness` */
    struct staleness staleness;
    struct stack_builder stacks;
    struct site_totals site_totals;
    struct auto_sets auto_sets;
    struct past past, memory_past; /* for segment_reader_next_past and segment_reader_next_memory */
    struct peak_moment peak;
    struct account_values settled; /* of the snapshot being built */

    struct ring_cursor world_cursor;
    int64_t newest_world_event; /* read only once the process has died */

    struct ring_cursor mark_cursor;
    struct mark *marks;
    size_t mark_count, mark_capacity;
    int64_t newest_mark, inherited_until; /* on the segment's clock; 0 if there is none */
    bool ring_damaged;
    int64_t last_alive; /* the latest time at which the process is known to have run */
};

void past_free(struct past *past);
void peak_moment_free(struct peak_moment *peak);

/* Both ignore anything that is not a reading. */
void rss_note(struct rss_readings *readings, const struct wire_rss *rss);
void rss_note_record(struct rss_readings *readings, const struct wire_record *record, const uint8_t *body);

struct instant rss_instant(int64_t time, const struct heap_counters *counters, const struct rss_readings *rss);

/* Sets `carried` and `staleness`. */
bool segment_reader_carry(struct segment_reader *reader, const struct rss_reading *measured,
                          const struct instant *instant, struct error *error);

/* The wall time of `carried`, held to `time`; or UNAVAILABLE. */
int64_t segment_reader_measured_at(const struct segment_reader *reader, int64_t time);

/* The steps of segment_reader_now, in order. */
struct present {
    int64_t began, time;
    struct wire_rss rss;
};

bool segment_reader_read_counters(struct segment_reader *reader, const char *proc, struct present *present,
                                  struct error *error);
bool segment_reader_measure(struct segment_reader *reader, const char *proc, struct present *present,
                            struct error *error);
bool segment_reader_describe_present(struct segment_reader *reader, int64_t time, struct snapshot *snapshot,
                                     struct error *error);
bool segment_reader_add_state(struct segment_reader *reader, const char *proc, struct snapshot *snapshot,
                              struct error *error);

/* What a snapshot is made from, beside `carried` and `staleness`. */
struct moment {
    int64_t time;
    struct heap_counters *counters;
    struct site_totals *site_totals; /* NULL if the counters lack the accounts' values; there are then only tags */
    struct auto_sets *auto_sets;
    bool is_present;     /* so the host's ranges hold for it */
    bool has_code_peaks; /* its rows have the peaks of the present */
};

bool moment_find_site_totals(struct segment_reader *reader, const struct moment *moment,
                             const struct rss_reading *measured, struct error *error);
bool moment_describe(struct segment_reader *reader, const struct moment *moment, struct snapshot *snapshot,
                     struct error *error);

#endif
