/* Files of rules, as people write and save them. */
#include "attribution/rules.h"
#include "base/mem.h"
#include "support/suite.h"

#include <iconv.h>
#include <stdio.h>
#include <string.h>

static struct rules rules;
static struct error error;

static bool load(const char *bytes, size_t size)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/rules", test_folder());
    FILE *file = fopen(path, "wb");
    ck_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    return rules_load(&rules, path, &error);
}

static const struct {
    const char *encoding, *mark, *ending;
} savings[] = {
    {"UTF-8", "", "\n"},          {"UTF-8", "\ufeff", "\r\n"},    {"UTF-8", "", "\r"},
    {"UTF-16LE", "\ufeff", "\n"}, {"UTF-16LE", "\ufeff", "\r\n"}, {"UTF-16BE", "\ufeff", "\n"},
};

START_TEST(every_way_of_saving_gives_the_same_rules)
{
    const char *ending = savings[_i].ending;
    char text[256], saved[512], *from = text, *to = saved;
    snprintf(text, sizeof text,
             "%smodule\u00a0lib* = Caf\u00e9/\U0001F600%s# none%s%s\tfunction  T::operator= =Copies # all",
             savings[_i].mark, ending, ending, ending);
    size_t left = strlen(text), room = sizeof saved;
    iconv_t converter = iconv_open(savings[_i].encoding, "UTF-8");
    ck_assert(iconv(converter, &from, &left, &to, &room) == 0);
    iconv_close(converter);

    ck_assert_msg(load(saved, (size_t)(to - saved)), "%s", error.text);
    ck_assert_uint_eq(rules.count, 2);
    ck_assert_str_eq(rules.items[rules_match(&rules, RULE_MODULE, "libz.so")].tag, "Caf\u00e9/\U0001F600");
    ck_assert_str_eq(rules.items[rules_match(&rules, RULE_FUNCTION, "T::operator=")].tag, "Copies");
    ck_assert(rules_match(&rules, RULE_THREAD, "libz.so") == NO_RULE);
}
END_TEST

static const struct {
    const char *line, *complaint;
} mistakes[] = {
    {"lp* = Lists", "rules:3: a rule begins with module, function or thread, not 'lp*'"},
    {"function lp* Lists", "rules:3: '= TAG' is missing"},
    {"function = Lists", "rules:3: the glob is missing"},
    {"function [ = Y", "rules:3: a '[' in the glob is not closed"},
    {"function lp* = # later", "rules:3: the tag is missing"},
    {"function lp* = A//B", "rules:3: the tag 'A//B' has an empty part"},
    {"function lp* = Total", "rules:3: 'Total' is the name of a built-in row"},
    {"function lp* = Untagged/Lists", "rules:3: 'Untagged' is the name of a built-in row"},
    {"function lp* = FMalloc", "rules:3: 'FMalloc' is the name of a built-in row"},
};

START_TEST(a_bad_line_is_named)
{
    char text[256];
    snprintf(text, sizeof text, "# first\r\n\r\n%s\r\n", mistakes[_i].line);
    ck_assert(!load(text, strlen(text)));
    ck_assert_msg(strstr(error.text, mistakes[_i].complaint), "%s", error.text);
}
END_TEST

START_TEST(every_bad_line_is_named_or_counted)
{
    const char few[] = "func x = B\nfunction operator[] = A\nfunction y\nmodule = C\n";
    ck_assert(!load(few, strlen(few)));
    ck_assert_msg(strstr(error.text, "rules:1: a rule") && !strstr(error.text, "Line 2") &&
                      strstr(error.text, "Line 3: '= TAG'") && strstr(error.text, "Line 4: the glob"),
                  "%s", error.text);

    const char many[] = "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n";
    ck_assert(!load(many, strlen(many)));
    int named = 0;
    for (const char *at = error.text; (at = strstr(at, "a rule begins")); at++)
        named++;
    char rest[64];
    snprintf(rest, sizeof rest, "Further bad lines: %d", 10 - named);
    ck_assert_msg(strstr(error.text, rest), "%s", error.text);
}
END_TEST

START_TEST(what_is_not_text_is_refused)
{
    ck_assert(!load("\177ELF\0\0\0", 7) && strstr(error.text, "is not text"));
    ck_assert(!load("#\0\n\0", 4) && strstr(error.text, "with a byte order mark"));
    ck_assert(!rules_load(&rules, "/dev/zero", &error) && strstr(error.text, "larger than"));
    ck_assert(!rules_load(&rules, test_folder(), &error) && strstr(error.text, "Is a directory"));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("rules");
    TCase *tests = tcase_create("rules");
    tcase_add_loop_test(tests, every_way_of_saving_gives_the_same_rules, 0, COUNT_OF(savings));
    tcase_add_loop_test(tests, a_bad_line_is_named, 0, COUNT_OF(mistakes));
    tcase_add_test(tests, every_bad_line_is_named_or_counted);
    tcase_add_test(tests, what_is_not_text_is_refused);
    suite_add_tcase(suite, tests);
    return suite;
}
