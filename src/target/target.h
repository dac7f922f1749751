/* Opens what the user calls a TARGET as a source. This is the one place that knows every format of file. One thread at
 * a time. */
#ifndef TARGET_TARGET_H
#define TARGET_TARGET_H

#include "source/source.h"

/* `target` is a PID, as for source_open_pid, or a file, which is recognised by its content. A CSV file brings the
 * others of its capture, and A.csv+B.csv is a renamed pair. With @WHEN or @A..B after it (target/when.h), the source
 * shows no more than that. */
struct source *target_open(const char *target, struct error *error);
struct source *target_open_with(const char *target, const struct source_options *options, struct error *error);

/* 0 if the word is no PID. */
int32_t target_pid(const char *word);

/* The length of the word without its @WHEN. */
size_t target_length(const char *word);

#endif
