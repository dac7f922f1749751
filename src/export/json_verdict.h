/* The verdict of `check` as JSON; doc/budgets.md has the keys. Safe on any thread. */
#ifndef EXPORT_JSON_VERDICT_H
#define EXPORT_JSON_VERDICT_H

#include "budget/budget_result.h"

#include <jansson.h>

/* The result must be closed. The caller owns the object. */
json_t *json_verdict(const struct budget_result *result);

#endif
