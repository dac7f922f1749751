#include "console/view_stack.h"

#include "base/xalloc.h"
#include "console/views/columns.h"
#include "source/source_loading.h"

#include <stdlib.h>
#include <string.h>

void view_stack_free(struct view_stack *views)
{
    view_stack_leave_calls(views);
    view_stack_hide_all(views);
    free(views->asked_at.path);
    folds_set_all(&views->folds, false);
    tree_free(&views->tree);
    budget_state_clear(&views->budget_state);
}

bool view_stack_shows(const struct view_stack *views, enum group_id group)
{
    for (size_t i = 0; i < views->shown_count; i++)
        if (views->shown[i].group == group)
            return true;
    return false;
}

/* The lines go with an open view, since they point into it. */
static void hide(struct view_stack *views, enum group_id group, const struct open_view *open_view)
{
    size_t kept = 0;
    for (size_t i = 0; i < views->shown_count; i++) {
        if (views->shown[i].group != group || views->shown[i].open_view != open_view) {
            views->shown[kept++] = views->shown[i];
        } else if (open_view) {
            open_view_close(views->shown[i].open_view);
            tree_clear(&views->tree);
            views->scroll.count = 0;
        }
    }
    views->shown_count = kept;
}

void view_stack_show(struct view_stack *views, enum group_id group, bool shown)
{
    if (!shown)
        hide(views, group, NULL);
    else if (!view_stack_shows(views, group))
        views->shown[views->shown_count++] = (struct shown){.group = group};
}

static void hide_shown(struct view_stack *views)
{
    while (views->shown_count > 0)
        hide(views, views->shown->group, views->shown->open_view);
    view_stack_rewind(views);
}

void view_stack_hide_all(struct view_stack *views)
{
    while (views->back_stack)
        view_stack_return(views);
    hide_shown(views);
}

/* Leaves the cursor at the top, with no filter. */
static void save_position(struct view_stack *views, struct saved_position *saved)
{
    *saved = (struct saved_position){views->anchor, views->scroll.top, .cursor = views->scroll.cursor};
    memcpy(saved->filter, views->filter, FILTER_SIZE);
    views->filter[0] = '\0';
    views->anchor.path = NULL;
    view_stack_rewind(views);
}

static void restore_position(struct view_stack *views, const struct saved_position *saved)
{
    free(views->anchor.path);
    views->anchor = saved->anchor;
    views->scroll.top = saved->top;
    views->scroll.cursor = saved->cursor;
    memcpy(views->filter, saved->filter, FILTER_SIZE);
}

void view_stack_set_aside(struct view_stack *views)
{
    struct back_stack *back_stack = xalloc(1, sizeof *back_stack);
    *back_stack = (struct back_stack){.earlier = views->back_stack, .shown_count = views->shown_count};
    memcpy(back_stack->shown, views->shown, sizeof back_stack->shown);
    save_position(views, &back_stack->position);
    views->back_stack = back_stack;
    views->shown_count = 0;
}

void view_stack_return(struct view_stack *views)
{
    struct back_stack *back_stack = views->back_stack;
    hide_shown(views);
    memcpy(views->shown, back_stack->shown, sizeof views->shown);
    views->shown_count = back_stack->shown_count;
    restore_position(views, &back_stack->position);
    views->back_stack = back_stack->earlier;
    free(back_stack);
}

bool view_stack_leads_back(const struct view_stack *views)
{
    return views->calls.shown || view_stack_answer(views) || views->back_stack;
}

const struct open_view *view_stack_open_view(const struct view_stack *views, const struct table_view *view,
                                             const char *argument)
{
    for (size_t i = 0; i < views->shown_count; i++)
        if (open_view_is(views->shown[i].open_view, view, argument))
            return views->shown[i].open_view;
    return NULL;
}

const struct open_view *view_stack_answer(const struct view_stack *views)
{
    for (size_t i = views->shown_count; i-- > 0;)
        if (open_view_is_answer(views->shown[i].open_view))
            return views->shown[i].open_view;
    return NULL;
}

bool view_stack_is_full(const struct view_stack *views)
{
    size_t open_views = 0;
    for (size_t i = 0; i < views->shown_count; i++)
        open_views += views->shown[i].open_view != NULL;
    return open_views == MAX_OPEN_VIEWS;
}

void view_stack_add(struct view_stack *views, struct open_view *open_view)
{
    views->shown[views->shown_count++] = (struct shown){GROUP_TABLES, open_view};
}

void view_stack_close_open_view(struct view_stack *views, const struct open_view *open_view)
{
    hide(views, GROUP_TABLES, open_view);
}

void view_stack_note_question(struct view_stack *views)
{
    if (view_stack_answer(views))
        return;
    free(views->asked_at.path);
    views->asked_at = views->anchor;
    views->asked_at.path = views->anchor.path ? xcopy_text(views->anchor.path) : NULL;
    views->asked_top = views->scroll.top;
}

void view_stack_close_answer(struct view_stack *views)
{
    view_stack_close_open_view(views, view_stack_answer(views));
    free(views->anchor.path);
    views->anchor = views->asked_at;
    views->scroll.cursor = views->scroll.top = views->asked_top;
    views->asked_at = (struct anchor){0};
}

