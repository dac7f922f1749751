#include "console/listing.h"

#include <stdlib.h>
#include <string.h>

void listing_free(struct listing *listing)
{
    folds_set_all(&listing->folds, false);
    tree_free(&listing->tree);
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

void listing_build(struct listing *listing, const struct watch *watch, const char *filter)
{
    const struct tree_options options = {.sort = listing->sort,
                                         .reverse = listing->reverse,
                                         .max_per_level = listing->max_per_group,
                                         .filter = filter,
                                         .folds = &listing->folds,
                                         .baseline = &watch->mark};
    tree_clear(&listing->tree);
    listing->out_of_memory = false;
    for (size_t i = 0; watch->source && i < listing->shown_count; i++)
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
    if (heading > 0 && (heading < scroll->top || heading + 2 >= scroll->top + scroll->height)) {
        scroll->top = heading;
        listing_select(listing, heading, 1);
    }
}

void listing_rewind(struct listing *listing)
{
    free(listing->anchor.path);
    listing->anchor.path = NULL;
    listing->anchor.chosen = false;
    listing->scroll.top = listing->scroll.cursor = 0;
}
