#include "base/buffer.h"
#include "base/mem.h"
#include "base/name_map.h"
#include "base/order.h"
#include "base/text.h"
#include "base/varint.h"
#include "support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *raw, *safe;
} escapes[] = {
    {"Meshes/网格 é", "Meshes/网格 é"},
    {"\033[2J\n", "\\x1b[2J\\x0a"},
    {"C:\\Game\\xyz", "C:\\Game\\xyz"},
    {"\\x41", "\\x5cx41"},
    {"\xc2\x9b", "\\xc2\\x9b"},                   /* a control in UTF-8 */
    {"\xe2\x80\xa8", "\\xe2\\x80\\xa8"},          /* line separator */
    {"\xc0\xaf", "\\xc0\\xaf"},                   /* overlong */
    {"\xed\xa0\x80", "\\xed\\xa0\\x80"},          /* a surrogate */
    {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"}, /* past U+10FFFF */
    {"a\xe7\xbd", "a\\xe7\\xbd"},                 /* cut off */
};

START_TEST(escaping_keeps_text_and_defuses_the_rest)
{
    char safe[64];
    text_escape(safe, sizeof safe, escapes[_i].raw, strlen(escapes[_i].raw));
    ck_assert_str_eq(safe, escapes[_i].safe);
}
END_TEST

START_TEST(escaping_stops_after_a_whole_character)
{
    char safe[6];
    ck_assert_uint_eq(text_escape(safe, sizeof safe, "网格", 6), 3);
    ck_assert_str_eq(safe, "网");
}
END_TEST

START_TEST(any_bytes_survive_a_round_trip)
{
    static const char awkward[] = "\\\\\\xxx05c1b\033\xe7\xbd\x91\xff";
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        char raw[12], safe[TEXT_ESCAPED_SIZE(sizeof raw)];
        for (size_t i = 0; i < sizeof raw; i++)
            raw[i] = awkward[(size_t)rand_r(&seed) % sizeof awkward];
        text_escape(safe, sizeof safe, raw, sizeof raw);
        if (text_unescape(safe) != sizeof raw || memcmp(safe, raw, sizeof raw) != 0)
            ck_abort_msg("round %d", round);
    }
}
END_TEST

START_TEST(varints_hold_every_size_and_notice_a_cut)
{
    static const int64_t values[] = {0, -1, 63, -64, 64, INT64_MAX, INT64_MIN};
    uint8_t bytes[COUNT_OF(values) * VARINT_MAX_SIZE], *end = bytes;
    for (size_t i = 0; i < COUNT_OF(values); i++)
        end = varint_put(end, values[i]);
    ck_assert_mem_eq(bytes, "\x00\x01\x7e\x7f\x80\x01", 6);

    struct varint_reader whole = {bytes, end, false}, cut = {bytes, end - 1, false};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        ck_assert_int_eq(varint_get(&whole), values[i]);
        varint_get(&cut);
    }
    ck_assert(!whole.failed && cut.failed);
}
END_TEST

START_TEST(names_keep_their_order_and_their_place_as_a_map_grows)
{
    struct name_map map = {0};
    size_t found = 0;
    ck_assert(!name_map_get(&map, "", &found));
    ck_assert(name_map_put(&map, "", 1) && name_map_put(&map, "", 7));
    const char *first = name_map_name(&map, 0);
    for (size_t i = 0; i < 2000; i++) {
        char name[32];
        snprintf(name, sizeof name, "name %zu", i % 1000);
        ck_assert(name_map_number(&map, name, &found));
        ck_assert_uint_eq(found, 1 + i % 1000);
        ck_assert_str_eq(name_map_name(&map, found), name);
    }
    ck_assert_ptr_eq(name_map_name(&map, 0), first);
    ck_assert(name_map_get(&map, "", &found) && found == 7);
    ck_assert(!name_map_get(&map, "name 1000", &found));
    name_map_free(&map);
}
END_TEST

START_TEST(formatted_text_is_added_whole_whatever_room_is_left)
{
    struct buffer buffer = {0};
    char expected[4096] = "";
    for (int width = 0; width < 64; width++) {
        buffer_format(&buffer, "%*.0d", width, width);
        sprintf(expected + strlen(expected), "%*.0d", width, width);
        ck_assert_uint_eq(buffer.size, strlen(expected));
        ck_assert_str_eq(buffer.bytes, expected);
    }
    buffer_free(&buffer);
}
END_TEST

START_TEST(a_binary_search_counts_the_leading_items)
{
    static const int items[] = {0, 2, 2, 2, 4, 6, 6};
    for (size_t count = 0; count <= COUNT_OF(items); count++) {
        for (int limit = 0; limit <= 7; limit++) {
            size_t below = 0;
            while (below < count && items[below] < limit)
                below++;
            ck_assert_uint_eq(PARTITION_POINT(i, count, items[i] < limit), below);
        }
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("base");
    TCase *tests = tcase_create("base");
    tcase_add_loop_test(tests, escaping_keeps_text_and_defuses_the_rest, 0, COUNT_OF(escapes));
    tcase_add_test(tests, escaping_stops_after_a_whole_character);
    tcase_add_test(tests, any_bytes_survive_a_round_trip);
    tcase_add_test(tests, varints_hold_every_size_and_notice_a_cut);
    tcase_add_test(tests, names_keep_their_order_and_their_place_as_a_map_grows);
    tcase_add_test(tests, formatted_text_is_added_whole_whatever_room_is_left);
    tcase_add_test(tests, a_binary_search_counts_the_leading_items);
    suite_add_tcase(suite, tests);
    return suite;
}
