/* A segment may hold anything. The reader gives sound snapshots or a clear error. */
#include "builder.h"

#include "base/hash.h"
#include "base/mem.h"

#include <stdlib.h>

static struct built *built;
static const char *proc;

/* Something in every section. */
static void set_up(void)
{
    built = built_new(12);
    built->header->control.sets = 15;
    const uint32_t hero = built_name(built, WIRE_SET_SECTION + WIRE_SET_ASSETS, "Hero");
    const uint32_t meshes = built_heap(built, "World/Meshes", 5000, 5);
    built_heap(built, "Total", 70, 1);
    built_delta(built_thread(built), 0, built_account(built, meshes, hero), 300, 3);
    const uint32_t site = built_site(built, built_module(built, "/srv/game", 0xab), 0x1234);
    struct wire_key key = {.tag = meshes,
                           .site = site,
                           .stack = built_stack(built, site, site),
                           .thread = built_name(built, WIRE_THREAD_NAMES, "loader"),
                           .size_class = 7};
    built_counted_account(built, key, 900, 9);
    key.kind = WIRE_ACCOUNT_ESTIMATE;
    built_counted_account(built, key, 800, 8);
    key.kind = WIRE_ACCOUNT_MAPPING;
    key.tag = built_tag(built, "World/Sky", WIRE_USE_MAPPING);
    built_mapping(built, 0x20000000, 0x20100000, built_counted_account(built, key, 0, 0));
    built_range(built, 0x20100000, 0x20200000, WIRE_OWNER_TRACKER, WIRE_PART_MAP);

    proc = proc_new();
    proc_map("01000000-02000000 rw-p 00000000 00:00 0 [heap]", MIB, "");
    proc_map("20000000-20400000 rw-p 00000000 00:00 0", MIB, "");
    built_now(built, proc);
    built_change_reader(built);
    built_record_reading(built);
    const int64_t sample[] = {1, 9, meshes, WIRE_USE_HEAP, 5, 1, 9, meshes, WIRE_USE_EXTERNAL, 7, 1, 7};
    built_sample(built, 1, sample, COUNT_OF(sample));
    built_record(built, WIRE_RECORD_MARK, 0, 2, "mark", 4);
    built_sample(built, 3, sample, COUNT_OF(sample));
    const int64_t accounts[] = {1, 2, 1, 4, 1, 3, 0, 6, 1, 8, 8, 100};
    built_account_sample(built, WIRE_RECORD_ACCOUNTS, 1, accounts, COUNT_OF(accounts));
    built_account_sample(built, WIRE_RECORD_ACCOUNT_CHANGES, 3, accounts, COUNT_OF(accounts));

    built->header->sections[WIRE_CODE_GAUGES].count = 3;
    *(struct wire_code_gauge *)built_item(built, WIRE_CODE_GAUGES, 1) =
        (struct wire_code_gauge){.peak = MIB, .module = 1};
    built_account_at(built, 2)->function = 2;
    built_account_at(built, 2)->bytes_at_peak = MIB;
}

static void tear_down(void)
{
    built_free(built);
}

/* Reads on after a failure, as a console does. Returns whether the present values came. */
static bool read_everything(const char *folder, struct error *error)
{
    if (!built->reader && !(built->reader = segment_reader_open(built_io(built), error)))
        return false;
    struct error past_error;
    segment_reader_want_past_code(built->reader, PAST_CODE_EVERYWHERE);
    if (segment_reader_peak(built->reader, folder, &built->snapshot, &past_error) == READ_OK) {
        expect_sound(&built->snapshot);
        expect_sound_site_usages(&built->snapshot, segment_reader_stacks(built->reader));
    }
    for (int i = 0; i < 4; i++)
        if (segment_reader_next_past(built->reader, &built->snapshot, &past_error) == READ_OK)
            expect_sound(&built->snapshot);
    if (!segment_reader_now(built->reader, folder, &built->snapshot, error))
        return false;
    expect_sound(&built->snapshot);
    expect_sound_site_usages(&built->snapshot, segment_reader_stacks(built->reader));
    return true;
}

static void expect_refusal(const char *words)
{
    struct error error;
    built_change_reader(built);
    ck_assert(!read_everything(NULL, &error));
    EXPECT_TEXT(error.text, words);
}

START_TEST(a_newer_version_asks_for_a_newer_llmtop)
{
    built->header->version = WIRE_VERSION + 1;
    built->size = 64;
    expect_refusal("version 2");
    expect_refusal("upgrade llmtop");
}
END_TEST

