/* Short names, wrappers, and ELF files that cannot be trusted. */
#include "attribution/wrappers.h"
#include "base/mem.h"
#include "base/text_sanitize.h"
#include "support/suite.h"
#include "symbols/function_ranges.h"
#include "symbols/lines.h"
#include "symbols/short_name.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

static const struct {
    const char *symbol, *name, *bare;
} names[] = {
    {"parse.cold", "parse", "parse"},
    {"parse.isra.0.part.1", "parse", "parse"},
    {"fopen@@GLIBC_2.2.5", "fopen", "fopen"},
    {"runtime.mallocgc", "runtime.mallocgc", "runtime.mallocgc"},
    {"bell\a", "bell\\x07", "bell\\x07"},
#ifdef HAVE_LIBIBERTY
    {"_Znwm", "operator new", "operator new"},
    {"_ZN4PoolI4MeshE3getEi.constprop.0", "Pool<Mesh>::get", "Pool::get"},
    {"_ZN12_GLOBAL__N_14loadB5cxx11Ev", "load", "load"},
    {"_ZN4PoolIiElsEi", "Pool<int>::operator<<", "Pool::operator<<"},
    {"_ZNK4PoolIiEptEv", "Pool<int>::operator->", "Pool::operator->"},
    {"_ZZNK5World4tickEfENKUliE_clEi", "World::tick::{lambda#1}::operator()", "World::tick::{lambda#1}::operator()"},
    {"_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector<int, std::allocator<int>>::push_back",
     "std::vector::push_back"},
    {"_ZNSt6vectorIS_IiSaIiEESaIS1_EE6resizeEm", "std::vector<std::vector<...>, std::allocator<...>>::resize",
     "std::vector::resize"},
    {"_GLOBAL__sub_I__ZN3app1qB5cxx11E.cold", "initializers near app::q", "initializers near app::q"},
    {"_ZNSt6thread11_State_implINS_8_InvokerISt5tupleIJZ4mainEUlvE_EEEEE6_M_runEv", "thread of main::{lambda#1}",
     "thread of main::{lambda#1}"},
    {"_ZNSt6thread11_State_implINS_8_InvokerISt5tupleIJPFvvEEEEEE6_M_runEv",
     "std::thread::_State_impl<std::thread::_Invoker<...>>::_M_run", "std::thread::_State_impl::_M_run"},
    {"_ZN4game5world4load17h0123456789abcdefE", "game::world::load", "game::world::load"},
#endif
};

START_TEST(names_are_short_and_readable)
{
    char name[SHORT_NAME_SIZE], bare[SHORT_NAME_SIZE];
    short_name(name, names[_i].symbol);
    short_name_bare(bare, name);
    ck_assert_str_eq(name, names[_i].name);
    ck_assert_str_eq(bare, names[_i].bare);
}
END_TEST

/* The stem is repeated, and one byte differs: at the start, in the part that is left out, or at the end. */
START_TEST(long_names_that_differ_anywhere_stay_apart)
{
    static const char *const stems[] = {"load_", "\xc3\xa9", "\a"};
    char symbol[1024] = "", names_so_far[4][SHORT_NAME_SIZE], bare[SHORT_NAME_SIZE], mended[2 * SHORT_NAME_SIZE];
    for (char *end = symbol; end < symbol + 600;)
        end = stpcpy(end, stems[_i]);
    const size_t places[] = {0, 300, 599};
    for (size_t i = 0; i <= COUNT_OF(places); i++) {
        short_name(names_so_far[i], symbol);
        text_sanitize(mended, sizeof mended, names_so_far[i], strlen(names_so_far[i]));
        ck_assert_str_eq(mended, names_so_far[i]);
        for (size_t other = 0; other < i; other++)
            ck_assert_str_ne(names_so_far[i], names_so_far[other]);
        symbol[places[i % COUNT_OF(places)]] = 'X';
    }
    short_name_bare(bare, names_so_far[0]);
    ck_assert(strstr(bare, "...") && !strchr(bare, '#'));
}
END_TEST

