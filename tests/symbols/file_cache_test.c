/* How often a file is loaded when several processes use it. The linker sends the loads through the counters here. */
#include "support/suite.h"
#include "symbols/symbols.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>

static int function_loads, line_loads;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
bool __real_function_ranges_read_labels(struct function_ranges *ranges, Elf *elf);
struct lines *__real_lines_open(const struct elf_file *file);

bool __wrap_function_ranges_read_labels(struct function_ranges *ranges, Elf *elf)
{
    function_loads++;
    return __real_function_ranges_read_labels(ranges, elf);
}

struct lines *__wrap_lines_open(const struct elf_file *file)
{
    line_loads++;
    return __real_lines_open(file);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void copy_this_program(char path[PATH_MAX], int number)
{
    snprintf(path, PATH_MAX, "%s/copy%d", test_folder(), number);
    const int original = open("/proc/self/exe", O_RDONLY), copy = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    ck_assert_int_gt(sendfile(copy, original, NULL, INT32_MAX), 0);
    close(original);
    close(copy);
}

/* As the reader of one process does, from its first snapshot to its end. */
static void read_process(const char *path)
{
    struct elf_file file;
    GElf_Ehdr header;
    ck_assert(elf_file_open(&file, path) && gelf_getehdr(file.elf, &header));
    struct code_module module = {.path = path, .name = "copy", .build_id = file.build_id};
    const struct search_paths search_paths = {
        .dirs = &(struct symbol_dirs){0},
        .code = &(struct stack_table){.modules = &module, .module_count = 1},
        .started = INT64_MAX,
    };
    struct symbols symbols = {0};
    uint32_t line;
    ck_assert_pstr_eq(symbols_function(&symbols, &module, &search_paths, header.e_entry).symbol, "_start");
    symbols_line(&symbols, &module, &search_paths, header.e_entry, &line);
    symbols_free(&symbols);
    elf_file_close(&file);
}

static void read_new_program(int number)
{
    char path[PATH_MAX];
    copy_this_program(path, number);
    read_process(path);
    unlink(path);
}

START_TEST(a_file_is_loaded_once_for_all_its_processes)
{
    char path[PATH_MAX];
    copy_this_program(path, 0);
    for (int i = 0; i < 100; i++)
        read_process(path);
    ck_assert_int_eq(function_loads, 1);
    ck_assert_int_eq(line_loads, 1);
}
END_TEST

START_TEST(a_file_that_has_changed_is_loaded_again)
{
    char path[PATH_MAX];
    copy_this_program(path, 0);
    read_process(path);
    const int fd = open(path, O_WRONLY | O_APPEND);
    ck_assert(write(fd, "", 1) == 1 && close(fd) == 0);
    read_process(path);
    ck_assert_int_eq(function_loads, 2);
    ck_assert_int_eq(line_loads, 2);
}
END_TEST

START_TEST(a_file_stays_while_it_is_used_and_goes_in_the_end)
{
    enum { PROGRAMS = 20 };
    char library[PATH_MAX];
    copy_this_program(library, 0);
    for (int i = 1; i <= PROGRAMS; i++) {
        read_process(library);
        read_new_program(i);
    }
    ck_assert_int_eq(function_loads, 1 + PROGRAMS);

    for (int i = 1; i <= PROGRAMS; i++)
        read_new_program(PROGRAMS + i);
    function_loads = 0;
    read_process(library);
    ck_assert_int_eq(function_loads, 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("file_cache");
    TCase *tests = tcase_create("file_cache");
    tcase_add_test(tests, a_file_is_loaded_once_for_all_its_processes);
    tcase_add_test(tests, a_file_that_has_changed_is_loaded_again);
    tcase_add_test(tests, a_file_stays_while_it_is_used_and_goes_in_the_end);
    suite_add_tcase(suite, tests);
    return suite;
}
