#include "console/view_stack.h"

#include <stdlib.h>
#include <string.h>

void listing_free(struct listing *listing)
{
    listing_leave_calls(listing);
    listing_hide_all(listing);
    free(listing->asked_at.path);
    folds_set_all(&listing->folds, false);
    tree_free(&listing->tree);
    budgeting_clear(&listing->budgeting);
}

bool listing_shows(const struct listing *listing, enum group_id group)
{
    for (size_t i = 0; i < listing->shown_count; i++)
        if (listing->shown[i].group == group)
            return true;
    return false;
}

/* The lines go with a card, since they point into it. */
static void hide(struct listing *listing, enum group_id group, const struct card *card)
{
    size_t kept = 0;
    for (size_t i = 0; i < listing->shown_count; i++) {
        if (listing->shown[i].group != group || listing->shown[i].card != card) {
            listing->shown[kept++] = listing->shown[i];
        } else if (card) {
            card_close(listing->shown[i].card);
            tree_clear(&listing->tree);
            listing->scroll.count = 0;
        }
    }
    listing->shown_count = kept;
}

void listing_show(struct listing *listing, enum group_id group, bool shown)
{
    if (!shown)
        hide(listing, group, NULL);
    else if (!listing_shows(listing, group))
        listing->shown[listing->shown_count++] = (struct shown){.group = group};
}

static void hide_shown(struct listing *listing)
{
    while (listing->shown_count > 0)
        hide(listing, listing->shown->group, listing->shown->card);
    listing_rewind(listing);
}

void listing_hide_all(struct listing *listing)
{
    while (listing->trail)
        listing_return(listing);
    hide_shown(listing);
}

bool listing_set_aside(struct listing *listing)
{
    struct trail *trail = malloc(sizeof *trail);
    if (!trail)
        return false;
    *trail = (struct trail){.earlier = listing->trail,
                            .shown_count = listing->shown_count,
                            .anchor = listing->anchor,
                            .scroll = listing->scroll};
    memcpy(trail->shown, listing->shown, sizeof trail->shown);
    memcpy(trail->filter, listing->filter, FILTER_SIZE);
    listing->trail = trail;
    listing->shown_count = 0;
    listing->filter[0] = '\0';
    listing->anchor.path = NULL;
    listing_rewind(listing);
    return true;
}

void listing_return(struct listing *listing)
{
    struct trail *trail = listing->trail;
    hide_shown(listing);
    memcpy(listing->shown, trail->shown, sizeof listing->shown);
    memcpy(listing->filter, trail->filter, FILTER_SIZE);
    listing->shown_count = trail->shown_count;
    listing->anchor = trail->anchor;
    listing->scroll.top = trail->scroll.top;
    listing->scroll.cursor = trail->scroll.cursor;
    listing->trail = trail->earlier;
    free(trail);
}

bool listing_leads_back(const struct listing *listing)
{
    return listing->calls.shown || listing_answer(listing) || listing->trail;
}

const struct card *listing_card(const struct listing *listing, const struct sheet_view *view, const char *argument)
{
    for (size_t i = 0; i < listing->shown_count; i++)
        if (card_is(listing->shown[i].card, view, argument))
            return listing->shown[i].card;
    return NULL;
}

const struct card *listing_answer(const struct listing *listing)
{
    for (size_t i = listing->shown_count; i-- > 0;)
        if (card_is_answer(listing->shown[i].card))
            return listing->shown[i].card;
    return NULL;
}

bool listing_is_full(const struct listing *listing)
{
    size_t cards = 0;
    for (size_t i = 0; i < listing->shown_count; i++)
        cards += listing->shown[i].card != NULL;
    return cards == MAX_CARDS;
}

void listing_add(struct listing *listing, struct card *card)
{
    listing->shown[listing->shown_count++] = (struct shown){GROUP_SHEETS, card};
}

void listing_close_card(struct listing *listing, const struct card *card)
{
    hide(listing, GROUP_SHEETS, card);
}

