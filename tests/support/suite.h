/* Each Check program defines test_suite() and takes its main() from main.c. */
#ifndef TESTS_SUITE_H
#define TESTS_SUITE_H

#include <check.h>

Suite *test_suite(void);

/* An empty folder for this program's files, removed when it ends. $LLM_DIR lies inside it. */
const char *test_folder(void);

#endif
