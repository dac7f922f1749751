/* Says why functions have no names, and how to get them. One thread at a time. */
#ifndef ATTRIBUTION_NAME_WARNINGS_H
#define ATTRIBUTION_NAME_WARNINGS_H

#include "attribution/estimates.h"

/* Warns of each module whose file is missing or is another build, and once if much of the heap has no name. */
void name_warnings_add(const struct site_names *names, const struct stack_estimates *estimates,
                       struct snapshot *snapshot);

#endif
