/* A capture as the whole job of this process, for `csv` and `record`. Main thread only; it takes over the signals. */
#ifndef CLI_EXPORT_H
#define CLI_EXPORT_H

#include "cli/arguments.h"

#define RECORDING_DEFAULT_INTERVAL INT64_C(1000000000)

/* Writes until the target ends, the count is reached, or SIGINT, SIGTERM or SIGHUP arrives. An interval that is
 * NOT_GIVEN is `live_interval` for a live process, and keeps every snapshot of anything else. */
bool export_target(const struct arguments *arguments, const struct capture_options *options, int64_t live_interval,
                   struct error *error);

/* The same for a source that is open already, which it closes. */
bool export_source(struct source *source, const char *name, const struct capture_options *options,
                   int64_t live_interval, struct error *error);

/* For other long jobs. After the first call, the second returns false once one of those signals has come. It sleeps for
 * a tenth of a second at most. */
void export_catch_signals(void);
bool export_sleep_until(int64_t due);

#endif
