/* The tracker's tables against plain arrays, with made-up addresses. */
#include "support/page_size.h"
#include "support/suite.h"
#include "tracker/heap/block_table.h"
#include "tracker/heap/locked_map.h"
#include "tracker/heap/shadow.h"
#include "tracker/ranges.h"
#include "tracker/segment/segment.h"
#include "wire/version1.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct shadow shadow;
static struct leaf_cache leaves;

static void expect_round_trip(uint64_t put_at, uint64_t taken_at, uint64_t size)
{
    struct block block;
    ck_assert(shadow_put(&shadow, put_at, (struct block){.account = 77, .size = size}));
    ck_assert(shadow_take(&shadow, NULL, taken_at, &block));
    ck_assert_uint_eq(block.account, 77);
    ck_assert_uint_eq(block.size, size);
    ck_assert(!shadow_take(&shadow, NULL, taken_at, &block));
}

START_TEST(the_map_holds_blocks_of_any_size)
{
    const uint64_t end_of_leaf = UINT64_C(0x7f0000fffff8);
    for (unsigned bits = 0; bits < 48; bits++) {
        expect_round_trip(end_of_leaf, end_of_leaf, (UINT64_C(1) << bits) - 1);
        expect_round_trip(end_of_leaf, end_of_leaf, UINT64_C(1) << bits);
    }
}
END_TEST

START_TEST(the_map_ignores_a_pointers_tag)
{
    ck_assert(shadow_covers(UINT64_C(0xb400007000001000)) && !shadow_covers(UINT64_C(0x0001007000001000)));
    expect_round_trip(UINT64_C(0xb400007000001000), UINT64_C(0x0000007000001000), 100);
}
END_TEST

/* Small, sampled and large, at the top of an address space of 39 bits. */
START_TEST(a_block_is_found_whatever_tag_its_pointer_has)
{
    static struct block_table store;
    const struct block blocks[] = {{7, 0, 24}, {7, 3, 24}, {7, 0, 1 << 20}};
    const uint64_t address = (UINT64_C(1) << 39) - (1 << 20);
    struct block found;
    ck_assert(block_table_put(&store, address | UINT64_C(0xb4) << 56, blocks[_i]));
    ck_assert(block_table_take(&store, NULL, address | UINT64_C(0x0c) << 56, &found));
    ck_assert_mem_eq(&found, &blocks[_i], sizeof found);
    ck_assert(!block_table_take(&store, NULL, address, &found));
}
END_TEST

START_TEST(an_unknown_neighbour_does_not_free_a_large_block)
{
    struct block block;
    ck_assert(shadow_put(&shadow, 0x10200, (struct block){.account = 5, .size = 4096}));
    ck_assert(!shadow_take(&shadow, NULL, 0x10000, &block));
    ck_assert(shadow_take(&shadow, NULL, 0x10200, &block));
}
END_TEST

static void add_size(struct block block, void *total)
{
    *(uint64_t *)total += block.size;
}

/* Packed 8 bytes apart, with more distinct records than the bucket table has buckets. */
START_TEST(packed_blocks_keep_their_records)
{
    enum { BLOCKS = 200000 };
    static struct block blocks[BLOCKS];
    static uint64_t addresses[BLOCKS];
    unsigned seed = 1;
    uint64_t address = 0x5500000000, total = 0, visited = 0;
    for (size_t i = 0; i < BLOCKS; i++) {
        blocks[i] =
            (struct block){.account = 1 + rand_r(&seed) % 5000, .size = (uint64_t)rand_r(&seed) % (i % 3 ? 48 : 1500)};
        addresses[i] = address;
        address += blocks[i].size ? (blocks[i].size + 7) / 8 * 8 : 8;
        total += blocks[i].size;
    }
    for (size_t step = 0; step < BLOCKS; step++) {
        const size_t i = step * 7919 % BLOCKS;
        struct block stale;
        if (shadow_take_stale(&shadow, addresses[i], blocks[i].size, &stale) ||
            !shadow_put(&shadow, addresses[i], blocks[i]))
            ck_abort_msg("cannot put block %zu", i);
    }
    ck_assert_uint_eq(buckets_find(9999, 1), BUCKET_WIDE);
    shadow_visit(&shadow, add_size, &visited);
    ck_assert_uint_eq(visited, total);
    for (size_t i = 0; i < BLOCKS; i++) {
        struct block taken;
        if (!shadow_take(&shadow, NULL, addresses[i], &taken) || taken.account != blocks[i].account ||
            taken.size != blocks[i].size)
            ck_abort_msg("block %zu has changed", i);
    }
}
END_TEST