START_TEST(each_kind_of_bad_reference_is_called_damage)
{
    struct wire_tag *meshes = built_tag_at(built, built_tag(built, "World/Meshes", 0));
    struct wire_account *account = built_item(built, WIRE_ACCOUNTS, 1);
    struct wire_section *tags = &built->header->sections[WIRE_TAGS];
    struct wire_key *key = &built_account_at(built, 2)->key;
    struct wire_site *site = built_item(built, WIRE_SITES, 1);
    struct wire_stack *stack = built_item(built, WIRE_STACKS, 1);
    void *const fields[] = {&key->tag,
                            &key->site,
                            &key->stack,
                            &key->thread,
                            &key->size_class,
                            &site->module,
                            &stack->first,
                            &stack->depth,
                            built_item(built, WIRE_FRAMES, 1),
                            built_item(built, WIRE_MODULES, 1),
                            &meshes->parent,
                            &meshes->summary,
                            &meshes->name.text,
                            &meshes->name.length,
                            &account->key.tag,
                            &account->key.names[0],
                            &tags->count,
                            &tags->stride,
                            &built->header->state};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const uint32_t good = *(uint32_t *)fields[i];
        *(uint32_t *)fields[i] = 1001;
        expect_refusal("damaged");
        *(uint32_t *)fields[i] = good;
    }
    meshes->parent = built_tag(built, "World/Meshes", 0);
    expect_refusal("damaged");
}
END_TEST

START_TEST(a_name_that_comes_twice_is_called_damage)
{
    const enum wire_section_id section = (enum wire_section_id[]){WIRE_TAGS, WIRE_SUMMARIES, WIRE_SET_SECTION}[_i];
    built_name(built, section, section == WIRE_SET_SECTION ? "Hero" : "World");
    expect_refusal("a name comes twice");
}
END_TEST

START_TEST(a_segment_cut_anywhere_is_called_cut_off)
{
    const struct wire_section *last = &built->header->sections[WIRE_SET_SECTION + WIRE_SET_COUNT - 1];
    const size_t needed = last->offset + (size_t)last->count * last->stride;
    for (built->size = 0; built->size < needed; built->size += 37)
        expect_refusal("cut off");
}
END_TEST

START_TEST(a_segment_cut_while_open_is_an_error)
{
    struct error error;
    built_now(built, proc);
    built->size = sizeof(struct wire_header);
    ck_assert(!read_everything(proc, &error));
    EXPECT_TEXT(error.text, "cut off");
}
END_TEST

/* Aims at bytes in use, with the values that break arithmetic. */
static void corrupt(char *bytes, const char *good, unsigned *seed)
{
    static const uint64_t edges[] = {0, 1, 2, 3, 8, 255, INT32_MAX, UINT32_MAX, INT64_MAX, 1ULL << 63, UINT64_MAX};
    size_t at;
    do
        at = (size_t)rand_r(seed) % (built->size - 8);
    while (!good[at] && rand_r(seed) % 16 != 0);
    const size_t width = (size_t)1 << rand_r(seed) % 4;
    const uint64_t value = rand_r(seed) % 3 ? edges[(size_t)rand_r(seed) % COUNT_OF(edges)] : (uint64_t)rand_r(seed);
    memcpy(bytes + at / width * width, &value, width);
}

/* Lets damage in the stored reading past its checksum. */
static void reseal(struct wire_reading *stored)
{
    if (stored->size < WIRE_READING_ROOM(0))
        stored->checksum = hash_bytes(&stored->size, sizeof *stored - sizeof stored->checksum + stored->size);
}

START_TEST(random_damage_never_gives_an_unsound_snapshot)
{
    enum { ROUNDS = 5000 };
    unsigned seed = (unsigned)_i + 1, opened = 0;
    struct wire_reading *stored = built_item(built, WIRE_READING, 0);
    char *bytes = (char *)built->header, *good = memcpy(malloc(built->size), bytes, built->size);
    for (int round = 0; round < ROUNDS; round++) {
        struct error error;
        memcpy(bytes, good, built->size);
        built_change_reader(built);
        if (round % 2)
            read_everything(NULL, &error);
        for (int hits = 1 + rand_r(&seed) % 6; hits > 0; hits--)
            corrupt(bytes, good, &seed);
        reseal(stored);
        opened += read_everything(round % 8 < 2 ? proc : NULL, &error);
    }
    free(good);
    ck_assert_msg(opened > ROUNDS / 10 && opened < ROUNDS * 9 / 10, "%u opened: one outcome went untested", opened);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("damage");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_newer_version_asks_for_a_newer_llmtop);
    tcase_add_test(tests, each_kind_of_bad_reference_is_called_damage);
    tcase_add_loop_test(tests, a_name_that_comes_twice_is_called_damage, 0, 3);
    tcase_add_test(tests, a_segment_cut_anywhere_is_called_cut_off);
    tcase_add_test(tests, a_segment_cut_while_open_is_an_error);
    tcase_add_loop_test(tests, random_damage_never_gives_an_unsound_snapshot, 0, 4);
    Suite *suite = suite_create("segment");
    suite_add_tcase(suite, tests);
    return suite;
}
