/* A profile in pprof's format: the messages of its profile.proto, gzipped. Safe on any thread. */
#ifndef EXPORT_PPROF_PPROF_H
#define EXPORT_PPROF_PPROF_H

#include "base/buffer.h"
#include "profile/profile.h"

/* The format cannot say that a value is unknown, so a type is left out unless profile_is_complete. The first type is
 * the one that viewers show by default. */
void pprof_write(struct buffer *out, const struct profile *profile);

/* Whether a file that begins so was written here, and is not just any gzipped file. */
bool pprof_is_own_file(const char *head, size_t size);

#endif
