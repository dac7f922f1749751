/* Which budgets each loss and blind spot leaves unjudged, from a segment's header to the verdict. */
#include "base/mem.h"
#include "budget/budget_result.h"
#include "segment/warnings.h"
#include "support/suite.h"

#define MIB (INT64_C(1) << 20)

static struct snapshot snapshot;
static struct wire_header header;

static void add_row(enum group_id group, const char *name, enum row_kind kind, int64_t mib)
{
    struct row *row = snapshot_add_row(&snapshot, group, name, kind);
    row->bytes = row->peak = mib * MIB;
    row->blocks = 1;
}

/* A heap of 30 MiB in an RSS of 100, with no spike in either. */
static void fill_snapshot(void)
{
    snapshot_reset(&snapshot);
    add_row(GROUP_DEFAULT, "Total", ROW_TOTAL, 99);
    add_row(GROUP_DEFAULT, "Heap", ROW_INFO, 30);
    add_row(GROUP_DEFAULT, "Untagged", ROW_TAG, 15);
    add_row(GROUP_DEFAULT, "Audio", ROW_TAG, 10);
    add_row(GROUP_DEFAULT, "(other)", ROW_TAG, 5);
    add_row(GROUP_PLATFORM, "TrackedTotal", ROW_TOTAL, 100);
    add_row(GROUP_PLATFORM, "Textures", ROW_TAG, 20);
    add_row(GROUP_PLATFORM, "WorkingSetSize", ROW_INFO, 100);
    snapshot.groups[GROUP_MODULES].on = true;
    add_row(GROUP_MODULES, "libz", ROW_TAG, 2);
    warnings_add_losses(&snapshot, &header);
}

static enum budget_status judge(const char *subject, int64_t limit)
{
    struct budgets budgets = {0};
    struct capture_summary summary = {0};
    struct budget_result result = {0};
    struct error text, error;
    error_set(&text, "%s=%lld", subject, (long long)limit);
    ck_assert(budgets_add(&budgets, text.text, &error));
    capture_summary_add(&summary, &snapshot);
    budget_result_judge(&result, &(struct budget_limits){.budgets = &budgets}, &summary);
    const enum budget_status status = budget_result_status(&result);
    budget_result_free(&result);
    capture_summary_free(&summary);
    budgets_free(&budgets);
    return status;
}

enum { NO_LOSS = -1, NO_BOUND = 0 };

static const struct {
    int loss;
    uint32_t blind_spot;
    const char *subject;
    int64_t seen, most; /* in MiB */
} cases[] = {
    {NO_LOSS, WIRE_BLIND_OWN_MALLOC, "Heap", 30, NO_BOUND},
    {NO_LOSS, WIRE_BLIND_OWN_MALLOC, "Audio", 10, 80},
    {NO_LOSS, WIRE_BLIND_OWN_MALLOC, "Total", 99, 99},
    {NO_LOSS, WIRE_BLIND_NAMESPACE, "Audio", 10, NO_BOUND},
    {NO_LOSS, WIRE_BLIND_NAMESPACE, "platform:Textures", 20, 100},
    {NO_LOSS, WIRE_BLIND_UNKNOWN_CALL, "Modules:libz", 2, NO_BOUND},
    {NO_LOSS, WIRE_BLIND_EXTENDED_CALLS, "Untagged", 15, NO_BOUND},
    {NO_LOSS, WIRE_BLIND_NO_HOOKS, "Heap", 30, 100},
    {NO_LOSS, WIRE_BLIND_NO_HOOKS, "Audio", 10, 10},
    {NO_LOSS, WIRE_BLIND_LATE_START, "Audio", 10, 110},
    {NO_LOSS, WIRE_BLIND_ARENA_RESET, "Heap", 30, 30},
    {NO_LOSS, UINT32_C(1) << 31, "Total", 99, NO_BOUND},
    {WIRE_LOSS_BLOCKS, 0, "Audio", 10, NO_BOUND},
    {WIRE_LOSS_UNKNOWN_FREES, 0, "Heap", 30, 130},
    {WIRE_LOSS_MISSED_FREES, 0, "Heap", 30, 30},
    {WIRE_LOSS_MAPPINGS, 0, "platform:Textures", 20, 100},
    {WIRE_LOSS_MAPPINGS, 0, "Heap", 30, 30},
    {WIRE_LOSS_TAGS, 0, "Audio", 10, 15},
    {WIRE_LOSS_TAGS, 0, "Heap", 30, 30},
    {WIRE_LOSS_DEEP_SCOPES, 0, "Audio", 10, 15},
    {WIRE_LOSS_STACKS, 0, "Modules:libz", 2, 30},
    {WIRE_LOSS_STACKS, 0, "Audio", 10, 10},
    {WIRE_LOSS_CHILDREN, 0, "Total", 99, NO_BOUND},
    {WIRE_LOSS_RECORDS, 0, "Audio", 10, 10},
    {WIRE_LOSS_FRAMES, 0, "Heap", 30, 30},
};

START_TEST(a_budget_is_unjudged_only_where_the_unseen_could_break_it)
{
    header = (struct wire_header){.blind_spots = cases[_i].blind_spot};
    if (cases[_i].loss != NO_LOSS)
        header.losses[cases[_i].loss] = 1;
    fill_snapshot();
    const char *subject = cases[_i].subject;
    const int64_t seen = cases[_i].seen * MIB, most = cases[_i].most * MIB;
    ck_assert_int_eq(judge(subject, seen - 1), BUDGET_STATUS_OVER);
    if (most != seen)
        ck_assert_int_eq(judge(subject, most == NO_BOUND ? MIB << 20 : most - 1), BUDGET_STATUS_INCOMPLETE);
    if (most != NO_BOUND)
        ck_assert_int_eq(judge(subject, most), BUDGET_STATUS_WITHIN);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("gaps");
    TCase *tests = tcase_create("gaps");
    tcase_add_loop_test(tests, a_budget_is_unjudged_only_where_the_unseen_could_break_it, 0, COUNT_OF(cases));
    suite_add_tcase(suite, tests);
    return suite;
}