void listing_note_question(struct listing *listing)
{
    if (listing_answer(listing))
        return;
    free(listing->asked_at.path);
    listing->asked_at = listing->anchor;
    listing->asked_at.path = listing->anchor.path ? strdup(listing->anchor.path) : NULL;
    listing->asked_top = listing->scroll.top;
}

void listing_close_answer(struct listing *listing)
{
    listing_close_card(listing, listing_answer(listing));
    free(listing->anchor.path);
    listing->anchor = listing->asked_at;
    listing->scroll.cursor = listing->scroll.top = listing->asked_top;
    listing->asked_at = (struct anchor){0};
}

/* The first line from `index` on in that direction that the cursor may stand on, or -1. */
static int find_selectable(const struct listing *listing, int index, int direction)
{
    for (; index >= 0 && index < listing->scroll.count; index += direction) {
        const enum line_kind kind = listing->tree.lines[index].kind;
        if (kind != LINE_HEADING && kind != LINE_DIVIDER && kind != LINE_TITLES)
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
    if (watch->mark.set && watch->mark.moment.started == watch->latest.started &&
        !(calls_build(&calls->rows, watch->source, &watch->mark.moment, &calls->subject) &&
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

static bool add_shown(struct listing *listing, const struct shown *shown, const struct watch *watch,
                      const struct tree_options *options)
{
    if (shown->card) {
        card_refresh(shown->card, watch);
        return listing_add_card(listing, shown->card, options);
    }
    /* The groups share their columns, whose titles need repeating only after a sheet. */
    struct line titles = tree_blank_line(LINE_TITLES, "");
    titles.group = shown->group;
    return (shown == listing->shown || !shown[-1].card || tree_add_line(&listing->tree, &titles)) &&
           tree_add_group(&listing->tree, watch_moment(watch), shown->group, options);
}

void listing_build(struct listing *listing, const struct watch *watch, const char *filter)
{
    const struct tree_options options = {.sort = listing->sort,
                                         .sheet_sort = listing->sheet_sort,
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
        listing->out_of_memory |= !add_shown(listing, &listing->shown[i], watch, &options);
    listing->scroll.count = (int)listing->tree.count;
    place_cursor(listing, find_anchor(listing), 1);
}

const struct line *listing_pinned(const struct listing *listing)
{
    if (listing->scroll.top >= listing->scroll.count)
        return NULL;
    const struct line *top = &listing->tree.lines[listing->scroll.top];
    const bool begins_part = top->kind == (top->section ? LINE_HEADING : LINE_TITLES);
    return begins_part && listing->scroll.top > 0 ? top - 1 : top;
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

static bool belongs(const struct line *line, enum group_id group, const struct card *card)
{
    return line->group == group && (!line->section || line->section->card == card);
}

/* The first line in sight before `end` that Enter leads on from, or else the top one. */
static int first_link(const struct listing *listing, int end)
{
    const struct scroll *scroll = &listing->scroll;
    for (int i = scroll->top; i < end && i < scroll->top + scroll->height; i++) {
        const struct line *line = &listing->tree.lines[i];
        if (line->sheet_row && *line->sheet_row->link)
            return i;
    }
    return scroll->top;
}

static void reveal(struct listing *listing, enum group_id group, const struct card *card)
{
    struct scroll *scroll = &listing->scroll;
    int heading = 0;
    while (heading < scroll->count && !belongs(&listing->tree.lines[heading], group, card))
        heading++;
    int end = heading;
    while (end < scroll->count && belongs(&listing->tree.lines[end], group, card))
        end++;
    if (heading > 0 && heading < end && (heading < scroll->top || end > scroll->top + scroll->height)) {
        scroll->top = card ? heading + 1 : heading; /* a card's heading is then pinned above the window */
        listing_select(listing, first_link(listing, end), 1);
    }
}

void listing_reveal(struct listing *listing, enum group_id group)
{
    reveal(listing, group, NULL);
}

void listing_reveal_card(struct listing *listing, const struct card *card)
{
    reveal(listing, GROUP_SHEETS, card);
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
