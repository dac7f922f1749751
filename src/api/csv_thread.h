/* -LLMCSV: the process writes its own CSV files. Measuring RSS is too slow for a hook or a frame, so this is the one
 * thread that the tracker ever starts. A forked child does not inherit it. */
#ifndef API_CSV_THREAD_H
#define API_CSV_THREAD_H

#include "base/error.h"
#include "tracker/options.h"

/* With the tracker on, and no such thread running in this process. */
bool csv_thread_start(const struct options *options, struct error *error);

/* Has a last row written and the files closed, and waits a short while for that. Unless it is `for_good`, the next row
 * begins new files. Safe in a signal handler and after vfork. */
void csv_thread_finish(bool for_good);

#endif
