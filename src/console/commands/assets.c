/* The views of demands for assets. */
#include "assets/why.h"
#include "console/commands/actions.h"
#include "console/state.h"
#include "source/source_demands.h"

#include <string.h>
#include <strings.h>

static struct demand_view demands_of(const struct session *session)
{
    struct demand_view view = source_demand_view(session->source, session_run_snapshot(session));
    view.looks_back = !session_runs_to_latest(session) && !view.has_ended;
    return view;
}

bool make_assets(const struct session *session, const char *argument, struct tables *tables, struct error *error)
{
    const struct demand_view view = demands_of(session);
    if (demand_ranking_make_view(tables, &view, session_run_snapshot(session), argument, error))
        return true;
    if (view.list->count > 0 || (!session_is_live(session) && !source_follows_logs(session->source)))
        return false;
    /* Demands may yet come. */
    table_say(TABLE_ADD(tables, .name = "demands", .title = "Assets"), "So far %s.", error->text);
    return true;
}

bool make_why(const struct session *session, const char *argument, struct tables *tables, struct error *error)
{
    const struct why_inputs inputs = {.demands = demands_of(session),
                                      .snapshot = session_run_snapshot(session),
                                      .timing = source_timing(session->source)};
    return why_answer(tables, &inputs, argument, error);
}

/* A path is completed a folder at a time, and its last part too, since that is what people remember. */
void complete_assets(struct console *console, struct completer *completer)
{
    const char *typed = complete_typed_argument(completer);
    if (!typed || !console->session.source)
        return;
    const size_t length = strlen(typed);
    const struct demand_list *list = source_demands(console->session.source);
    for (size_t i = 0; i < list->count; i++) {
        const char *asset = list->items[i]->asset, *leaf = strrchr(asset, '/');
        if (strncasecmp(asset, typed, length) == 0) {
            const size_t folder = length + (asset[length] == '/');
            const size_t end = folder + strcspn(asset + folder, "/");
            complete_add(completer, "%.*s", (int)end + (asset[end] == '/'), asset);
        } else if (leaf && strncasecmp(leaf + 1, typed, length) == 0) {
            complete_add(completer, "%s", leaf + 1);
        }
    }
}
