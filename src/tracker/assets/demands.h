/* The demands for assets and their events (wire/assets.h). They are kept in the segment alone, so a forked child begins
 * with none. Any thread that is busy, with the tracker on; each call takes a lock. */
#ifndef TRACKER_ASSETS_DEMANDS_H
#define TRACKER_ASSETS_DEMANDS_H

#include "wire/assets.h"

/* What llm_demand holds: all that a slot begins with, so that a demand can come back after it has lost its slot. */
struct demand_handle {
    uint64_t generation; /* first, where <llm/asset.h> reads it */
    uint64_t serial;     /* 0 for none */
    uint64_t id, entity;
    int64_t began;
    uint32_t asset, revision, target, world;
};

/* Gives it its serial, and that as its id if it has none. */
void demands_begin(struct demand_handle *demand);

/* Fills in what the event leaves out. */
void demands_record(const struct demand_handle *demand, const llm_asset_event *event);

void demands_hold(const struct demand_handle *demand, llm_reason reason);

/* An engine may ask each frame, so an answer that changes nothing is not recorded again. */
void demands_commit(const struct demand_handle *demand, llm_commit answer, llm_ready ready);

void demands_after_fork(void);

#endif
