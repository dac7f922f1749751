/* Keeps the segments of ended processes in a folder within bounds, as a process is about to add its own. Without it, a
 * service that crashes in a loop while nobody runs llmtop would fill /dev/shm. It allocates nothing. */
#ifndef TRACKER_SEGMENT_SWEEP_H
#define TRACKER_SEGMENT_SWEEP_H

/* It may stop early in a folder where many live and none is seen to have ended. One thread at a time. */
void sweep_segments(const char *folder);

#endif
