/* Who this process is, as a segment's header tells it. It allocates nothing. One thread at a time. */
#ifndef TRACKER_SEGMENT_IDENTITY_H
#define TRACKER_SEGMENT_IDENTITY_H

#include "wire/layout.h"

/* Fills in all but the run. The program's name is kept if it is there already: a forked child has its parent's, which
 * the program may have overwritten since. */
void identity_describe(struct wire_identity *identity);

/* Field `number` of /proc/self/stat, counted from 1 as in proc(5), for those after the name. NULL if it cannot be read.
 */
const char *identity_stat_field(char *buffer, uint32_t size, int number);

#endif
