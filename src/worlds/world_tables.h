/* The tables of `stat world`, whose names all have the stem "world". doc/worlds.md defines their values. One thread at
 * a time. */
#ifndef WORLDS_WORLD_TABLES_H
#define WORLDS_WORLD_TABLES_H

#include "worlds/world_window.h"

/* Adds an overview, and then the tables of each world. A past snapshot whose events are gone gets none. */
void world_tables_add(struct tables *tables, const struct worlds *worlds, const struct window_times *times);

/* Its parts. memory_tables_add also takes world 0, which stands for all worlds. */
void streaming_tables_add(struct tables *tables, const struct world_window *view);
void memory_tables_add(struct tables *tables, const struct world_window *view);
void engine_tables_add(struct tables *tables, const struct world_window *view);

#endif
