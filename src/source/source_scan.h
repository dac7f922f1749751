/* Scanning a live process's heap. The result joins the present snapshots, as tables (scan/tables/scan_tables.h), of
 * every source that shows the same program, until the last of them is closed. One thread at a time. */
#ifndef SOURCE_SOURCE_SCAN_H
#define SOURCE_SOURCE_SCAN_H

#include "base/job.h"
#include "source/source.h"

struct scan_options {
    bool is_waiting;              /* as in struct scan_request */
    const struct tables *earlier; /* to compare with, in place of the latest scan; it must outlast the scan */
};

/* Starts it in a background job. No wrapper may change until it has ended. */
bool source_scan_begin(struct source *source, const struct scan_options *options, struct error *error);

/* NULL unless a scan has begun and source_scan_end has yet to be called. */
struct job *source_scan_job(const struct source *source);

/* Waits for the job, and keeps its result. After a failure the scan before stays. */
bool source_scan_end(struct source *source, struct error *error);

/* Opens the process anew, as after an attach, and keeps the scan that `before` has of it. */
struct source *source_open_with_scan(int32_t pid, const struct source *before, struct error *error);

/* Whether any scan is under way. Its tracer may then pass for a descendant, and a wait for any child take its stops. */
bool source_scan_is_tracing(void);

/* The result, once source_scan_end has succeeded. */
const struct tables *source_scan_tables(const struct source *source);

#endif