/* The first line from `index` on in that direction that the cursor may stand on, or -1. */
static int find_selectable(const struct view_stack *views, int index, int direction)
{
    for (; index >= 0 && index < views->scroll.count; index += direction) {
        const enum line_kind kind = views->tree.lines[index].kind;
        if (kind != LINE_HEADING && kind != LINE_DIVIDER && kind != LINE_TITLES)
            return index;
    }
    return -1;
}

static void place_cursor(struct view_stack *views, int index, int direction)
{
    struct scroll *scroll = &views->scroll;
    index = clamp(index, 0, scroll->count - 1);
    scroll->cursor = find_selectable(views, index, direction);
    if (scroll->cursor < 0)
        scroll->cursor = find_selectable(views, index, -direction);
    if (find_selectable(views, scroll->cursor - 1, -1) < 0)
        scroll->top = 0;
    scroll_settle(scroll);
    if (scroll->height == 0) /* nothing has been drawn yet */
        scroll->top = 0;

    const struct line *line = view_stack_selected(views);
    free(views->anchor.path);
    views->anchor.path = line ? xcopy_text(line->path) : NULL;
    if (line) {
        views->anchor.group = line->group;
        views->anchor.kind = line->kind;
    }
}

static int find_anchor(const struct view_stack *views)
{
    for (int i = 0; views->anchor.path && i < views->scroll.count; i++) {
        const struct line *line = &views->tree.lines[i];
        if (line->group == views->anchor.group && line->kind == views->anchor.kind &&
            strcmp(line->path, views->anchor.path) == 0)
            return views->anchor.chosen || i < views->scroll.top + views->scroll.height ? i : 0;
    }
    return views->anchor.chosen ? views->scroll.cursor : 0;
}

static void build_call_tree(struct call_view *calls, struct source *source, const struct snapshot *snapshot)
{
    struct profile profile = {0};
    call_subject_profile(&profile, &calls->subject, source, snapshot, calls->origin.by_calls);
    call_tree_build(&calls->tree, &profile, calls->subject.group == GROUP_PLATFORM);
    calls->tree.rows.has_allocations = snapshot->has_allocations && calls->origin.by_calls;
    calls->tree.rows.has_resident = snapshot->has_resident;
    calls->tree.rows.resident_error = snapshot->resident_error;
    profile_free(&profile);
}

static bool is_same_origin(const struct call_origin *a, const struct call_origin *b)
{
    return a->usages == b->usages && a->usage_count == b->usage_count && a->time == b->time &&
           a->mark_time == b->mark_time && a->has_lines == b->has_lines && a->by_calls == b->by_calls;
}

static void refresh_calls(struct call_view *calls, const struct session *session, bool by_calls)
{
    const struct snapshot *snapshot = session_snapshot(session);
    /* A snapshot from before an exec has stacks that the source no longer knows. */
    const struct snapshot none = {0}, *known = snapshot->started == session->latest.started ? snapshot : &none;
    const struct call_origin origin = {.usages = snapshot->function_usages,
                                       .usage_count = snapshot->function_usage_count,
                                       .time = snapshot->time,
                                       .mark_time = session->mark.set ? session->mark.snapshot.time : UNAVAILABLE,
                                       .has_lines = source_load_lines(session->source),
                                       .by_calls = by_calls};
    if (is_same_origin(&origin, &calls->origin))
        return;
    calls->origin = origin;
    baseline_clear(&calls->mark);
    if (session->mark.set && session->mark.snapshot.started == session->latest.started) {
        build_call_tree(calls, session->source, &session->mark.snapshot);
        baseline_set(&calls->mark, &calls->tree.rows);
    }
    build_call_tree(calls, session->source, known);
}

static void add_calls(struct view_stack *views, const struct session *session, struct tree_options options)
{
    struct call_view *calls = &views->calls;
    if (!session_is_seeking(session))
        refresh_calls(calls, session, tree_is_calls(options.sort));
    options.calls = &calls->tree;
    options.auto_expand = options.height = 0;
    options.result = NULL;
    options.pace = NULL;
    options.folds = &calls->folds;
    options.baseline = &calls->mark;
    tree_add_group(&views->tree, &calls->tree.rows, calls->tree.group, &options);
}

/* The user's own limit and a filter go before the view's. */
static size_t row_limit_of(const struct view_stack *views, const struct shown *shown)
{
    const size_t brief = shown->open_view->view->rows_above_others;
    const bool is_last = shown == &views->shown[views->shown_count - 1];
    const bool is_brief =
        brief > 0 && !is_last && !*views->filter && views->width > 0 && views->max_per_group == DEFAULT_MAX_PER_GROUP;
    return is_brief ? brief : views->max_per_group;
}

