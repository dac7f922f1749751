/* The stacked groups and views: which are shown and how, their lines, and the cursor among them. One thread at a time.
 */
#ifndef CONSOLE_VIEW_STACK_H
#define CONSOLE_VIEW_STACK_H

#include "console/budget_state.h"
#include "console/screen/scroll.h"
#include "console/table_view.h"
#include "console/views/layout.h"
#include "session/call_subject.h"
#include "session/call_tree.h"
#include "session/tree/tree.h"
#include "snapshot/format.h"

enum { FILTER_SIZE = 256, DEFAULT_MAX_PER_GROUP = 25, MAX_OPEN_VIEWS = 64 };

/* A group of memory rows, or a view of tables. */
struct shown {
    enum group_id group; /* GROUP_TABLES for an open view */
    struct open_view *open_view;
};

/* One of an open view's tables, with its layout. It lasts as long as its lines. */
struct section {
    const struct open_view *open_view;
    const struct table *table; /* NULL if the view has none */
    struct layout layout;
    int graph_height;
};

/* The cursor's line, remembered because the next snapshot replaces all lines. */
struct anchor {
    enum group_id group;
    enum line_kind kind;
    char *path;  /* NULL for the first line, whichever that is */
    bool chosen; /* by the user; else the view does not scroll away after it */
};

/* Where the user was, to go back to. It owns the anchor's path. */
struct saved_position {
    struct anchor anchor;
    int top, cursor;
    char filter[FILTER_SIZE];
};

/* What a call tree was made from. Making it can take long, so a key alone does not make it again. */
struct call_origin {
    const struct function_usage *usages;
    size_t usage_count;
    int64_t time, mark_time;
    bool has_lines;
    bool by_calls; /* so it also has the stacks that hold nothing, without which its calls would be too low */
};

/* A call tree, which takes the groups' place while it is shown. */
struct call_view {
    bool shown;
    struct call_subject subject;
    struct call_origin origin;
    struct call_tree tree;
    struct baseline mark;
    struct folds folds;
    struct saved_position among_groups;
};

/* What was shown before Enter led on to a view that stands alone. It owns its open views. */
struct back_stack {
    struct back_stack *earlier;
    struct shown shown[GROUP_COUNT + MAX_OPEN_VIEWS];
    size_t shown_count;
    struct saved_position position;
};

/* A refresh takes no room back from the names or from RESIDENT, or the columns would jump about as a heap churns. */
struct held_layout {
    uint32_t resident_groups; /* a bit for each */
    int name_width;
};

struct view_stack {
    bool is_refresh; /* the lines are being built for a new snapshot, and not for a key or a command */
    struct held_layout held;
    struct shown shown[GROUP_COUNT + MAX_OPEN_VIEWS]; /* from the top down */
    size_t shown_count;
    enum row_value sort; /* VALUE_RESIDENT falls back on the bytes */
    char table_sort[64];
    bool reverse;
    size_t max_per_group;
    char filter[FILTER_SIZE];
    size_t auto_expand; /* see tree_options */
    int fitted_height;  /* the height of the window that the lines were made for */
    int width;          /* of the window; 0 for no limit */
    enum unit unit;
    enum trends_range trend;
    struct folds folds;
    struct budget_state budget_state;

    struct tree tree;
    struct layout layout; /* of the groups */
    char trend_title[64];
    struct scroll scroll;
    struct anchor anchor;
    struct call_view calls;
    struct anchor asked_at; /* where the cursor was before an answer opened, and the top of the window then */
    int asked_top;
    struct back_stack *back_stack; /* or NULL */
};

void view_stack_free(struct view_stack *views);

bool view_stack_shows(const struct view_stack *views, enum group_id group);
void view_stack_show(struct view_stack *views, enum group_id group, bool shown);

/* This also ends the back stack. */
void view_stack_hide_all(struct view_stack *views);

/* The open view with that argument, and the latest open view that is an answer. NULL if there is none. */
const struct open_view *view_stack_open_view(const struct view_stack *views, const struct table_view *view,
                                             const char *argument);
const struct open_view *view_stack_answer(const struct view_stack *views);

/* Adding takes over the open view, and the stack must not be full. Rebuild after adding or closing. Closing NULL does
 * nothing. */
bool view_stack_is_full(const struct view_stack *views);
void view_stack_add(struct view_stack *views, struct open_view *open_view);
void view_stack_close_open_view(struct view_stack *views, const struct open_view *open_view);

/* Call the first before an answer opens. The second closes it, and takes the cursor back. Rebuild after it. */
void view_stack_note_question(struct view_stack *views);
void view_stack_close_answer(struct view_stack *views);

/* The first hides all that is shown and keeps it on the back stack. The second brings
 * it back in place of what is shown then, with the cursor and the filter. Rebuild after either. */
void view_stack_set_aside(struct view_stack *views);
void view_stack_return(struct view_stack *views);

/* Whether a call tree, an answer or the back stack leads back to something. */
bool view_stack_leads_back(const struct view_stack *views);

/* Makes the lines anew. Call it whenever the session or a setting has changed: the old lines then dangle. */
void view_stack_build(struct view_stack *views, const struct session *session, const char *filter);

/* view_stack_tables.c: the part of view_stack_build for one open view. */
void view_stack_add_open_view(struct view_stack *views, const struct open_view *open_view,
                              const struct tree_options *options);

/* The line whose titles or heading are pinned above the window, or NULL. */
const struct line *view_stack_pinned(const struct view_stack *views);

/* The cursor's line, or NULL. */
const struct line *view_stack_selected(const struct view_stack *views);

/* Puts the cursor on that line, or on the nearest line in that direction that is no heading. */
void view_stack_select(struct view_stack *views, int index, int direction);
void view_stack_select_first_link(struct view_stack *views);

/* Scrolls a group's heading to the top, unless all of the group is in sight. */
void view_stack_reveal(struct view_stack *views, enum group_id group);
void view_stack_reveal_open_view(struct view_stack *views, const struct open_view *open_view);

/* Rebuild after either. Leaving returns the cursor and the filter to what they were. */
void view_stack_enter_calls(struct view_stack *views, const struct call_subject *subject);
void view_stack_leave_calls(struct view_stack *views);

/* The call tree's folds while it is shown, and else the groups'. */
struct folds *view_stack_folds(struct view_stack *views);

void view_stack_rewind(struct view_stack *views);

#endif
