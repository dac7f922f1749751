#include "session/overlay.h"

#include "base/bounds.h"
#include "base/string_arena.h"
#include "base/xalloc.h"
#include "session/code_rows.h"
#include "session/mirror_rows.h"

#include <string.h>

/* Gives the view its own copy of the group's rows, which it may then change. */
static struct group *unshare(struct overlay *overlay, enum group_id id)
{
    struct group *group = &overlay->view.groups[id], *copy = &overlay->copies[id];
    XRESERVE(copy->rows, copy->capacity, group->count);
    if (group->count > 0)
        memmove(copy->rows, group->rows, group->count * sizeof *group->rows);
    group->rows = copy->rows;
    group->capacity = copy->capacity;
    return group;
}

const struct snapshot *overlay_show(struct overlay *overlay, const struct snapshot *snapshot)
{
    struct snapshot *view = &overlay->view;
    *view = *snapshot;
    const bool has_parts = mirror_rows_needed(snapshot);
    if (view->function_usage_count == 0 && !has_parts)
        return view;

    for (enum group_id id = GROUP_DEFAULT; id <= GROUP_PLATFORM; id++)
        unshare(overlay, id);
    string_arena_clear(overlay->text);
    view->text = overlay->text;
    code_rows_add(view);
    if (has_parts)
        mirror_rows_add(view);

    /* Growing may have moved these. */
    overlay->text = view->text;
    for (enum group_id id = GROUP_DEFAULT; id <= GROUP_PLATFORM; id++)
        overlay->copies[id] = view->groups[id];
    return view;
}

void overlay_raise_peaks(struct overlay *overlay, const struct trends *trends)
{
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        const struct group *group = unshare(overlay, id);
        for (size_t i = 0; i < group->count; i++) {
            struct row *row = &group->rows[i];
            int64_t highest;
            trends_read(trends, TRENDS_ALL, id, row->name, TRENDS_WHOLE, &highest, 1);
            if (row->peak != UNAVAILABLE)
                row->peak = larger(row->peak, highest);
        }
    }
}

void overlay_free(struct overlay *overlay)
{
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        mem_free(overlay->copies[id].rows);
    string_arena_free(overlay->text);
    *overlay = (struct overlay){0};
}
