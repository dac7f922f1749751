/* Gives each function and each module that allocates a gauge of its own, so that its peak is a true one. Any thread
 * that is busy, with a published segment; one at a time may add gauges. */
#ifndef TRACKER_HEAP_CODE_GAUGES_H
#define TRACKER_HEAP_CODE_GAUGES_H

#include <stdbool.h>
#include <stdint.h>

/* The gauge of the function that holds a site which is calling just now; 0 if there is none. */
uint32_t code_gauges_find(uint32_t site);

/* The gauge of a function's module, and 0 for a module's. */
uint32_t code_gauges_parent(uint32_t gauge);

bool code_gauges_publish(void);

#endif
