#include "console/listing.h"

#include <stdlib.h>
#include <string.h>

void listing_free(struct listing *listing)
{
    listing_leave_calls(listing);
    folds_set_all(&listing->folds, false);
    tree_free(&listing->tree);
    budgeting_clear(&listing->budgeting);
    free(listing->anchor.path);
}

bool listing_shows(const struct listing *listing, enum group_id group)
{
    for (size_t i = 0; i < listing->shown_count; i++)
        if (listing->shown[i] == group)
            return true;
    return false;
}

void listing_show(struct listing *listing, enum group_id group, bool shown)
{
    if (shown == listing_shows(listing, group))
        return;
    size_t kept = 0;
    for (size_t i = 0; i < listing->shown_count; i++)
        if (listing->shown[i] != group)
            listing->shown[kept++] = listing->shown[i];
    if (shown)
        listing->shown[kept++] = group;
    listing->shown_count = kept;
}

/* The first line from `index` on in that direction that the cursor may stand on, or -1. */
static int find_selectable(const struct listing *listing, int index, int direction)
{
    for (; index >= 0 && index < listing->scroll.count; index += direction) {
        const enum line_kind kind = listing->tree.lines[index].kind;
        if (kind != LINE_HEADING && kind != LINE_DIVIDER)
            return index;
    }
    return -1;
}

static void place_cursor(struct listing *listing, int index, int direction)
{
    struct scroll *scroll = &listing->scroll;
    index = clamp(index, 0, scroll->count - 1);
    scroll->cursor = find_selectable(listing, index, direction);
    if (scroll->cursor < 0)
        scroll->cursor = find_selectable(listing, index, -direction);
    if (find_selectable(listing, scroll->cursor - 1, -1) < 0)
        scroll->top = 0;
    scroll_settle(scroll);

    const struct line *line = listing_selected(listing);
    free(listing->anchor.path);
    listing->anchor.path = line ? strdup(line->path) : NULL;
    if (line) {
        listing->anchor.group = line->group;
        listing->anchor.kind = line->kind;
    }
}

static int find_anchor(const struct listing *listing)
{
    for (int i = 0; listing->anchor.path && i < listing->scroll.count; i++) {
        const struct line *line = &listing->tree.lines[i];
        if (line->group == listing->anchor.group && line->kind == listing->anchor.kind &&
            strcmp(line->path, listing->anchor.path) == 0)
            return listing->anchor.chosen || i < listing->scroll.top + listing->scroll.height ? i : 0;
    }
    return listing->anchor.chosen ? listing->scroll.cursor : 0;
}

static bool add_calls(struct listing *listing, const struct watch *watch, struct tree_options options)
{
    struct call_view *calls = &listing->calls;
    const struct snapshot *moment = watch_moment(watch);
    /* A moment from before an exec has stacks that the source no longer knows. */
    const struct snapshot none = {0}, *known = moment->started == watch->latest.started ? moment : &none;
    baseline_clear(&calls->mark);
    if (watch->mark.set && !(calls_build(&calls->rows, watch->source, &watch->mark.moment, &calls->subject) &&
                             baseline_set(&calls->mark, &calls->rows)))
        return false;
    options.calls = true;
    options.glance = 0;
    options.verdict = NULL;
    options.folds = &calls->folds;
    options.baseline = &calls->mark;
    return calls_build(&calls->rows, watch->source, known, &calls->subject) &&
           tree_add_group(&listing->tree, &calls->rows, calls_group(&calls->subject), &options);
}

void listing_build(struct listing *listing, const struct watch *watch, const char *filter)
{
    const struct tree_options options = {.sort = listing->sort,
                                         .reverse = listing->reverse,
                                         .max_per_level = listing->max_per_group,
                                         .glance = listing->glance,
                                         .filter = filter,
                                         .pace = &watch->pace,
                                         .verdict = &listing->budgeting.verdict,
                                         .folds = &listing->folds,
                                         .baseline = &watch->mark};
    if (watch->source)
        budgeting_judge(&listing->budgeting, watch_moment(watch));
    tree_clear(&listing->tree);
    listing->out_of_memory = listing->calls.shown && !add_calls(listing, watch, options);
    for (size_t i = 0; watch->source && !listing->calls.shown && i < listing->shown_count; i++)
        listing->out_of_memory |= !tree_add_group(&listing->tree, watch_moment(watch), listing->shown[i], &options);
    listing->scroll.count = (int)listing->tree.count;
    place_cursor(listing, find_anchor(listing), 1);
}

const struct line *listing_selected(const struct listing *listing)
{
    return listing->scroll.cursor < listing->scroll.count ? &listing->tree.lines[listing->scroll.cursor] : NULL;
}

void listing_select(struct listing *listing, int index, int direction)
{
    listing->anchor.chosen = true;
    place_cursor(listing, index, direction < 0 ? -1 : 1);
}

void listing_reveal(struct listing *listing, enum group_id group)
{
    struct scroll *scroll = &listing->scroll;
    int heading = 0;
    while (heading < scroll->count && listing->tree.lines[heading].group != group)
        heading++;
    int end = heading;
    while (end < scroll->count && listing->tree.lines[end].group == group)
        end++;
    if (heading > 0 && heading < end && (heading < scroll->top || end > scroll->top + scroll->height)) {
        scroll->top = heading;
        listing_select(listing, heading, 1);
    }
}

void listing_enter_calls(struct listing *listing, const struct subject *subject)
{
    struct call_view *calls = &listing->calls;
    listing_leave_calls(listing);
    *calls =
        (struct call_view){.shown = true, .subject = *subject, .anchor = listing->anchor, .scroll = listing->scroll};
    memcpy(calls->filter, listing->filter, FILTER_SIZE);
    listing->filter[0] = '\0';
    listing->anchor.path = NULL;
    listing_rewind(listing);
}

void listing_leave_calls(struct listing *listing)
{
    struct call_view *calls = &listing->calls;
    if (!calls->shown)
        return;
    free(listing->anchor.path);
    listing->anchor = calls->anchor;
    listing->scroll = calls->scroll;
    memcpy(listing->filter, calls->filter, FILTER_SIZE);
    tree_clear(&listing->tree);
    listing->scroll.count = 0;
    snapshot_free(&calls->rows);
    baseline_clear(&calls->mark);
    folds_set_all(&calls->folds, false);
    calls->shown = false;
}

struct folds *listing_folds(struct listing *listing)
{
    return listing->calls.shown ? &listing->calls.folds : &listing->folds;
}

void listing_rewind(struct listing *listing)
{
    free(listing->anchor.path);
    listing->anchor.path = NULL;
    listing->anchor.chosen = false;
    listing->scroll.top = listing->scroll.cursor = 0;
}
