/* What each world holds: its objects, with those that have just left, and its resources, counted by reference. Any
 * thread that is busy, with the tracker on and a world that worlds_has knows; each call takes a lock. */
#ifndef TRACKER_WORLDS_WORLD_OBJECTS_H
#define TRACKER_WORLDS_WORLD_OBJECTS_H

#include <stdint.h>

enum { RESOURCE_KIND_COUNT = 3 };

/* An object that is in already, or is not in, counts as a bad call; and so does a resource that has no user. */
void world_objects_add_object(uint32_t world, uint64_t object, int64_t bytes);
void world_objects_remove_object(uint32_t world, uint64_t object);
void world_objects_retain(uint32_t world, uint32_t kind, uint64_t resource, int64_t bytes);
void world_objects_release(uint32_t world, uint32_t kind, uint64_t resource);

void world_objects_after_fork(void);

#endif
