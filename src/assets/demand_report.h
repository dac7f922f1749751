/* The report on one demand, which `why` gives: its status, what to check, and its timeline. Safe on any thread. */
#ifndef ASSETS_DEMAND_REPORT_H
#define ASSETS_DEMAND_REPORT_H

#include "assets/why.h"

/* `ranking` has all the asset's demands. The report is the `number`th of `count`, from 1. */
void demand_report_add(struct tables *tables, const struct why_inputs *inputs, const struct demand_ranking *ranking,
                       const struct demand_ranking_entry *entry, size_t number, size_t count);

/* The latest demand of that world that began after `demand` and has finished with the asset itself; or NULL. */
const struct demand *demand_report_successor(const struct demand_ranking *ranking, const struct demand *demand);

#endif
