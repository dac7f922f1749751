/* The stacked groups: which are shown and how, their lines, and the cursor among them. One thread at a time. */
#ifndef CONSOLE_LISTING_H
#define CONSOLE_LISTING_H

#include "console/scroll.h"
#include "console/watch.h"
#include "model/tree.h"

enum { FILTER_SIZE = 256, DEFAULT_MAX_PER_GROUP = 25 };

struct listing {
    enum group_id shown[GROUP_COUNT]; /* from the top down */
    size_t shown_count;
    enum figure sort;
    bool reverse;
    size_t max_per_group;
    char filter[FILTER_SIZE];
    enum history_range trend;
    struct folds folds;

    struct tree tree;
    struct scroll scroll;
    bool out_of_memory;

    /* The cursor's line, remembered because the next snapshot replaces all lines. */
    struct {
        enum group_id group;
        enum line_kind kind;
        char *path;  /* NULL for the first line, whichever that is */
        bool chosen; /* by the user; else the view does not scroll away after it */
    } anchor;
};

void listing_free(struct listing *listing);

bool listing_shows(const struct listing *listing, enum group_id group);
void listing_show(struct listing *listing, enum group_id group, bool shown);

/* Makes the lines anew. Call it whenever the watch or a setting has changed: the old lines then dangle. */
void listing_build(struct listing *listing, const struct watch *watch, const char *filter);

/* The cursor's line, or NULL. */
const struct line *listing_selected(const struct listing *listing);

/* Puts the cursor on that line, or on the nearest in that direction that is no heading. */
void listing_select(struct listing *listing, int index, int direction);

/* Scrolls to a group's heading, if it is out of sight. */
void listing_reveal(struct listing *listing, enum group_id group);

void listing_rewind(struct listing *listing);

#endif