/* Innermost first. A frame that begins with @ lies in libc. */
static const struct {
    const char *stack, *charged;
} stacks[] = {
    {"@strdup parse main", "parse"},
    {"ztrymalloc_usable _sdsnewlen createObject call main", "createObject"},
    {"__gnu_cxx::new_allocator::allocate std::vector::resize World::load main", "World::load"},
    {"grow_arena pool_alloc parse serve main", "parse"},
    {"read_leaf read_branch read_tree pool_alloc serve main", "read_leaf"},
    {"parse run_malloc_test main", "parse"},
    {"parse run_malloc_test @start_thread @clone3", "parse"},
    {"xmalloc allocate_level alloc_loop serve main", "allocate_level"},
    {"app::reallocate_shards main", "app::reallocate_shards"},
    {"itemAllocCount main", "itemAllocCount"},
    {"prealloc_buffers main", "prealloc_buffers"},
    {"sqlite3DbMallocRawNN sqlite3_realloc64 raxReallocForData g_malloc0 xreallocarray parse main", "parse"},
    {"Memory::alloc_static btAlignedAllocInternal b2Alloc_Default Hunk_AllocName parse main", "parse"},
    {"Mem_Alloc16 ralloc_size rzalloc_array_size MEM_ALLOC_DEBUG parse main", "parse"},
    {"allocate_or_die Heap::AllocateRawSlow palloc0 stbi__alloc_n parse main", "parse"},
    {"AllocSizeTable main", "AllocSizeTable"},
    {"prealloc_aligned main", "prealloc_aligned"},
    {"alloc_small main", "alloc_small"},
    {"alloc_static::run main", "alloc_static::run"},
    {"allocation_size main", "allocation_size"},
    {"compare @qsort sort_names main", "compare"},
    {"job std::function::operator() run_jobs main", "job"},
    {"std::thread::_State_impl::_M_run @start_thread @clone3", "std::thread::_State_impl::_M_run"},
    {"@calloc @_dl_start", "@calloc"},
};

START_TEST(the_first_frame_above_the_wrappers_is_charged)
{
    char text[256], *rest = text;
    snprintf(text, sizeof text, "%s", stacks[_i].stack);
    const char *functions[8];
    enum role roles[8];
    size_t depth = 0;
    for (; rest; depth++) {
        functions[depth] = strsep(&rest, " ");
        roles[depth] = wrappers_role_of(*functions[depth] == '@' ? "/lib/libc.so.6" : "/bin/game", functions[depth]);
    }
    ck_assert_str_eq(functions[wrappers_charged_frame(roles, depth)], stacks[_i].charged);
}
END_TEST

