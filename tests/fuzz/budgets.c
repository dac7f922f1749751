/* Any bytes as a file of budgets, a tolerance and a duration. What is read is judged, and written as JUnit XML. */
#include "fuzz.h"

#include "base/text_file.h"
#include "export/junit.h"

#include <stdlib.h>
#include <unistd.h>

static const struct capture_summary *example(void)
{
    static const char *const names[] = {"Audio", "World", "World/Meshes", "a[1]"};
    static struct capture_summary summary;
    struct snapshot snapshot = {0};
    if (summary.snapshot_count > 0)
        return &summary;
    snapshot_reset(&snapshot);
    for (int i = 0; i < 4; i++)
        snapshot_add_row(&snapshot, GROUP_DEFAULT, names[i], ROW_TAG)->bytes = (int64_t)i << 20 * i;
    capture_summary_add(&summary, &snapshot);
    snapshot_free(&snapshot);
    return &summary;
}

static void judge(const struct budget_limits *limits)
{
    struct buffer out = {0};
    struct budget_result result = {0};
    budget_result_judge(&result, limits, example());
    for (const struct budget_check *check = result.checks; check < result.checks + result.count; check++) {
        REQUIRE(check->status <= budget_result_status(&result));
        REQUIRE(!check->by_baseline || check->status != BUDGET_STATUS_OVER); /* as it is its own baseline */
    }
    junit_report(&out, &result, NULL);
    buffer_free(&out);
    budget_result_free(&result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct fuzz_file file = fuzz_file(data, size);
    struct budgets budgets = {0};
    struct budget_limits limits = {.budgets = &budgets, .baseline = example()};
    struct error error = {""}, ignored;
    char *text = text_file_read(file.path, &error);
    close(file.fd);
    if (text) {
        int64_t duration;
        tolerance_parse(text, &limits.tolerance, &ignored);
        REQUIRE(!quantity_parse_interval(text, 1, &duration) || duration >= 0);
        REQUIRE(!quantity_parse_offset(text, INT64_MAX, &duration) || duration >= 0);
    }
    REQUIRE(text && budgets_parse(&budgets, text, "input", &error) ? budgets.count > 0 : *error.text != '\0');
    for (size_t i = 0; i < budgets.count; i++) {
        const struct budget *budget = &budgets.items[i];
        REQUIRE(*budget->glob && fuzz_is_safe(budget->glob) && budget->limit >= BUDGET_BASELINE);
    }
    judge(&limits);
    budgets_free(&budgets);
    free(text);
    return 0;
}
