/* A pretend graphics driver. Shows how to report memory that lies outside the process. Safe on any thread. */
#ifndef DEMO_GPU_H
#define DEMO_GPU_H

#include <stdint.h>

struct gpu_buffer;

struct gpu_buffer *gpu_create_buffer(uint64_t size);

/* Takes NULL too. */
void gpu_destroy_buffer(struct gpu_buffer *buffer);

#endif
