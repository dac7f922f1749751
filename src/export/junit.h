/* A verdict as JUnit XML, which CI servers show as tests. Safe on any thread. */
#ifndef EXPORT_JUNIT_H
#define EXPORT_JUNIT_H

#include "base/buffer.h"
#include "budget/budget_result.h"

/* One test case for each finding, each named differently, and alike from run to run. `trouble`, unless NULL, adds a
 * case in error; so does a verdict with no findings. The caller checks the buffer. */
void junit_report(struct buffer *out, const struct budget_result *result, const char *trouble);

#endif
