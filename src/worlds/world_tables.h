/* The sheets of `stat world`, whose names all have the stem "world". doc/worlds.md defines their figures. */
#ifndef WORLDS_WORLD_TABLES_H
#define WORLDS_WORLD_TABLES_H

#include "worlds/world_window.h"

/* Adds an overview, and then the sheets of each world. A past moment whose events are gone gets none. */
void world_sheets_add(struct sheets *sheets, const struct worlds *worlds, const struct world_moment *moment);

/* Its parts. The second also takes the world that stands for all. */
void streaming_sheets_add(struct sheets *sheets, const struct outlook *outlook);
void memory_sheets_add(struct sheets *sheets, const struct outlook *outlook);
void engine_sheets_add(struct sheets *sheets, const struct outlook *outlook);

#endif
