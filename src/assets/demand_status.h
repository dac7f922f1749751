/* Which demands need attention, and the tables that sum up a list of them. Safe on any thread. */
#ifndef ASSETS_DEMAND_STATUS_H
#define ASSETS_DEMAND_STATUS_H

#include "assets/demand.h"
#include "base/clock.h"
#include "snapshot/table.h"

#define DEMAND_STUCK_AFTER (2 * SECOND)

#define ASSET_COUNTS_TABLE "assets"
#define ASSET_STAGES_TABLE "assets_stages"

/* A list, and the time at which it is judged. */
struct demand_view {
    const struct demand_list *list;
    int64_t now;
    bool has_ended;  /* the program has ended, so no demand will move again */
    bool looks_back; /* `now` lies in the past, and what came after it is left out */
};

/* The most urgent first. */
enum demand_status {
    DEMAND_STUCK, /* unfinished, and Failed, Stale, silent for DEMAND_STUCK_AFTER, or left by a program that ended */
    DEMAND_PENDING,
    DEMAND_FALLBACK, /* finished, with something else in the asset's place */
    DEMAND_FINISHED,
    DEMAND_UNASKED, /* demand_is_idle_artifact */
    DEMAND_STATUS_COUNT,
};

enum demand_status demand_status(const struct demand *demand, const struct demand_view *view);
const char *demand_status_name(enum demand_status status);

static inline bool demand_is_seen(const struct demand *demand, const struct demand_view *view)
{
    return !view->looks_back || demand->began <= view->now;
}

/* A shallow copy, as it was at the view's time. */
static inline struct demand demand_seen(const struct demand *demand, const struct demand_view *view)
{
    return view->looks_back ? demand_as_of(demand, view->now) : *demand;
}

/* Since its last event. */
static inline int64_t demand_wait(const struct demand *demand, const struct demand_view *view)
{
    return view->now > demand->changed ? view->now - demand->changed : 0;
}

struct demand_counts {
    int64_t by_status[DEMAND_STATUS_COUNT];
    int64_t all, faults;
};

struct demand_counts demand_status_count(const struct demand_view *view);

void demand_status_add_counts(struct tables *tables, const struct demand_view *view);

/* The nearest-rank percentiles of each stage's length. A stage that demands share counts once. */
void demand_status_add_stages(struct tables *tables, const struct demand_view *view);

#endif
