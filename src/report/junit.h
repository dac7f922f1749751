/* A verdict as JUnit XML, which CI servers show as tests. Safe on any thread. */
#ifndef REPORT_JUNIT_H
#define REPORT_JUNIT_H

#include "model/verdict.h"

#include <stdio.h>

/* One test case for each finding, named alike from run to run. `trouble`, unless NULL, adds a case in error; so does a
 * verdict with no findings. The caller checks the stream. */
void junit_report(FILE *out, const struct verdict *verdict, const char *trouble);

#endif
