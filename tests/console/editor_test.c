/* readline keeps state between keys, and the prompt may be cancelled in the middle of any of its commands. */
#include "base/mem.h"
#include "support/suite.h"
#include "term/editor.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

static void type(struct console *console, const char *bytes)
{
    if (!console_prompt(console))
        console_press(console, ':');
    editor_feed(bytes, strlen(bytes));
}

START_TEST(the_prompt_works_again_after_any_keys_and_a_cancel)
{
    static const char *const keys[] = {"\033[A", "\033[D", "\033[3~", "\033[1;5D", "\033b",
                                       "\177",   "网",     "x",       "e",         ")"};
    ck_assert_ptr_nonnull(setlocale(LC_CTYPE, "C.UTF-8"));
    setenv("XDG_STATE_HOME", test_folder(), 1);
    setenv("INPUTRC", "/dev/null", 1);
    struct error error;
    struct console *console = console_open(NULL, NULL, 0, &error);
    ck_assert(console && editor_open(console, &error));

    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        for (int i = rand_r(&seed) % 12; i > 0; i--) {
            const char control[] = {(char)(1 + rand_r(&seed) % 31), '\0'};
            const bool as_control = rand_r(&seed) % 2 && *control != PRESS_ESCAPE;
            type(console, as_control ? control : keys[(size_t)rand_r(&seed) % COUNT_OF(keys)]);
        }
        editor_cancel();
        type(console, "a");
        type(console, "b");
        ck_assert_msg(console_prompt(console) && strcmp(console_prompt(console), "ab") == 0, "round %d", round);
        editor_cancel();
    }
    editor_close();
    ck_assert(console_close(console, &error));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("editor");
    TCase *tests = tcase_create("editor");
    tcase_add_test(tests, the_prompt_works_again_after_any_keys_and_a_cancel);
    suite_add_tcase(suite, tests);
    return suite;
}
