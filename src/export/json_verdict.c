#include "export/json_verdict.h"

#include "base/clock.h"
#include "export/json_build.h"

static const char *status_name(enum budget_status status)
{
    return status == BUDGET_STATUS_WITHIN ? "within" : status == BUDGET_STATUS_OVER ? "over" : "not judged";
}

static json_t *describe_check(const struct budget_check *check)
{
    json_t *object =
        json_pack("{ss ss ss so sb so}", "kind", budget_check_kind(check), "status", status_name(check->status),
                  "group", capture_summary_group_name(check->group), "name", json_text(check->name), "estimate",
                  check->estimate, "text", json_text(budget_check_text(check).text));
    if (check->is_growth) {
        json_put(object, "bytes_per_second", json_integer(check->growth.bytes_per_second));
        json_put(object, "seconds", json_real((double)check->growth.duration / SECOND));
    } else if (check->quantity == QUANTITY_BYTES) {
        json_put(object, "peak", json_integer_or_null(check->peak));
        json_put(object, "limit", json_integer_or_null(check->limit));
    }
    if (check->status == BUDGET_STATUS_INCOMPLETE)
        json_put(object, "cause", json_text(budget_check_cause(check).text));
    if (*check->program) {
        json_put(object, "program", json_text(check->program));
        json_put(object, "pid", json_integer(check->pid));
    }
    if (check->target)
        json_put(object, "target", json_text(check->target));
    return object;
}

json_t *json_verdict(const struct budget_result *result)
{
    json_t *verdict = json_pack("{si ss}", "format", 1, "status", status_name(budget_result_status(result)));
    json_t *checks = json_put(verdict, "checks", json_array());
    for (size_t i = 0; i < result->count; i++)
        json_push(checks, describe_check(&result->checks[i]));
    return verdict;
}
