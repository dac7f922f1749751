#include "assets/logs/join.h"

#include "assets/logs/logged.h"
#include "base/bounds.h"
#include "base/order.h"
#include "base/xalloc.h"

#include <stdlib.h>
#include <string.h>

struct member {
    const struct demand *demand;
    bool is_merged; /* into another demand, so it has no row of its own */
};

struct range {
    struct member *first, *end;
};

/* A demand with room for the stages that logs add to it. */
struct joined_demand {
    struct demand demand;
    struct demand_event events[DEMAND_MAX_EVENTS];
};

static int compare_artifacts(const struct demand *a, const struct demand *b)
{
    int order = strcmp(a->asset, b->asset);
    order = order ? order : strcmp(a->revision, b->revision);
    return order ? order : strcmp(a->target, b->target);
}

/* Within an artifact and an id, less specific records come first, and a log's record just before the program's. */
static int compare_members(const void *left, const void *right)
{
    const struct demand *a = ((const struct member *)left)->demand, *b = ((const struct member *)right)->demand;
    int order = compare_artifacts(a, b);
    order = order ? order : COMPARE(a->flags & DEMAND_HAS_ID, b->flags & DEMAND_HAS_ID);
    order = order ? order : COMPARE(a->id, b->id);
    order = order ? order : COMPARE(a->flags & DEMAND_HAS_GENERATION, b->flags & DEMAND_HAS_GENERATION);
    order = order ? order : COMPARE(a->generation, b->generation);
    order = order ? order : strcmp(a->world, b->world);
    return order ? order : COMPARE(b->flags & DEMAND_IS_LOGGED, a->flags & DEMAND_IS_LOGGED);
}

static bool is_logged(const struct demand *demand)
{
    return demand->flags & DEMAND_IS_LOGGED;
}

static bool have_one_id(const struct demand *a, const struct demand *b)
{
    return (a->flags & DEMAND_HAS_ID) == (b->flags & DEMAND_HAS_ID) && a->id == b->id;
}

/* Whether a logged record is about this very demand: it has its id, and nothing else that it says differs. */
static bool describes(const struct demand *record, const struct demand *demand)
{
    return is_logged(record) && demand_is_asked(record) && have_one_id(record, demand) &&
           (!(record->flags & DEMAND_HAS_GENERATION) || record->generation == demand->generation) &&
           (!*record->world || strcmp(record->world, demand->world) == 0);
}

static void begin_joining(struct joined_demand *joined, const struct demand *demand)
{
    joined->demand = *demand;
    joined->demand.events = memcpy(joined->events, demand->events, demand->event_count * sizeof *joined->events);
}

static void merge_events(struct joined_demand *joined, const struct demand *from, bool as_shared)
{
    struct demand *demand = &joined->demand;
    for (size_t i = 0; i < from->event_count; i++) {
        struct demand_event event = from->events[i];
        const size_t before = demand->event_count;
        event.is_shared |= as_shared;
        logged_add_event(joined->events, &demand->event_count, DEMAND_MAX_EVENTS, &event);
        demand->faults += event.is_fault && demand->event_count > before;
    }
}

/* Merges two logs' records of a demand. For a demand of the program's, a log's stages count as the artifact's. */
static void merge_log_record(struct joined_demand *joined, const struct demand *log_record)
{
    struct demand *demand = &joined->demand;
    merge_events(joined, log_record, !is_logged(demand));
    if (!is_logged(demand))
        return;
    demand->began = smaller(demand->began, log_record->began);
    demand->entity = *demand->entity ? demand->entity : log_record->entity;
    logged_mark_faults(joined->events, demand->event_count, &demand->faults);
}

/* Two records can describe the member: the least specific with its id, and the record just before it. */
static void find_log_records(struct member *member, struct member *first_with_id, struct member *log_records[2])
{
    const bool has_earlier = member > first_with_id;
    log_records[0] = has_earlier && describes(first_with_id->demand, member->demand) ? first_with_id : NULL;
    log_records[1] = has_earlier && describes(member[-1].demand, member->demand) ? member - 1 : NULL;
}

static bool is_about_the_artifact_alone(const struct demand *record)
{
    return record->last_good <= LLM_ASSET_INSTALLED &&
           (record->state == record->last_good || record->state == LLM_ASSET_FAILED);
}

/* Gathers the stages that all the artifact's demands share. A patcher need not know the program's ids, so what it says
 * under another id counts too. */
static void gather_shared(struct range artifact, struct joined_demand *shared)
{
    bool is_asked = false, is_the_programs = false;
    struct member *first_with_id = artifact.first;
    for (struct member *member = artifact.first; member < artifact.end; member++) {
        struct member *log_records[2];
        first_with_id = have_one_id(first_with_id->demand, member->demand) ? first_with_id : member;
        find_log_records(member, first_with_id, log_records);
        for (size_t i = 0; i < COUNT_OF(log_records); i++)
            if (log_records[i])
                log_records[i]->is_merged = true;
        is_asked |= demand_is_asked(member->demand);
        is_the_programs |= !is_logged(member->demand);
    }
    shared->demand = (struct demand){.events = shared->events};
    for (struct member *member = artifact.first; member < artifact.end; member++) {
        const struct demand *record = member->demand;
        if (!demand_is_asked(record)) {
            merge_events(shared, record, true);
            member->is_merged = is_asked || member + 1 < artifact.end;
        } else if (is_the_programs && is_logged(record) && !member->is_merged && is_about_the_artifact_alone(record)) {
            merge_events(shared, record, true);
            member->is_merged = true;
        }
    }
}