static void add_shown(struct view_stack *views, const struct shown *shown, const struct session *session,
                      const struct tree_options *options)
{
    if (shown->open_view) {
        open_view_refresh(shown->open_view, session);
        struct tree_options own = *options;
        own.max_per_level = row_limit_of(views, shown);
        view_stack_add_open_view(views, shown->open_view, &own);
        return;
    }
    /* The groups share their columns, whose titles need repeating only after a table. */
    struct line titles = tree_blank_line(LINE_TITLES, "");
    titles.group = shown->group;
    if (shown != views->shown && shown[-1].open_view)
        tree_add_line(&views->tree, &titles);
    tree_add_group(&views->tree, session_snapshot(session), shown->group, options);
}

void view_stack_build(struct view_stack *views, const struct session *session, const char *filter)
{
    if (!views->is_refresh)
        views->held = (struct held_layout){0};
    const struct tree_options options = {.sort = views->sort,
                                         .resident_groups = views->held.resident_groups,
                                         .table_sort = views->table_sort,
                                         .reverse = views->reverse,
                                         .max_per_level = views->max_per_group,
                                         .auto_expand = views->auto_expand,
                                         .height = (size_t)views->fitted_height,
                                         .filter = filter,
                                         .pace = &session->pace,
                                         .result = &views->budget_state.result,
                                         .folds = &views->folds,
                                         .baseline = &session->mark};
    if (session->source)
        budget_state_judge(&views->budget_state, session_run_snapshot(session));
    tree_clear(&views->tree);
    if (views->calls.shown)
        add_calls(views, session, options);
    for (size_t i = 0; session->source && !views->calls.shown && i < views->shown_count; i++)
        add_shown(views, &views->shown[i], session, &options);
    if (session->source)
        columns_lay_out_groups(views, session_trends(session));
    views->scroll.count = (int)views->tree.count;
    place_cursor(views, find_anchor(views), 1);
}

const struct line *view_stack_pinned(const struct view_stack *views)
{
    if (views->scroll.top >= views->scroll.count)
        return NULL;
    const struct line *top = &views->tree.lines[views->scroll.top];
    const bool begins_part = top->kind == (top->section ? LINE_HEADING : LINE_TITLES);
    return begins_part && views->scroll.top > 0 ? top - 1 : top;
}

const struct line *view_stack_selected(const struct view_stack *views)
{
    return views->scroll.cursor < views->scroll.count ? &views->tree.lines[views->scroll.cursor] : NULL;
}

void view_stack_select(struct view_stack *views, int index, int direction)
{
    views->anchor.chosen = true;
    place_cursor(views, index, direction < 0 ? -1 : 1);
}

static bool belongs(const struct line *line, enum group_id group, const struct open_view *open_view)
{
    return line->group == group && (!line->section || line->section->open_view == open_view);
}

/* The first line from the top of the window to `end` that Enter leads on from, or else the top line. */
static int first_link(const struct view_stack *views, int end)
{
    const struct scroll *scroll = &views->scroll;
    for (int i = scroll->top; i < end; i++) {
        const struct line *line = &views->tree.lines[i];
        if (line->table_row && *line->table_row->link)
            return i;
    }
    return scroll->top;
}

void view_stack_select_first_link(struct view_stack *views)
{
    view_stack_select(views, first_link(views, views->scroll.count), 1);
}

static void reveal(struct view_stack *views, enum group_id group, const struct open_view *open_view)
{
    struct scroll *scroll = &views->scroll;
    int heading = 0;
    while (heading < scroll->count && !belongs(&views->tree.lines[heading], group, open_view))
        heading++;
    int end = heading;
    while (end < scroll->count && belongs(&views->tree.lines[end], group, open_view))
        end++;
    if (heading > 0 && heading < end && (heading < scroll->top || end > scroll->top + scroll->height)) {
        scroll->top = open_view ? heading + 1 : heading; /* a view's heading is then pinned above the window */
        view_stack_select(views, first_link(views, clamp(end, 0, scroll->top + scroll->height)), 1);
    }
}

void view_stack_reveal(struct view_stack *views, enum group_id group)
{
    reveal(views, group, NULL);
}

void view_stack_reveal_open_view(struct view_stack *views, const struct open_view *open_view)
{
    reveal(views, GROUP_TABLES, open_view);
}

void view_stack_enter_calls(struct view_stack *views, const struct call_subject *subject)
{
    struct call_view *calls = &views->calls;
    view_stack_leave_calls(views);
    *calls = (struct call_view){.shown = true, .subject = *subject};
    save_position(views, &calls->among_groups);
}

void view_stack_leave_calls(struct view_stack *views)
{
    struct call_view *calls = &views->calls;
    if (!calls->shown)
        return;
    restore_position(views, &calls->among_groups);
    tree_clear(&views->tree);
    views->scroll.count = 0;
    call_tree_free(&calls->tree);
    baseline_clear(&calls->mark);
    folds_set_all(&calls->folds, false);
    calls->shown = false;
}

struct folds *view_stack_folds(struct view_stack *views)
{
    return views->calls.shown ? &views->calls.folds : &views->folds;
}

void view_stack_rewind(struct view_stack *views)
{
    free(views->anchor.path);
    views->anchor.path = NULL;
    views->anchor.chosen = false;
    views->scroll.top = views->scroll.cursor = 0;
}
