/* An event log that is followed while it grows. */
#include "assets/logs/event_logs.h"
#include "base/mem.h"
#include "support/suite.h"

#include <iconv.h>
#include <stdio.h>
#include <string.h>

#define LINE(asset) "{\"asset\": \"" asset "\", \"to\": \"Installed\", \"begin\": 1, \"end\": 2}\r\n"

static const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE"};

START_TEST(a_write_may_end_inside_any_character)
{
    char text[] = "\ufeff" LINE("Caf\u00e9") LINE("\U0001F600\u0d0a"), bytes[2 * sizeof text], path[4096];
    char *from = text, *end = bytes;
    iconv_t converter = iconv_open(encodings[_i], "UTF-8");
    ck_assert(iconv(converter, &from, &(size_t){strlen(text)}, &end, &(size_t){sizeof bytes}) == 0);
    iconv_close(converter);

    snprintf(path, sizeof path, "%s/log", test_folder());
    FILE *file = fopen(path, "wb");
    struct event_logs logs = {0};
    struct error error;
    ck_assert_msg(event_logs_add(&logs, path, NULL, &error), "%s", error.text);
    for (const char *at = bytes; at < end; at++) {
        ck_assert(fwrite(at, 1, 1, file) == 1 && fflush(file) == 0);
        event_logs_read(&logs);
    }
    const struct demand_list *list = event_logs_read(&logs);
    ck_assert_uint_eq(list->warning_count, 0);
    ck_assert_uint_eq(list->count, 2);
    ck_assert_str_eq(list->items[0]->asset, "Caf\u00e9");
    ck_assert_str_eq(list->items[1]->asset, "\U0001F600\u0d0a");
    event_logs_free(&logs);
    fclose(file);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("event log");
    TCase *tests = tcase_create("growing");
    tcase_add_loop_test(tests, a_write_may_end_inside_any_character, 0, COUNT_OF(encodings));
    suite_add_tcase(suite, tests);
    return suite;
}
