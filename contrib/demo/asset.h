/* Textures, meshes, sounds and the like. Shows tags with summary groups, and the two scoped tag sets.
 * Only the game thread calls these. */
#ifndef DEMO_ASSET_H
#define DEMO_ASSET_H

#include "support.h"
#include "worker.h"

struct asset;

/* Starts to load a level's asset number `index`. The worker decodes it. */
struct asset *asset_load(const char *level, uint32_t index, struct worker *worker, struct random *random);

/* The worker must have finished with it. */
void asset_unload(struct asset *asset);

#endif
