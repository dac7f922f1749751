/* Sums and maxima over a window's frames, in rows that may form a tree. The files beside this add each frame's scopes
 * to an aggregate, and then show its rows in a table (snapshot/table.h). One thread at a time. */
#ifndef FRAMES_TABLES_AGGREGATE_H
#define FRAMES_TABLES_AGGREGATE_H

#include "base/id_index.h"
#include "frames/window.h"

enum measure {
    MEASURE_CALLS,
    MEASURE_TIME,
    MEASURE_OWN_TIME,
    MEASURE_WAITING,
    MEASURE_ASLEEP,
    MEASURE_BYTES,
    MEASURE_QUEUE_TIME,
    MEASURE_QUEUED_CALLS,
    MEASURE_COUNT,
};

struct aggregate_sum {
    double total, most; /* in all frames, and in one */
    double latest;      /* in `frame` */
    size_t frame;
    bool known; /* something was added */
};

struct aggregate_row {
    uint32_t parent; /* or NO_PARENT */
    uint64_t key;    /* with `text`, unique among its siblings */
    const char *text;
    struct aggregate_sum sums[MEASURE_COUNT];
    const struct frame_scope *slowest; /* of commands */
    int64_t longest_queue_time;
    struct table_row *shown;
};

/* Start with a zeroed aggregate, and set `window`. A parent comes before its children. */
struct aggregate {
    const struct frame_window *window;
    size_t frame; /* the window's index of the frame that is being added */
    struct aggregate_row *rows;
    size_t count, capacity;
    struct id_index index;
};

/* Finds or adds a row. `text` is compared by its address, and may be NULL. */
uint32_t aggregate_row(struct aggregate *aggregate, uint32_t parent, uint64_t key, const char *text);

/* `amount` is not negative, or it is UNAVAILABLE and left out. */
void aggregate_add(struct aggregate *aggregate, uint32_t row, enum measure measure, int64_t amount);

/* Adds the row to the table, under its parent's. */
struct table_row *aggregate_show(struct aggregate *aggregate, size_t row, struct table *table,
                                 const struct table_row *head);

/* These set a cell of a row that has been shown. */
void aggregate_set_mean(const struct aggregate *aggregate, size_t row, enum measure measure, size_t column);
void aggregate_set_most(const struct aggregate *aggregate, size_t row, enum measure measure, size_t column);

void aggregate_free(struct aggregate *aggregate);

/* As table_set, or table_estimate if the window is cut short. */
void window_set(const struct frame_window *window, struct table_row *row, size_t column, double value);

#endif
