/* The Render thread, which turns the game's scenes into commands for the Submit thread. Shows phases, and origins that
 * pass through two queues. Only the game thread calls these. */
#ifndef DEMO_RENDER_H
#define DEMO_RENDER_H

#include "gpu.h"

#include <llm/asset.h>

struct mesh {
    struct mesh *next;
    char name[16];
    uint32_t size;
    struct gpu_buffer *buffer; /* made by the Submit thread */
};

struct view {
    llm_world world;
    uint32_t objects;
};

/* Queues the start of a frame, which gives each mesh of the list its buffer. The list may be empty. */
void render_begin_frame(struct mesh *meshes);

/* Returns once both threads are idle. */
void render_wait(void);

/* These two take effect in the next scene. The demand must have been committed, and ends when that scene is presented.
 */
void render_set_view(struct view view);
void render_show(llm_demand demand);

#endif
