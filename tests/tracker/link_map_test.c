/* Finding modules without the loader's lock, against what the loader itself says. */
#include "support/suite.h"
#include "tracker/modules/link_map.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* glibc has them, and a test does not link them. */
static const char *const plugins[][2] = {{"libresolv.so.2", "ns_get16"},
                                         {"libBrokenLocale.so.1", "__ctype_get_mb_cur_max"}};

static int expect_found(struct dl_phdr_info *module, size_t size, void *count)
{
    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &module->dlpi_phdr[i];
        struct dl_phdr_info found;
        if (part->p_type != PT_LOAD)
            continue;
        ck_assert(link_map_find(module->dlpi_addr + part->p_vaddr + part->p_memsz - 1, &found));
        ck_assert_str_eq(found.dlpi_name, module->dlpi_name);
        ck_assert(found.dlpi_addr == module->dlpi_addr && found.dlpi_phnum == module->dlpi_phnum);
        ck_assert_mem_eq(found.dlpi_phdr, module->dlpi_phdr, found.dlpi_phnum * sizeof *part);
    }
    ++*(int *)count;
    return 0;
}

START_TEST(every_module_is_found_and_nothing_else)
{
    int count = 0;
    dl_iterate_phdr(expect_found, &count);
    ck_assert_int_ge(count, 4);
    struct dl_phdr_info found;
    ck_assert(!link_map_find(0, &found) && !link_map_find((uintptr_t)&count, &found));
    ck_assert(!link_map_find((uintptr_t)mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), &found));
}
END_TEST

/* Returns its function's address, after it has been unloaded. */
static uintptr_t load_and_find(size_t which)
{
    void *handle = dlopen(plugins[which][0], RTLD_NOW);
    if (!handle)
        abort();
    const uintptr_t function = (uintptr_t)dlsym(handle, plugins[which][1]);
    struct dl_phdr_info found;
    if (!link_map_find(function, &found) || !strstr(found.dlpi_name, plugins[which][0]))
        ck_abort_msg("%s was not found", plugins[which][0]);
    dlclose(handle);
    return function;
}

START_TEST(a_module_that_takes_anothers_place_is_told_apart)
{
    struct dl_phdr_info found;
    for (size_t round = 0; round < 10; round++)
        load_and_find(round % 2);
    ck_assert(!link_map_find(load_and_find(0), &found));
}
END_TEST

static _Atomic uintptr_t unloaded;
static atomic_int loaders;

static void *load_again_and_again(void *which)
{
    for (int round = 0; round < 1000; round++)
        unloaded = load_and_find((size_t)which);
    loaders--;
    return NULL;
}

START_TEST(a_list_that_is_changing_hides_no_module_and_never_faults)
{
    struct dl_phdr_info found;
    pthread_t threads[2];
    ck_assert(link_map_find((uintptr_t)&loaders, &found));
    loaders = 2;
    for (size_t i = 0; i < 2; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, load_again_and_again, (void *)i), 0);
    while (loaders > 0)
        link_map_find(unloaded, &found);
    for (size_t i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("tracker link map");
    TCase *tests = tcase_create("link map");
    tcase_add_test(tests, every_module_is_found_and_nothing_else);
    tcase_add_test(tests, a_module_that_takes_anothers_place_is_told_apart);
    tcase_add_test(tests, a_list_that_is_changing_hides_no_module_and_never_faults);
    suite_add_tcase(suite, tests);
    return suite;
}
