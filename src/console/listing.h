/* The stacked groups: which are shown and how, their lines, and the cursor among them. One thread at a time. */
#ifndef CONSOLE_LISTING_H
#define CONSOLE_LISTING_H

#include "console/budgeting.h"
#include "console/format.h"
#include "console/scroll.h"
#include "console/watch.h"
#include "model/calls.h"
#include "model/tree.h"

enum { FILTER_SIZE = 256, DEFAULT_MAX_PER_GROUP = 25 };

/* The cursor's line, remembered because the next snapshot replaces all lines. */
struct anchor {
    enum group_id group;
    enum line_kind kind;
    char *path;  /* NULL for the first line, whichever that is */
    bool chosen; /* by the user; else the view does not scroll away after it */
};

/* A call tree, which takes the groups' place while it is shown. */
struct call_view {
    bool shown;
    struct subject subject;
    struct snapshot rows;
    struct baseline mark;
    struct folds folds;

    /* As they were among the groups. */
    struct anchor anchor;
    struct scroll scroll;
    char filter[FILTER_SIZE];
};

struct listing {
    enum group_id shown[GROUP_COUNT]; /* from the top down */
    size_t shown_count;
    enum figure sort;
    bool reverse;
    size_t max_per_group;
    char filter[FILTER_SIZE];
    size_t glance; /* see tree_options */
    enum unit unit;
    enum history_range trend;
    struct folds folds;
    struct budgeting budgeting;

    struct tree tree;
    struct scroll scroll;
    bool out_of_memory;
    struct anchor anchor;
    struct call_view calls;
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

/* Scrolls a group's heading to the top, unless all of the group is in sight. */
void listing_reveal(struct listing *listing, enum group_id group);

/* Rebuild after either. Leaving returns the cursor and the filter to what they were. */
void listing_enter_calls(struct listing *listing, const struct subject *subject);
void listing_leave_calls(struct listing *listing);

/* Those of the call tree while that is shown. */
struct folds *listing_folds(struct listing *listing);

void listing_rewind(struct listing *listing);

#endif
