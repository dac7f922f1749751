/* Any bytes as a file of budgets, and as a tolerance. What is read is judged, and written as JUnit XML. */
#include "fuzz.h"

#include "base/text_file.h"
#include "export/junit.h"

#include <stdlib.h>
#include <unistd.h>

static const struct digest *example(void)
{
    static const char *const names[] = {"Audio", "World", "World/Meshes", "a[1]"};
    static struct digest digest;
    struct snapshot snapshot = {0};
    if (digest.moments > 0)
        return &digest;
    snapshot_reset(&snapshot);
    for (int i = 0; i < 4; i++)
        snapshot_add_row(&snapshot, GROUP_DEFAULT, names[i], ROW_TAG)->bytes = (int64_t)i << 20 * i;
    REQUIRE(digest_add(&digest, &snapshot));
    snapshot_free(&snapshot);
    return &digest;
}

static void judge(const struct criteria *criteria)
{
    struct buffer out = {0};
    struct verdict verdict = {0};
    REQUIRE(verdict_judge(&verdict, criteria, example()));
    for (const struct finding *finding = verdict.findings; finding < verdict.findings + verdict.count; finding++) {
        REQUIRE(finding->standing <= verdict_standing(&verdict));
        REQUIRE(!finding->by_baseline || finding->standing != STANDING_OVER); /* as it is its own baseline */
    }
    junit_report(&out, &verdict, NULL);
    buffer_free(&out);
    verdict_free(&verdict);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct fuzz_file file = fuzz_file(data, size);
    struct budgets budgets = {0};
    struct criteria criteria = {.budgets = &budgets, .baseline = example()};
    struct error error = {""}, ignored;
    char *text = text_file_read(file.path, &error);
    close(file.fd);
    if (text)
        tolerance_parse(text, &criteria.tolerance, &ignored);
    REQUIRE(text && budgets_parse(&budgets, text, "input", &error) ? budgets.count > 0 : *error.text != '\0');
    for (size_t i = 0; i < budgets.count; i++) {
        const struct budget *budget = &budgets.items[i];
        REQUIRE(*budget->glob && fuzz_is_safe(budget->glob) && budget->limit >= BUDGET_BASELINE);
    }
    judge(&criteria);
    budgets_free(&budgets);
    free(text);
    return 0;
}
