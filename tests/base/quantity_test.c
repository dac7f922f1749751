#include "support/suite.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/quantity.h"

enum { REFUSED = -1 };

struct spelling {
    const char *text;
    int64_t value;
};

static const struct spelling durations[] = {
    {"500ms", 500000000},
    {"16.6 MS", 16600000},
    {"250us", 250000},
    {"7ns", 7},
    {".5s", 500000000},
    {"1.5m", 90000000000},
    {"1h30m", 5400000000000},
    {"1m 30s", 90000000000},
    {"2d", 172800000000000},
    {"1:30", 90000000000},
    {"1:00:00.25", 3600250000000},
    {"0.00001d", 864000000},
    {"", REFUSED},
    {".", REFUSED},
    {"s", REFUSED},
    {"-1", REFUSED},
    {"5x", REFUSED},
    {"1,5", REFUSED},
    {"1.2.3", REFUSED},
    {"1e3", REFUSED},
    {"1m30", REFUSED},
    {"1:", REFUSED},
    {"1:30s", REFUSED},
};

START_TEST(every_parser_reads_a_duration_alike)
{
    const struct spelling *duration = &durations[_i];
    struct error error;
    int64_t value;
    ck_assert_int_eq(quantity_parse(QUANTITY_TIME, duration->text, &value, &error) ? value : REFUSED, duration->value);
    ck_assert_int_eq(quantity_parse_interval(duration->text, MILLISECOND, &value) ? value : REFUSED, duration->value);
    ck_assert_int_eq(quantity_parse_offset(duration->text, SECOND, &value) ? value : REFUSED, duration->value);
}
END_TEST

static const struct spelling bare_seconds[] = {
    {"5", 5000000000},
    {"0", 0},
    {".25", 250000000},
    {"1.", 1000000000},
    {"1000000", 1000000000000000},
    {"1000001", REFUSED},
    {"12d", REFUSED},
    {"50%", REFUSED},
    {"99999999999999999999", REFUSED},
};

START_TEST(a_bare_interval_is_in_seconds_and_bounded)
{
    int64_t parsed = REFUSED;
    ck_assert_int_eq(quantity_parse_interval(bare_seconds[_i].text, SECOND, &parsed), bare_seconds[_i].value >= 0);
    ck_assert_int_eq(parsed, bare_seconds[_i].value);
}
END_TEST

START_TEST(a_bare_number_has_the_unit_of_its_place)
{
    struct error error;
    int64_t value;
    ck_assert(quantity_parse_interval("16.7", MILLISECOND, &value) && value == 16700000);
    ck_assert(quantity_parse_offset("90", 0, &value) && value == 90000000000);
    ck_assert(!quantity_parse(QUANTITY_TIME, "90", &value, &error));
}
END_TEST

START_TEST(an_offset_may_be_a_share_and_saturates)
{
    int64_t value;
    ck_assert(quantity_parse_offset("12.5%", 800, &value) && value == 100);
    ck_assert(quantity_parse_offset("999999999d", 0, &value) && value == INT64_MAX);
    ck_assert(quantity_parse_offset("200%", INT64_MAX, &value) && value == INT64_MAX);
}
END_TEST

static const struct spelling sizes[] = {
    {"300", 300},      {"64M", 67108864}, {"1.5 GiB", 1610612736}, {"0.3k", 307},         {"1.024", REFUSED},
    {"1,5M", REFUSED}, {"1M1K", REFUSED}, {"5ms", REFUSED},        {"9999999T", REFUSED},
};

START_TEST(sizes_are_in_powers_of_1024)
{
    struct error error;
    int64_t value;
    ck_assert_int_eq(quantity_parse(QUANTITY_BYTES, sizes[_i].text, &value, &error) ? value : REFUSED, sizes[_i].value);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("quantity");
    TCase *tests = tcase_create("quantity");
    tcase_add_loop_test(tests, every_parser_reads_a_duration_alike, 0, COUNT_OF(durations));
    tcase_add_loop_test(tests, a_bare_interval_is_in_seconds_and_bounded, 0, COUNT_OF(bare_seconds));
    tcase_add_test(tests, a_bare_number_has_the_unit_of_its_place);
    tcase_add_test(tests, an_offset_may_be_a_share_and_saturates);
    tcase_add_loop_test(tests, sizes_are_in_powers_of_1024, 0, COUNT_OF(sizes));
    suite_add_tcase(suite, tests);
    return suite;
}
