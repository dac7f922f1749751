/* A library that allocates in its own name. */
#ifndef TESTS_DEPOT_H
#define TESTS_DEPOT_H

#include <stddef.h>

void depot_hold(int count, size_t size);

/* Touches the first `resident` bytes. */
void depot_map(size_t size, size_t resident);

#endif
