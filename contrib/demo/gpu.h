/* A pretend graphics driver. Shows how to report memory that lies outside the process, and declared stats.
 * Safe on any thread. */
#ifndef DEMO_GPU_H
#define DEMO_GPU_H

#include <stdint.h>

struct gpu_buffer;

struct gpu_buffer *gpu_create_buffer(uint64_t size);

/* Blocks until the contents have been copied, even in a fast game. */
void gpu_upload(const struct gpu_buffer *buffer);

/* Returns the nanoseconds that the GPU took. */
int64_t gpu_draw(uint32_t objects);

/* Takes NULL too. */
void gpu_destroy_buffer(struct gpu_buffer *buffer);

#endif
