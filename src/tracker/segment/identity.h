/* Who this process is, as a segment's header tells it. It allocates nothing. */
#ifndef TRACKER_SEGMENT_IDENTITY_H
#define TRACKER_SEGMENT_IDENTITY_H

#include "wire/layout.h"

#include <stdbool.h>

/* Fills in all but the run. A forked child keeps its parent's boot id and program name, which the program may have
 * overwritten since. One thread at a time. */
void identity_describe(struct wire_identity *identity);

/* As the kernel counts them, with a main thread that has ended; UINT32_MAX if that cannot be read. Any thread. */
uint32_t identity_count_threads(void);
bool identity_main_thread_has_ended(void);

#endif
