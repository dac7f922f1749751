/* Writes a finished output to the place that -o names. Main thread only. */
#ifndef CLI_WRITE_OUTPUT_H
#define CLI_WRITE_OUTPUT_H

#include "base/buffer.h"
#include "base/error.h"

#include <stdio.h>
#include <sys/stat.h>

/* NULL and "-" are standard output, which main checks. A failure leaves a regular file as it was. */
bool write_output(const struct buffer *text, const char *path, struct error *error);

/* Our standard output or error if it leads to that file, which is then added to and not replaced; or NULL. */
FILE *write_output_stream_of(const struct stat *file);

#endif
