/* The sheets of `stat world`, whose names all have the stem "world". doc/worlds.md defines their figures. */
#ifndef SAMPLE_WORLDS_WORLD_SHEETS_H
#define SAMPLE_WORLDS_WORLD_SHEETS_H

#include "sample/worlds/outlook.h"

/* Adds an overview, and then the sheets of each world. A past moment whose events are gone gets none. */
void world_sheets_add(struct sheets *sheets, const struct worlds *worlds, const struct world_moment *moment);

/* Its parts. The second also takes the world that stands for all. */
void streaming_sheets_add(struct sheets *sheets, const struct outlook *outlook);
void memory_sheets_add(struct sheets *sheets, const struct outlook *outlook);
void engine_sheets_add(struct sheets *sheets, const struct outlook *outlook);

#endif
