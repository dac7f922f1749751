/* The views of demands for assets. */
#include "assets/why.h"
#include "console/commands/actions.h"
#include "console/state.h"
#include "source/source_demands.h"

#include <string.h>
#include <strings.h>

static struct demand_view demands_of(const struct watch *watch)
{
    struct demand_view view = source_demand_view(watch->source, watch_moment(watch));
    view.looks_back = watch_moment(watch) != &watch->latest && !view.has_ended;
    return view;
}

bool make_assets(const struct watch *watch, const char *argument, struct sheets *sheets, struct error *error)
{
    const struct demand_view view = demands_of(watch);
    if (roster_make_view(sheets, &view, watch_moment(watch), argument, error))
        return true;
    if (view.list->count > 0 || (!watch_is_live(watch) && !source_follows_logs(watch->source)))
        return false;
    /* They may yet come. */
    sheet_say(SHEET_ADD(sheets, .name = "demands", .title = "Assets"), "So far %s.", error->text);
    return true;
}

bool make_why(const struct watch *watch, const char *argument, struct sheets *sheets, struct error *error)
{
    const struct evidence evidence = {
        .demands = demands_of(watch), .moment = watch_moment(watch), .timing = source_timing(watch->source)};
    return why_answer(sheets, &evidence, argument, error);
}

/* A path is offered a folder at a time, and its last part too, since that is what people remember. */
void offer_assets(struct console *console, struct offers *offers)
{
    const char *typed = offers_argument(offers);
    if (!typed || !console->watch.source)
        return;
    const size_t length = strlen(typed);
    const struct demand_list *list = source_demands(console->watch.source);
    for (size_t i = 0; i < list->count; i++) {
        const char *asset = list->items[i]->asset, *leaf = strrchr(asset, '/');
        if (strncasecmp(asset, typed, length) == 0) {
            const size_t folder = length + (asset[length] == '/');
            const size_t end = folder + strcspn(asset + folder, "/");
            offer(offers, "%.*s", (int)end + (asset[end] == '/'), asset);
        } else if (leaf && strncasecmp(leaf + 1, typed, length) == 0) {
            offer(offers, "%s", leaf + 1);
        }
    }
}
