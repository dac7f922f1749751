/* The stacked groups and views: which are shown and how, their lines, and the cursor among them. One thread at a time.
 */
#ifndef CONSOLE_VIEW_STACK_H
#define CONSOLE_VIEW_STACK_H

#include "console/budget_state.h"
#include "console/screen/scroll.h"
#include "console/table_view.h"
#include "console/views/table_layout.h"
#include "session/call_tree.h"
#include "session/tree/tree.h"
#include "snapshot/format.h"

enum { FILTER_SIZE = 256, DEFAULT_MAX_PER_GROUP = 25, MAX_CARDS = 64 };

/* A group of memory rows, or a view of sheets. */
struct shown {
    enum group_id group; /* GROUP_SHEETS for a card */
    struct card *card;
};

/* One of a card's sheets, as its lines need it. It lasts as long as they do. */
struct section {
    const struct card *card;
    const struct sheet *sheet; /* NULL if the card has none */
    struct sheet_layout layout;
    int graph_height;
};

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

/* What was shown before Enter led on to a view that stands alone. It owns its cards. */
struct trail {
    struct trail *earlier;
    struct shown shown[GROUP_COUNT + MAX_CARDS];
    size_t shown_count;
    struct anchor anchor;
    struct scroll scroll;
    char filter[FILTER_SIZE];
};

struct listing {
    struct shown shown[GROUP_COUNT + MAX_CARDS]; /* from the top down */
    size_t shown_count;
    enum figure sort;
    char sheet_sort[64];
    bool reverse;
    size_t max_per_group;
    char filter[FILTER_SIZE];
    size_t glance; /* see tree_options */
    int width;     /* of the window; 0 for no limit */
    enum unit unit;
    enum history_range trend;
    struct folds folds;
    struct budgeting budgeting;

    struct tree tree;
    struct scroll scroll;
    bool out_of_memory;
    struct anchor anchor;
    struct call_view calls;
    struct anchor asked_at; /* where the cursor was before an answer opened, and the top of the window then */
    int asked_top;
    struct trail *trail; /* or NULL */
};

void listing_free(struct listing *listing);

bool listing_shows(const struct listing *listing, enum group_id group);
void listing_show(struct listing *listing, enum group_id group, bool shown);

/* This also ends the trail. */
void listing_hide_all(struct listing *listing);

/* The card of that view and argument; the latest that is an answer. NULL if there is none. */
const struct card *listing_card(const struct listing *listing, const struct sheet_view *view, const char *argument);
const struct card *listing_answer(const struct listing *listing);

/* Takes over the card, unless it is full. Rebuild after either. Closing NULL does nothing. */
bool listing_is_full(const struct listing *listing);
void listing_add(struct listing *listing, struct card *card);
void listing_close_card(struct listing *listing, const struct card *card);

/* Call the first before an answer opens. The second closes it, and takes the cursor back. Rebuild after it. */
void listing_note_question(struct listing *listing);
void listing_close_answer(struct listing *listing);

/* The first hides all that is shown and keeps it on the trail; it fails only when out of memory. The second brings it
 * back in place of what is shown then, with the cursor and the filter. Rebuild after either. */
bool listing_set_aside(struct listing *listing);
void listing_return(struct listing *listing);

/* Whether a call tree, an answer or the trail leads back to something. */
bool listing_leads_back(const struct listing *listing);

/* Makes the lines anew. Call it whenever the watch or a setting has changed: the old lines then dangle. */
void listing_build(struct listing *listing, const struct watch *watch, const char *filter);

/* listing_sheets.c: a part of that. */
bool listing_add_card(struct listing *listing, const struct card *card, const struct tree_options *options);

/* The line whose titles or heading are pinned above the window, or NULL. */
const struct line *listing_pinned(const struct listing *listing);

/* The cursor's line, or NULL. */
const struct line *listing_selected(const struct listing *listing);

/* Puts the cursor on that line, or on the nearest in that direction that is no heading. */
void listing_select(struct listing *listing, int index, int direction);

/* Scrolls a group's heading to the top, unless all of the group is in sight. */
void listing_reveal(struct listing *listing, enum group_id group);
void listing_reveal_card(struct listing *listing, const struct card *card);

/* Rebuild after either. Leaving returns the cursor and the filter to what they were. */
void listing_enter_calls(struct listing *listing, const struct subject *subject);
void listing_leave_calls(struct listing *listing);

/* Those of the call tree while that is shown. */
struct folds *listing_folds(struct listing *listing);

void listing_rewind(struct listing *listing);

#endif
