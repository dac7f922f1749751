/* The game's two worlds, and the identity of its assets. Shows how a demand begins. Safe on any thread. */
#ifndef DEMO_CONTENT_H
#define DEMO_CONTENT_H

#include <llm/asset.h>

/* An entity's generation rises when it is destroyed and its slot is used again. */
enum { FIRST_GENERATION = 1 };

llm_world content_client(void);
llm_world content_server(void);

/* `entity` may be 0. */
llm_demand content_demand(const char *asset, llm_world world, uint64_t entity);

#endif
