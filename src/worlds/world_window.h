/* One world as seen from one moment: the window that ends there, and what stood then. It holds until the worlds next
 * change. */
#ifndef WORLDS_WORLD_WINDOW_H
#define WORLDS_WORLD_WINDOW_H

#include "snapshot/table.h"
#include "worlds/worlds.h"

struct world_moment {
    int64_t time;
    int64_t given; /* the moment that was given before, which the window reaches back to; 0 for none */
    bool present;  /* the levels are this moment's */
};

struct outlook {
    const struct worlds *worlds;
    const struct world *world;
    int64_t after, until; /* the window has the events between these, the second included */
    int64_t length;
    bool present;
};

struct outlook outlook_of(const struct worlds *worlds, size_t id, const struct world_moment *moment);

/* A figure, or NAN and the reason. */
struct reading {
    double value;
    const char *note;
};

/* Of an enum wire_world_level. */
struct reading outlook_level(const struct outlook *outlook, size_t level);

/* Whether the program had ever fed that level or track, as far as can be told. */
bool outlook_knows_level(const struct outlook *outlook, size_t level);
bool outlook_knows_track(const struct outlook *outlook, size_t track);

/* What a frame that ended then was held to. */
int64_t outlook_budget(const struct outlook *outlook, int64_t time);

struct stretch outlook_stretch(const struct outlook *outlook, size_t track);

/* NAN for a window of no length. */
double outlook_per_second(const struct outlook *outlook, double amount);

/* For figures that rest on so many samples in the window; 0 where every event counts. */
struct sheet_basis outlook_basis(const struct outlook *outlook, double samples);

#define NOT_REPORTED "not reported"
#define NONE_IN_WINDOW "none in this window"
#define DRAWS_NOTHING "a server draws nothing"

/* Adds one of the world's sheets, which keep their order. `head` has the second half of its title. */
struct sheet *outlook_add_sheet(const struct outlook *outlook, struct sheets *sheets, struct sheet head);
#define OUTLOOK_ADD_SHEET(outlook, sheets, ...) outlook_add_sheet(outlook, sheets, (struct sheet){__VA_ARGS__})

#endif
