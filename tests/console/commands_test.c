/* Holds the command table together, and the manual in step with it. */
#include "console/commands/commands.h"
#include "console/panels.h"
#include "support/suite.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The row of a table in doc/console.md that begins with this in backticks. */
static const char *manual_row(const char *synopsis)
{
    static char line[2048];
    char path[PATH_MAX], start[256] = "| `", *end = start + strlen(start);
    for (const char *at = synopsis; *at; at++)
        end += sprintf(end, *at == '|' ? "\\%c" : "%c", *at);
    *end = '`';

    snprintf(path, sizeof path, "%s/doc/console.md", getenv("SOURCE_DIR"));
    FILE *manual = fopen(path, "r");
    ck_assert_ptr_nonnull(manual);
    bool found = false;
    while (!found && fgets(line, sizeof line, manual))
        found = strncmp(line, start, strlen(start)) == 0;
    fclose(manual);
    ck_assert_msg(found, "doc/console.md has no row for '%s'", synopsis);
    return line;
}

START_TEST(the_manual_has_every_command_with_its_keys)
{
    for (const struct command *command = commands; command->name; command++) {
        char text[128];
        snprintf(text, sizeof text, "%s%s%s", command->name, command->arguments ? " " : "",
                 command->arguments ? command->arguments : "");
        const char *row = manual_row(text);
        for (const struct binding *binding = command->keys; binding->key; binding++) {
            snprintf(text, sizeof text, "`%s`", key_label(binding->key).text);
            ck_assert_msg(strstr(row, text), "the manual's row for '%s' lacks the key %s", command->name, text);
        }
    }
}
END_TEST

START_TEST(the_manual_has_every_group)
{
    for (size_t i = 0; i < GROUP_COUNT; i++) {
        ck_assert_msg(panels[i].name, "a group has no panel");
        manual_row(panels[i].name);
    }
}
END_TEST

START_TEST(no_key_has_two_commands)
{
    const char *owners[PRESS_LIMIT] = {0};
    for (const struct command *command = commands; command->name; command++) {
        for (const struct binding *binding = command->keys; binding->key; binding++) {
            ck_assert_msg(!owners[binding->key], "'%s' takes a key of '%s'", command->name, owners[binding->key]);
            owners[binding->key] = command->name;
        }
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("commands");
    TCase *tests = tcase_create("commands");
    tcase_add_test(tests, the_manual_has_every_command_with_its_keys);
    tcase_add_test(tests, the_manual_has_every_group);
    tcase_add_test(tests, no_key_has_two_commands);
    suite_add_tcase(suite, tests);
    return suite;
}
