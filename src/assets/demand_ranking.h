/* The list of demands, the most urgent first: `stat assets`. Safe on any thread. */
#ifndef ASSETS_DEMAND_RANKING_H
#define ASSETS_DEMAND_RANKING_H

#include "assets/demand_status.h"

/* A demand with its status at the view's time. */
struct demand_ranking_entry {
    const struct demand *demand; /* in its latest state; pass it through demand_seen */
    enum demand_status status;
    int64_t changed;
};

struct demand_ranking {
    struct demand_ranking_entry *entries;
    size_t count;
    bool is_by_asset; /* so a row leads to all of its asset's demands */
};

typedef bool name_matcher(const char *asset, const char *text);

/* Ranks the demands whose asset `matches` the text. The caller frees `entries`. */
void demand_ranking_make(struct demand_ranking *ranking, const struct demand_view *view, name_matcher *matches,
                         const char *text);

/* Keeps each asset's most urgent demand. */
void demand_ranking_keep_one_for_each_asset(struct demand_ranking *ranking);

/* In any letter case. */
bool name_contains(const char *asset, const char *text);

/* Adds a row for each entry, up to a few thousand, to a table with the head's name, title and description. */
struct table *demand_ranking_add_table(struct tables *tables, struct table head, const struct demand_ranking *ranking,
                                       const struct demand_view *view);

/* All tables of `stat assets`, for the assets whose names contain `text`. The stages are the snapshot's, if it has
 * them. */
bool demand_ranking_make_view(struct tables *tables, const struct demand_view *view, const struct snapshot *snapshot,
                              const char *text, struct error *error);

/* Sets the error for a view with no demand at all. */
bool demand_ranking_no_demands(struct error *error);

#endif
