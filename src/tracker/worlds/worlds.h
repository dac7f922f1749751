/* The worlds, their levels and their events (wire/assets.h). Any thread that is busy; each call takes a lock. A world
 * may be registered before the tracker is on, and the rest needs it on and a world that worlds_has knows. */
#ifndef TRACKER_WORLDS_WORLDS_H
#define TRACKER_WORLDS_WORLDS_H

#include "wire/assets.h"

/* 0, with a loss counted, where it fails. */
uint32_t worlds_register(const char *name, uint32_t flags);
bool worlds_has(uint32_t world);

/* `event` is an enum wire_world_event or an llm_world_figure. */
void worlds_tell(uint32_t world, uint32_t event, int64_t value);

/* `level` is an enum wire_world_level or an llm_world_figure. Adding returns the value before. */
void worlds_set_level(uint32_t world, uint32_t level, int64_t value);
int64_t worlds_add_to_level(uint32_t world, uint32_t level, int64_t amount);

void worlds_begin_pressure(uint32_t world);
void worlds_end_pressure(uint32_t world);

void worlds_add_rebuild(uint32_t world, const llm_rebuild *given);

/* Brings a new segment up to date, and keeps it so. */
bool worlds_publish(void);
void worlds_after_fork(void);

#endif
