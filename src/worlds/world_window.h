/* One world at one snapshot: the events in the window that ends there, and the levels at that time. Valid until the
 * worlds next change. One thread at a time. */
#ifndef WORLDS_WORLD_WINDOW_H
#define WORLDS_WORLD_WINDOW_H

#include "snapshot/table.h"
#include "worlds/worlds.h"

struct window_times {
    int64_t time;
    int64_t previous; /* the previous snapshot's time, which the window reaches back to; 0 for none */
    bool present;     /* the current levels apply */
};

struct world_window {
    const struct worlds *worlds;
    const struct world *world;
    int64_t after, until; /* the window has the events between these, the second included */
    int64_t length;
    bool present;
};

struct world_window world_window_of(const struct worlds *worlds, size_t id, const struct window_times *times);

/* A value, or NAN and the reason. */
struct noted_value {
    double value;
    const char *note;
};

/* Of an enum wire_world_level. */
struct noted_value world_window_level(const struct world_window *view, size_t level);

/* Whether the program had ever fed that level or series, as far as can be told. */
bool world_window_knows_level(const struct world_window *view, size_t level);
bool world_window_knows_series(const struct world_window *view, size_t series);

/* The budget of a frame that ended at that time. */
int64_t world_window_budget(const struct world_window *view, int64_t time);

struct slice world_window_slice(const struct world_window *view, size_t series);

/* NAN for a window of no length. */
double world_window_per_second(const struct world_window *view, double amount);

/* For values that rest on so many samples in the window; 0 where every event counts. */
struct table_window world_window_for_table(const struct world_window *view, double samples);

#define NOT_REPORTED "not reported"
#define NONE_IN_WINDOW "none in this window"
#define DRAWS_NOTHING "a server draws nothing"

/* Adds one of the world's tables, which keep their order. `head` has the second half of its title. */
struct table *world_window_add_table(const struct world_window *view, struct tables *tables, struct table head);
#define WORLD_WINDOW_ADD_TABLE(view, tables, ...) world_window_add_table(view, tables, (struct table){__VA_ARGS__})

#endif