/* Each hint serves several of these records. */
START_TEST(records_that_share_a_hint_keep_their_buckets)
{
    for (int turn = 0; turn < 2; turn++)
        for (uint32_t account = 1; account <= 8; account++)
            for (uint32_t size = 0; size < SHADOW_LARGE; size++)
                if (buckets_record(buckets_find(account, size)) != record_make(account, size))
                    ck_abort_msg("%u bytes of account %u have another's bucket", size, account);
    uint16_t bucket;
    ck_assert(buckets_hints(2) < buckets_hints(1) + SHADOW_LARGE);
    ck_assert(!buckets_try(buckets_hints(1), 1, (uint64_t)(buckets_hints(2) - buckets_hints(1)), &bucket));
}
END_TEST

START_TEST(a_block_without_a_bucket_takes_only_an_empty_cell)
{
    const struct block first = {.account = 900, .size = 24}, second = {.account = 901, .size = 16};
    struct block taken;
    for (uint32_t record = SHADOW_LARGE; buckets_find(record_account(record), record_size(record)) != BUCKET_WIDE;)
        record++;
    ck_assert(!shadow_try_to_put_small(&shadow, &leaves, 0x10000, first) && shadow_put(&shadow, 0x10000, first));
    ck_assert(!shadow_try_to_put_small(&shadow, &leaves, 0x10000, second) &&
              shadow_try_to_put_small(&shadow, &leaves, 0x10020, second));
    ck_assert(shadow_take(&shadow, NULL, 0x10000, &taken) && taken.account == 900 && taken.size == 24);
    ck_assert(shadow_take(&shadow, NULL, 0x10020, &taken) && taken.account == 901 && taken.size == 16);
}
END_TEST

START_TEST(locked_map_match_an_array)
{
    enum { KEYS = 3000 };
    static struct locked_map handles;
    static uint64_t sizes[KEYS];
    unsigned seed = 2;
    for (uint64_t step = 1; step < 200000; step++) {
        const size_t key = 1 + (size_t)rand_r(&seed) % (KEYS - 1);
        struct block block = {0};
        if (locked_map_take(&handles, key, &block) != (sizes[key] != 0) || block.size != sizes[key])
            ck_abort_msg("step %d", (int)step);
        sizes[key] = rand_r(&seed) % 3 ? step : 0;
        if (sizes[key] && !locked_map_put(&handles, key, (struct block){.account = 1, .size = step}))
            ck_abort_msg("no room");
    }
}
END_TEST

enum { PAGES = 20000 };

static char *page(size_t number)
{
    return (char *)0x10000000 + number * os_page_size();
}

static void publish_ranges(void)
{
    ck_assert_int_eq(segment_create(test_folder(), &(struct wire_identity){.pid = 1, .began = getpid()}), 0);
    segment_discard();
    ranges_publish();
}

/* The tag of each page as a reader would find it, or 0. */
static void read_owners(uint32_t owners[PAGES])
{
    memset(owners, 0, PAGES * sizeof *owners);
    for (uint32_t slot = 0; slot < segment.header->sections[WIRE_RANGES].count; slot++) {
        const struct wire_range *range = SEGMENT_ITEM(struct wire_range, WIRE_RANGES, slot);
        for (uint64_t at = range->start; range->owner == WIRE_OWNER_TAG && at < range->end; at += os_page_size())
            owners[(at - (uintptr_t)page(0)) / os_page_size()] += range->id;
    }
}

START_TEST(ranges_match_an_array_of_pages)
{
    static uint32_t expected[PAGES], found[PAGES];
    unsigned seed = 3;
    publish_ranges();
    for (uint32_t step = 1; step <= 30000; step++) {
        const size_t count = 1 + (size_t)rand_r(&seed) % (step % 100 ? 6 : 300);
        const size_t first = (size_t)rand_r(&seed) % (PAGES - count), size = (count - 1) * os_page_size() + 1;
        const uint32_t tag = rand_r(&seed) % 3 ? step : 0;
        tag ? ranges_add(page(first), size, WIRE_OWNER_TAG, tag) : ranges_remove(page(first), size, ranges_ticket());
        for (size_t i = 0; i < count; i++)
            expected[first + i] = tag;
    }
    read_owners(found);
    ck_assert(memcmp(found, expected, sizeof found) == 0);
}
END_TEST

