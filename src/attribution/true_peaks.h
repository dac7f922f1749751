/* Gives libraries, functions and derived tags what the host's gauges prove of their peaks. One thread at a time.
 *
 * The host keeps a true peak for each function and each module. A row has been at least as high as a gauge whose blocks
 * are all its own, and no higher than the sum of the gauges that it has a share in. With one gauge, both are its peak.
 */
#ifndef ATTRIBUTION_TRUE_PEAKS_H
#define ATTRIBUTION_TRUE_PEAKS_H

#include "attribution/estimates.h"
#include "attribution/peaks.h"

/* Raises `peak` and sets `peak_bound`, once the parts have their rows. It does nothing in a snapshot without gauges.
 * Returns whether a bound is left above its peak. */
bool true_peaks_find(struct snapshot *snapshot, const struct stack_estimates *parts, const struct site_names *names,
                     struct peaks *peaks);

#endif