START_TEST(bionic_and_its_loader_are_the_runtime)
{
    static const char *const paths[] = {"/apex/com.android.runtime/lib64/bionic/libc.so",
                                        "/apex/com.android.runtime/lib64/bionic/libdl.so",
                                        "/apex/com.android.runtime/bin/linker64", "/system/lib64/libc++.so",
                                        "/data/app/game/base.apk!/lib/arm64-v8a/libc++_shared.so"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        ck_assert_msg(wrappers_role_of(paths[i], "work") == ROLE_RUNTIME, "%s", paths[i]);
    ck_assert(wrappers_role_of("/data/app/game/base.apk!/lib/arm64-v8a/libgame.so", "work") == ROLE_PLAIN);
}
END_TEST

/* Returns how many functions the file names. */
static size_t read_everything(const char *path)
{
    struct elf_file file;
    if (!elf_file_open(&file, path))
        return 0;
    struct function_ranges ranges = {0};
    function_ranges_read_unwind(&ranges, file.elf);
    function_ranges_read_labels(&ranges, file.elf);
    function_ranges_read_symbols(&ranges, file.elf, ".dynsym");
    function_ranges_read_symbols(&ranges, file.elf, ".symtab");
    size_t named = 0;
    for (size_t i = 0; i < ranges.count; i++) {
        const struct function_range *found = function_ranges_find(&ranges, ranges.items[i].start);
        char name[SHORT_NAME_SIZE] = "";
        if (found && found->symbol)
            short_name(name, found->symbol);
        named += *name != '\0';
    }
    function_ranges_free(&ranges);
    elf_file_close(&file);
    return named;
}

static int copy_this_program(char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/copy", test_folder());
    const int original = open("/proc/self/exe", O_RDONLY), copy = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
    ck_assert_int_gt(sendfile(copy, original, NULL, INT32_MAX), 0);
    close(original);
    return copy;
}

START_TEST(a_file_that_is_overwritten_gives_no_more_lines)
{
    char path[PATH_MAX];
    const int copy = copy_this_program(path);
    struct elf_file file;
    ck_assert(elf_file_open(&file, path));
    struct lines *lines = lines_open(&file);
    GElf_Shdr text;
    ck_assert(elf_find_section(file.elf, ".text", &text) && ftruncate(copy, 0) == 0);
    uint32_t line = 0;
    ck_assert(!lines || !lines_find(lines, text.sh_addr, &line));
    lines_close(lines);
    elf_file_close(&file);
    close(copy);
}
END_TEST

START_TEST(a_damaged_file_is_read_safely)
{
    char path[PATH_MAX];
    const int copy = copy_this_program(path);
    const off_t size = lseek(copy, 0, SEEK_END);
    const size_t whole = read_everything(path);
    ck_assert_uint_gt(whole, 10);

    /* The header is at the start, and the table of sections at the end. */
    unsigned seed = 1;
    size_t harmed = 0;
    for (int round = 0; round < 1500; round++) {
        const off_t at = round % 8 ? size - 1 - rand_r(&seed) % 2600 : rand_r(&seed) % 1000;
        uint8_t before = 0, after = (uint8_t)rand_r(&seed);
        ck_assert(pread(copy, &before, 1, at) == 1 && pwrite(copy, &after, 1, at) == 1);
        harmed += read_everything(path) != whole;
        ck_assert(pwrite(copy, &before, 1, at) == 1);
    }
    ck_assert_uint_gt(harmed, 0);
    ck_assert(ftruncate(copy, size / 2) == 0);
    ck_assert_uint_eq(read_everything(path), 0);
    close(copy);
}
END_TEST

START_TEST(a_file_of_32_bits_is_read_and_a_thumb_function_starts_on_an_even_address)
{
    const struct image {
        Elf32_Ehdr header;
        Elf32_Shdr sections[3];
        Elf32_Sym symbol;
        char strings[16];
    } image = {
        .header = {.e_ident = ELFMAG "\1\1\1",
                   .e_machine = EM_ARM,
                   .e_shoff = offsetof(struct image, sections),
                   .e_shentsize = sizeof(Elf32_Shdr),
                   .e_shnum = 3,
                   .e_shstrndx = 2},
        .sections = {[1] = {.sh_name = 1,
                            .sh_type = SHT_SYMTAB,
                            .sh_offset = offsetof(struct image, symbol),
                            .sh_size = 16,
                            .sh_link = 2},
                     [2] = {.sh_type = SHT_STRTAB, .sh_offset = offsetof(struct image, strings), .sh_size = 16}},
        .symbol = {.st_name = 9, .st_value = 0x101, .st_size = 8, .st_info = STT_FUNC, .st_shndx = 1},
        .strings = "\0.symtab\0tick",
    };
    char path[4096];
    snprintf(path, sizeof path, "%s/arm", test_folder());
    const int fd = open(path, O_WRONLY | O_CREAT, 0600);
    ck_assert(write(fd, &image, sizeof image) == sizeof image);
    close(fd);

    struct elf_file file;
    struct function_ranges ranges = {0};
    ck_assert(elf_file_open(&file, path) && function_ranges_read_symbols(&ranges, file.elf, ".symtab"));
    ck_assert_str_eq(function_ranges_find(&ranges, 0x100)->symbol, "tick");
    ck_assert(!function_ranges_find(&ranges, 0xff) && !function_ranges_find(&ranges, 0x108));
    function_ranges_free(&ranges);
    elf_file_close(&file);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("names");
    TCase *tests = tcase_create("names");
    tcase_add_loop_test(tests, names_are_short_and_readable, 0, COUNT_OF(names));
    tcase_add_loop_test(tests, long_names_that_differ_anywhere_stay_apart, 0, 3);
    tcase_add_loop_test(tests, the_first_frame_above_the_wrappers_is_charged, 0, COUNT_OF(stacks));
    tcase_add_test(tests, bionic_and_its_loader_are_the_runtime);
    tcase_add_test(tests, a_file_that_is_overwritten_gives_no_more_lines);
    tcase_add_test(tests, a_damaged_file_is_read_safely);
    tcase_add_test(tests, a_file_of_32_bits_is_read_and_a_thumb_function_starts_on_an_even_address);
    suite_add_tcase(suite, tests);
    return suite;
}
