/* Finds the demands that a question is about, and chooses the demands to report on. */
#include "assets/why.h"

#include "assets/demand_report.h"
#include "base/text.h"
#include "base/xalloc.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_REPORTS = 8 };

static bool name_is(const char *asset, const char *text)
{
    return strcmp(asset, text) == 0;
}

static bool name_ends_in(const char *asset, const char *text)
{
    const size_t length = strlen(asset), end = strlen(text);
    return end <= length && strcasecmp(asset + length - end, text) == 0 &&
           (end == length || *text == '/' || asset[length - end - 1] == '/');
}

static bool has_match(const struct demand_view *view, name_matcher *matches, const char *text)
{
    for (size_t i = 0; i < view->list->count; i++)
        if (demand_is_seen(view->list->items[i], view) && matches(view->list->items[i]->asset, text))
            return true;
    return false;
}

/* The strictest way in which the text names any asset, so that "Hero" need not mean "HeroSword" too; or NULL. */
static name_matcher *find_matcher(const struct demand_view *view, const char *text)
{
    static name_matcher *const matchers[] = {name_is, name_ends_in, name_contains};
    for (size_t i = 0; i < COUNT_OF(matchers); i++)
        if (has_match(view, matchers[i], text))
            return matchers[i];
    return NULL;
}

/* Cuts " #ID" or " @WORLD" off the name and returns that suffix, or "". The whole name of an asset is never cut. */
static const char *cut_choice(const struct demand_view *view, char *name)
{
    if (has_match(view, name_is, name))
        return "";
    for (size_t at = strlen(name); at-- > 1;) {
        if (name[at - 1] == ' ' && (name[at] == '#' || name[at] == '@')) {
            name[at - 1] = '\0';
            return name + at;
        }
    }
    return "";
}

static bool is_chosen(const struct demand *demand, const char *choice)
{
    char id[24];
    snprintf(id, sizeof id, "#%" PRIu64, demand->id);
    return !*choice || (*choice == '@' ? strcasecmp(demand->world, choice + 1) == 0
                                       : demand->flags & DEMAND_HAS_ID && strcmp(id, choice) == 0);
}

static bool is_one_asset(const struct demand_ranking *ranking)
{
    for (size_t i = 1; i < ranking->count; i++)
        if (strcmp(ranking->entries[i].demand->asset, ranking->entries[0].demand->asset) != 0)
            return false;
    return true;
}

struct pick {
    const struct demand_ranking_entry *entries[MOST_REPORTS];
    size_t count;
};

static bool has_world(const struct pick *pick, const char *world)
{
    for (size_t i = 0; i < pick->count; i++)
        if (strcmp(pick->entries[i]->demand->world, world) == 0)
            return true;
    return false;
}

/* Each waiting demand, and for a world with none its latest demand. Artifacts count only if nothing has asked for them.
 */
static struct pick pick_demands(const struct demand_ranking *ranking, const char *choice)
{
    struct pick pick = {0};
    for (int asked = 1; asked >= 0 && pick.count == 0; asked--) {
        for (size_t i = 0; i < ranking->count && pick.count < MOST_REPORTS; i++) {
            const struct demand_ranking_entry *entry = &ranking->entries[i];
            if (demand_is_asked(entry->demand) == asked && is_chosen(entry->demand, choice) &&
                (entry->status <= DEMAND_PENDING || !asked || *choice == '#' ||
                 (!has_world(&pick, entry->demand->world) && !demand_report_successor(ranking, entry->demand))))
                pick.entries[pick.count++] = entry;
        }
    }
    return pick;
}

static bool answer_for_asset(struct tables *tables, const struct why_inputs *inputs,
                             const struct demand_ranking *ranking, const char *choice, struct error *error)
{
    const char *asset = ranking->entries[0].demand->asset;
    const struct pick pick = pick_demands(ranking, choice);
    if (pick.count == 0)
        return error_set(error, "'%.150s' has no demand %.100s; leave that out to see those that it has", asset,
                         choice);
    for (size_t i = 0; i < pick.count; i++)
        demand_report_add(tables, inputs, ranking, pick.entries[i], i + 1, pick.count);
    if (ranking->count > 1)
        demand_ranking_add_table(tables,
                                 (struct table){.name = "why_demands",
                                                .title = "All for this asset",
                                                .description = "'why ASSET #DEMAND' or 'why ASSET @WORLD' picks one"},
                                 ranking, &inputs->demands);
    return true;
}

static void ask_which(struct tables *tables, const struct demand_view *view, struct demand_ranking *ranking,
                      const char *name)
{
    demand_ranking_keep_one_for_each_asset(ranking);
    const struct table head = {.name = "why_demands", .title = "Which asset?"};
    table_say(demand_ranking_add_table(tables, head, ranking, view),
              "%zu assets have '%s' in their names. Give more of one, or press Enter.", ranking->count, name);
}

static bool no_such_asset(const struct demand_list *list, const char *name, struct error *error)
{
    const int64_t dropped = list->dropped_finished + list->dropped_unfinished;
    struct text or_dropped = {0};
    if (dropped > 0)
        text_append(&or_dropped, ", or it is among the %" PRId64 " demands that were dropped", dropped);
    return error_set(error,
                     "no asset's name holds '%.150s': nothing has asked for it%.100s; 'stat assets' lists the demands",
                     name, or_dropped.text);
}

static bool answer(struct tables *tables, const struct why_inputs *inputs, char *name, struct error *error)
{
    const struct demand_view *view = &inputs->demands;
    const char *choice = cut_choice(view, name);
    name_matcher *matches = find_matcher(view, name);
    struct demand_ranking ranking;
    if (!matches)
        return no_such_asset(view->list, name, error);
    demand_ranking_make(&ranking, view, matches, name);
    bool done = true;
    if (is_one_asset(&ranking))
        done = answer_for_asset(tables, inputs, &ranking, choice, error);
    else
        ask_which(tables, view, &ranking, name);
    free(ranking.entries);
    return done;
}

bool why_answer(struct tables *tables, const struct why_inputs *inputs, const char *question, struct error *error)
{
    if (inputs->demands.list->count == 0)
        return demand_ranking_no_demands(error);
    char *name = xcopy_text(question);
    const bool done = answer(tables, inputs, name, error);
    free(name);
    return done;
}
