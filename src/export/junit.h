/* A budget result as JUnit XML, which CI servers show as tests. Safe on any thread. */
#ifndef EXPORT_JUNIT_H
#define EXPORT_JUNIT_H

#include "base/buffer.h"
#include "budget/budget_result.h"

/* A test case for each check, with a name that is unique and the same in every run. `trouble`, unless NULL, adds a case
 * in error; so does a result with no checks. */
void junit_report(struct buffer *out, const struct budget_result *result, const char *trouble);

#endif
