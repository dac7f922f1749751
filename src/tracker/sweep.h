/* Keeps the dead segments in a folder within bounds, as a process is about to add its own. Without it, a service that
 * crashes in a loop while nobody runs llmtop would fill /dev/shm. It allocates nothing. One thread at a time. */
#ifndef TRACKER_SWEEP_H
#define TRACKER_SWEEP_H

void sweep_dead_segments(const char *folder);

#endif