START_TEST(a_range_that_is_mapped_during_an_munmap_stays)
{
    static uint32_t found[PAGES];
    publish_ranges();
    ranges_add(page(0), 3 * os_page_size(), WIRE_OWNER_TAG, 5);
    const uint64_t ticket = ranges_ticket();
    ranges_add(page(1), os_page_size(), WIRE_OWNER_TAG, 6);
    ranges_remove(page(0), 3 * os_page_size(), ticket);
    read_owners(found);
    ck_assert(found[0] == 0 && found[1] == 6 && found[2] == 0);
}
END_TEST

START_TEST(ranges_ignore_a_pointers_tag)
{
    static uint32_t found[PAGES];
    const uintptr_t tag = (uintptr_t)(UINT64_C(0xb4) << 56);
    enum wire_owner owner;
    publish_ranges();
    ranges_add(page(0) + tag, 2 * os_page_size(), WIRE_OWNER_TAG, 5);
    ranges_add(page(2), os_page_size(), WIRE_OWNER_TAG, 6);
    ck_assert(ranges_find_owner(page(1), &owner) && ranges_find_owner(page(2) + tag, &owner));
    ranges_remove(page(1), os_page_size(), ranges_ticket());
    ranges_remove(page(2) + tag, os_page_size(), ranges_ticket());
    read_owners(found);
    ck_assert(found[0] == 5 && found[1] == 0 && found[2] == 0);
}
END_TEST

START_TEST(sections_and_ranges_are_whole_pages_of_16_kib)
{
    pretended_page_size = 16384;
    publish_ranges();
    ranges_add((void *)0x10000000, 16385, WIRE_OWNER_TAG, 5);
    const struct wire_section *sections = segment.header->sections;
    const struct wire_range *range = SEGMENT_ITEM(struct wire_range, WIRE_RANGES, sections[WIRE_RANGES].count - 1);
    ck_assert_uint_eq(range->end, 0x10008000);
    ck_assert(segment_reserve(WIRE_RANGES, sections[WIRE_RANGES].packed + 1));
    ck_assert_uint_eq(segment.sections[WIRE_RANGES].committed, 16384);
    for (size_t id = 0; id < WIRE_SECTION_COUNT; id++)
        ck_assert_uint_eq(sections[id].offset % 16384, 0);
}
END_TEST

START_TEST(a_delta_holds_signed_bytes_and_both_counts)
{
    const uint64_t delta = wire_delta_pack((struct wire_change){1000, 0xffffe, 1}) +
                           wire_delta_pack((struct wire_change){-66536, 1, 0xffffe});
    const struct wire_change change = wire_delta_unpack(delta);
    ck_assert(change.bytes == -65536 && change.allocations == 0xfffff && change.frees == 0xfffff);
    const struct wire_v1_thread thread = {.deltas = {0xfffff + ((uint64_t)-3 << 20) + ((uint64_t)-65536 << 40)}};
    struct wire_change old;
    ck_assert_uint_eq(wire_v1_thread_pending(&thread, 0, &old), 0xfffff);
    ck_assert(old.bytes == -65536 && old.allocations - old.frees == -3);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("tracker tables");
    TCase *tests = tcase_create("tables");
    tcase_add_test(tests, the_map_holds_blocks_of_any_size);
    tcase_add_test(tests, the_map_ignores_a_pointers_tag);
    tcase_add_loop_test(tests, a_block_is_found_whatever_tag_its_pointer_has, 0, 3);
    tcase_add_test(tests, an_unknown_neighbour_does_not_free_a_large_block);
    tcase_add_test(tests, packed_blocks_keep_their_records);
    tcase_add_test(tests, records_that_share_a_hint_keep_their_buckets);
    tcase_add_test(tests, a_block_without_a_bucket_takes_only_an_empty_cell);
    tcase_add_test(tests, locked_map_match_an_array);
    tcase_add_test(tests, ranges_match_an_array_of_pages);
    tcase_add_test(tests, a_range_that_is_mapped_during_an_munmap_stays);
    tcase_add_test(tests, ranges_ignore_a_pointers_tag);
    tcase_add_test(tests, sections_and_ranges_are_whole_pages_of_16_kib);
    tcase_add_test(tests, a_delta_holds_signed_bytes_and_both_counts);
    suite_add_tcase(suite, tests);
    return suite;
}