/* When a log last said that it was built or has come further; -1 if none does. */
static int64_t time_built(const struct demand *demand)
{
    int64_t time = -1;
    for (const struct demand_event *event = demand->events; event < demand->events + demand->event_count; event++)
        if ((event->is_shared || is_logged(demand)) && !event->is_fault && event->to >= LLM_ASSET_ARTIFACT_BUILT &&
            event->to <= LLM_ASSET_INSTALLED)
            time = larger(time, event->end);
    return time;
}

static void add_item(struct join *join, const struct demand *original, const struct demand *joined)
{
    const struct demand *item = original;
    if (joined->event_count != original->event_count || joined->event_count == DEMAND_MAX_EVENTS ||
        joined->built_target != original->built_target) {
        XRESERVE(join->copies, join->copy_capacity, join->copy_count + 1);
        item = join->copies[join->copy_count++] = demand_copy(joined);
    }
    join->items[join->list.count++] = item;
}

/* `built` is the asset's latest build, of any artifact, or NULL. */
static void join_artifact(struct join *join, struct range artifact, const struct demand *built)
{
    struct joined_demand shared, joined;
    gather_shared(artifact, &shared);
    bool is_built = false;
    for (const struct member *member = artifact.first; !is_built && member < artifact.end; member++)
        is_built = time_built(member->demand) >= 0;

    struct member *first_with_id = artifact.first;
    for (struct member *member = artifact.first; member < artifact.end; member++) {
        struct member *log_records[2];
        first_with_id = have_one_id(first_with_id->demand, member->demand) ? first_with_id : member;
        if (member->is_merged)
            continue;
        find_log_records(member, first_with_id, log_records);
        begin_joining(&joined, member->demand);
        for (size_t i = 0; i < COUNT_OF(log_records); i++)
            if (log_records[i])
                merge_log_record(&joined, log_records[i]->demand);
        merge_events(&joined, &shared.demand, true);
        for (size_t i = 0; !demand_is_asked(member->demand) && i < joined.demand.event_count; i++)
            joined.demand.began = smaller(joined.demand.began, joined.events[i].begin);
        if (built && demand_is_asked(member->demand)) {
            joined.demand.built_revision = is_built ? NULL : built->revision;
            joined.demand.built_target = is_built ? NULL : built->target;
        }
        add_item(join, member->demand, &joined.demand);
    }
}

static void join_asset(struct join *join, struct range asset)
{
    const struct demand *built = NULL;
    int64_t latest = -1;
    for (const struct member *member = asset.first; member < asset.end; member++) {
        const int64_t time = time_built(member->demand);
        built = time > latest ? member->demand : built;
        latest = larger(latest, time);
    }
    for (struct range artifact = {asset.first, asset.first}; artifact.end < asset.end; artifact.first = artifact.end) {
        while (artifact.end < asset.end && compare_artifacts(artifact.first->demand, artifact.end->demand) == 0)
            artifact.end++;
        join_artifact(join, artifact, built);
    }
}

static void join_all(struct join *join, const struct demand_list *own, const struct demand_list *logged)
{
    const size_t count = own->count + logged->count;
    struct member *members = xalloc(count + 1, sizeof *members);
    XRESERVE(join->items, join->item_capacity, count);
    for (size_t i = 0; i < count; i++)
        members[i].demand = i < own->count ? own->items[i] : logged->items[i - own->count];
    qsort(members, count, sizeof *members, compare_members);
    for (struct range asset = {members, members}; asset.end < members + count; asset.first = asset.end) {
        while (asset.end < members + count && strcmp(asset.first->demand->asset, asset.end->demand->asset) == 0)
            asset.end++;
        join_asset(join, asset);
    }
    mem_free(members);
}

static void add_warnings(struct join *join, const struct demand_list *from)
{
    for (size_t i = 0; i < from->warning_count && join->list.warning_count < DEMAND_LIST_MAX_WARNINGS; i++)
        join->warnings[join->list.warning_count++] = from->warnings[i];
}

static void free_copies(struct join *join)
{
    while (join->copy_count > 0)
        mem_free(join->copies[--join->copy_count]);
}

void join_update(struct join *join, const struct demand_list *own, const struct demand_list *logged)
{
    if (join->versions[0] == own->version && join->versions[1] == logged->version)
        return;
    join->versions[0] = own->version;
    join->versions[1] = logged->version;
    free_copies(join);
    join->list = (struct demand_list){.version = own->version + logged->version,
                                      .dropped_finished = own->dropped_finished + logged->dropped_finished,
                                      .dropped_unfinished = own->dropped_unfinished + logged->dropped_unfinished,
                                      .warnings = join->warnings};
    add_warnings(join, own);
    add_warnings(join, logged);
    join_all(join, own, logged);
    join->list.items = join->items;
}

void join_free(struct join *join)
{
    free_copies(join);
    mem_free(join->copies);
    mem_free(join->items);
}
