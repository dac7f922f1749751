/* Loading a source's symbols in background jobs, for a caller that answers keys. It is only ever a head start: whatever
 * needs a symbol that is not loaded yet waits for it. One thread at a time. */
#ifndef SOURCE_SOURCE_LOADING_H
#define SOURCE_SOURCE_LOADING_H

#include "attribution/preload.h"
#include "source/source.h"

/* It is off at first, and duplicates inherit it. While it is off, everything counts as loaded. */
void source_load_in_background(struct source *source, bool on);
bool source_loads_in_background(const struct source *source);

/* Takes in a live process's new call sites, and returns whether the next snapshot can name their functions at once. If
 * not, a job is loading them, so call again later. It may move source_code on to the image after an exec. */
bool source_load_functions(struct source *source);

/* The same for the source lines of the sites that are known. */
bool source_load_lines(struct source *source);
bool source_has_loaded_line(const struct source *source, uint32_t site);

/* While this is on, snapshots come as from a ring, with no functions, so that none waits for a symbol. */
void source_postpone_names(struct source *source, bool on);

/* Returns whether a job has ended since the last call. */
bool source_poll_loading(struct source *source);

/* Whether the latest snapshot lacks names that were being downloaded, and the downloads are over. */
bool source_has_downloads(const struct source *source);

/* NULL unless the job has begun and its end has yet to be seen. */
const struct job *source_loading_job(const struct source *source, enum preload_kind kind);

#endif
