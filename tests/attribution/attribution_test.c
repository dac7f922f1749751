/* The arithmetic of estimates, on site usages that the test makes up. */
#include "attribution/read_options.h"
#include "base/mem.h"
#include "snapshot/gap.h"
#include "source/source_ops.h"
#include "support/suite.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Stack N is the wrapper, called from site N. In NESTED, read_mesh calls read_text. */
enum { WRAPPER = 1, READ_MESH, READ_SOUND, READ_TEXT, SITE_COUNT, NESTED = SITE_COUNT };

enum { STEP = 4096, MOST_USAGES = 32 };

static struct code_module modules[] = {{"", "(unknown)", ""}, {"/nowhere/game", "game", "00"}};
static struct code_site sites[] = {{0},
                                   {.module = 1, .offset = 0x10, .stored.function = "xmalloc"},
                                   {.module = 1, .offset = 0x20, .stored.function = "read_mesh"},
                                   {.module = 1, .offset = 0x30, .stored.function = "read_sound"},
                                   {.module = 1, .offset = 0x40, .stored.function = "read_text"}};
static uint32_t frames[] = {WRAPPER, READ_MESH, WRAPPER, READ_SOUND, WRAPPER, READ_TEXT, READ_MESH};
static struct code_stack stacks[] = {{0}, {0, 1, false}, {0, 2, false}, {2, 2, false}, {4, 2, false}, {4, 3, false}};
static struct stack_table code = {1, modules, sites, stacks, frames, 2, SITE_COUNT, COUNT_OF(stacks), COUNT_OF(frames),
                                  0};

static struct site_usage site_usages[MOST_USAGES];
static size_t site_usage_count;
static int64_t heap_bytes, heap_blocks;
static bool threads_on, on_android;
static int controls;
static struct source source;
static struct snapshot snapshot;

static void fill_tags(struct snapshot *filled)
{
    snapshot_reset(filled);
    filled->started = code.started;
    for (enum group_id group = GROUP_DEFAULT; group <= GROUP_SUMMARY; group++) {
        struct row *row = snapshot_add_row(filled, group, "Untagged", ROW_TAG);
        row->summary = group == GROUP_DEFAULT ? "Untagged" : NULL;
        row->bytes = row->peak = heap_bytes;
        row->blocks = heap_blocks;
        row->allocations = site_usages[0].allocations;
        row->resident = heap_bytes - site_usages[0].untouched;
        if (on_android)
            snapshot_add_builtin(filled, group, BUILTIN_GFX_DEV);
    }
}

static bool read_now(struct source *self, struct raw_snapshot *raw, struct error *error)
{
    (void)self, (void)error;
    struct snapshot *filled = &raw->counted;
    fill_tags(filled);
    if (site_usages[0].function_gauge != 0)
        snapshot_add_builtin(filled, GROUP_DEFAULT, BUILTIN_HEAP)->peak = heap_bytes;
    filled->has_allocations = filled->has_resident = true;
    filled->groups[GROUP_THREADS].on = threads_on;
    for (size_t i = 0; i < site_usage_count; i++)
        snapshot_add_site_usage(filled, &site_usages[i]);
    return true;
}

static enum read_result read_past(struct source *self, struct raw_snapshot *raw, struct error *error)
{
    (void)self, (void)error;
    struct snapshot *filled = &raw->counted;
    fill_tags(filled);
    return READ_OK;
}

static bool is_live(struct source *self)
{
    (void)self;
    return true;
}

static const struct stack_table *code_of(const struct source *self)
{
    (void)self;
    return &code;
}

static bool switch_threads(struct source *self, const struct control *control, struct error *error)
{
    (void)self, (void)error;
    ck_assert(control->kind == CONTROL_TAG_SET && control->id == GROUP_THREADS);
    threads_on = control->on;
    controls++;
    return true;
}

static const struct process_ops process = {.is_live = is_live, .control = switch_threads};
static const struct source_ops ops = {
    .read_now = read_now, .read_past = read_past, .process = &process, .code = code_of};

static void begin(void)
{
    site_usage_count = 0;
    site_usages[0] = (struct site_usage){0};
    heap_bytes = heap_blocks = 0;
    threads_on = true;
    on_android = false;
    controls = 0;
    code.started = 1;
    source.ops = &ops;
}

static void end(void)
{
    source_forget_code(&source);
    snapshot_free(&source.raw.counted);
    snapshot_free(&snapshot);
    source = (struct source){0};
}

static void hold(int64_t bytes, int64_t blocks)
{
    site_usages[site_usage_count++] = (struct site_usage){.site = WRAPPER, .bytes = bytes, .blocks = blocks};
    heap_bytes += bytes;
    heap_blocks += blocks;
}

/* Of small blocks, each of which stands for STEP bytes. */
static void sample(uint32_t caller, int64_t count)
{
    site_usages[site_usage_count++] = (struct site_usage){.kind = USAGE_ESTIMATE,
                                                          .site = WRAPPER,
                                                          .stack = caller,
                                                          .bytes = count * STEP,
                                                          .blocks = count * STEP / 64,
                                                          .variance = count * (STEP / 1024) * (STEP / 1024)};
}

static void use_rules(const char *text)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/rules", test_folder());
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fputs(text, file);
    fclose(file);
    struct error error;
    struct read_options *read_options = read_options_new();
    ck_assert_msg(rules_load(&read_options->rules, path, &error), "%s", error.text);
    source_use_read_options(&source, read_options);
    read_options_release(read_options);
}

static void look(void)
{
    struct error error;
    ck_assert_msg(source_now(&source, &snapshot, &error), "%s", error.text);
}

static const struct row *row_of(enum group_id group, const char *name)
{
    const struct row *row = snapshot_find(&snapshot, group, name);
    ck_assert_msg(row != NULL, "no row %s", name);
    return row;
}

START_TEST(the_exact_total_is_shared_in_proportion)
{
    hold(3000000, 900);
    sample(READ_MESH, 500);
    sample(READ_SOUND, 250);
    look();
    const struct row *mesh = row_of(GROUP_FUNCTIONS, "read_mesh"), *sound = row_of(GROUP_FUNCTIONS, "read_sound");
    ck_assert(mesh->bytes == 2000000 && mesh->blocks == 600 && mesh->estimate);
    ck_assert(sound->bytes == 1000000 && sound->blocks == 300 && sound->estimate);

    const double binomial = 3000000 * sqrt(2.0 / 9 / 750);
    ck_assert_double_eq_tol((double)mesh->error, binomial, binomial / 50);
}
END_TEST

/* The meshes are a large block that is nearly untouched, and their samples overstate them. */
START_TEST(untouched_bytes_go_to_the_callers_whose_samples_have_them)
{
    hold(3000000, 900);
    sample(READ_MESH, 500);
    sample(READ_SOUND, 250);
    site_usages[0].untouched = site_usages[1].untouched = 1900000;
    use_rules("function read_mesh = Meshes\n");
    look();
    ck_assert_int_eq(row_of(GROUP_FUNCTIONS, "read_mesh")->resident, 100000);
    ck_assert_int_eq(row_of(GROUP_FUNCTIONS, "read_sound")->resident, 1000000);
    ck_assert_int_eq(row_of(GROUP_DEFAULT, "Meshes")->resident, 100000);
    ck_assert_int_eq(row_of(GROUP_SUMMARY, "Untagged")->resident, 1000000);

    site_usages[0].untouched = site_usages[1].untouched = 2040000;
    look();
    ck_assert_int_eq(row_of(GROUP_FUNCTIONS, "read_mesh")->resident, 0);
    ck_assert_int_eq(row_of(GROUP_FUNCTIONS, "read_sound")->resident, 960000);
}
END_TEST

START_TEST(calls_are_shared_by_all_samples_and_unavailable_without_theirs)
{
    hold(3000000, 900);
    sample(READ_MESH, 500);
    sample(READ_SOUND, 0);
    site_usages[0].allocations = 8000;
    look();
    ck_assert_int_eq(row_of(GROUP_FUNCTIONS, "read_mesh")->allocations, UNAVAILABLE);

    site_usages[1].allocations = 100;
    site_usages[2].allocations = 700;
    look();
    ck_assert_int_eq(row_of(GROUP_FUNCTIONS, "read_mesh")->allocations, 1000);
    ck_assert_int_eq(row_of(GROUP_FUNCTIONS, "read_sound")->allocations, 7000);
    ck_assert_uint_eq(snapshot.function_usage_count, 2);
    ck_assert(snapshot.function_usages[1].bytes == 0 && snapshot.function_usages[1].allocations == 7000);
}
END_TEST

START_TEST(a_gauge_overrules_a_reading_that_was_too_high)
{
    site_usages[site_usage_count++] =
        (struct site_usage){.site = READ_MESH, .bytes = 900000, .function_gauge = 1, .function_peak = 5000};
    heap_bytes = 900000;
    look();
    site_usages[0].bytes = 4000;
    look();
    ck_assert_int_eq(row_of(GROUP_FUNCTIONS, "read_mesh")->peak, 5000);
}
END_TEST

START_TEST(one_sample_claims_a_total_only_with_an_error_as_large)
{
    hold(50000000, 1000);
    sample(READ_MESH, 1);
    look();
    ck_assert_int_eq(row_of(GROUP_FUNCTIONS, "read_mesh")->bytes, 50000000);
    ck_assert_int_ge(row_of(GROUP_FUNCTIONS, "read_mesh")->error, 50000000);
}
END_TEST

/* The host has counted a block of read_sound's, but not yet its sample. */
START_TEST(a_block_without_its_sample_is_no_peak_of_another_caller)
{
    hold(6000000 + 10 * STEP, 641);
    sample(READ_MESH, 10);
    sample(READ_SOUND, 0);
    look();
    ck_assert_int_eq(row_of(GROUP_FUNCTIONS, "read_mesh")->peak, INT64_C(10) * STEP);
    const struct row *rest = row_of(GROUP_FUNCTIONS, "xmalloc (callers unknown)");
    ck_assert(rest->bytes == 6000000 && rest->blocks == 1);
}
END_TEST

START_TEST(with_no_live_sample_the_wrapper_keeps_its_bytes)
{
    hold(700, 7);
    sample(READ_MESH, 0);
    look();
    ck_assert_int_eq(row_of(GROUP_FUNCTIONS, "xmalloc (callers unknown)")->bytes, 700);
    ck_assert(!row_of(GROUP_FUNCTIONS, "xmalloc (callers unknown)")->estimate);
}
END_TEST

static int64_t count_hits(int blocks, unsigned *seed)
{
    int64_t hits = 0;
    while (blocks-- > 0)
        hits += rand_r(seed) % (STEP / 64) == 0;
    return hits;
}

START_TEST(the_stated_error_is_neither_too_small_nor_much_too_large)
{
    enum { ROUNDS = 400, MESHES = 4000, SOUNDS = 12000 };
    unsigned seed = 1;
    double squares = 0;
    for (int round = 0; round < ROUNDS; round++) {
        begin();
        hold(INT64_C(64) * (MESHES + SOUNDS), MESHES + SOUNDS);
        sample(READ_MESH, count_hits(MESHES, &seed));
        sample(READ_SOUND, count_hits(SOUNDS, &seed));
        look();
        const struct row *mesh = row_of(GROUP_FUNCTIONS, "read_mesh");
        squares += pow((double)(mesh->bytes - INT64_C(64) * MESHES) / (double)mesh->error, 2);
    }
    ck_assert_double_eq_tol(sqrt(squares / ROUNDS), 1, 0.15);
}
END_TEST

static void expect_row_to_add_up(uint32_t at)
{
    const struct row *row = &snapshot.groups[GROUP_DEFAULT].rows[at];
    int64_t shared = 0, charged = 0, blocks = 0;
    for (const struct function_usage *share = snapshot.function_usages;
         share < snapshot.function_usages + snapshot.function_usage_count; share++) {
        shared += share->row == at ? share->bytes : 0;
        blocks += share->row == at ? share->blocks : 0;
    }
    for (const struct site_usage *usage = snapshot.site_usages;
         usage < snapshot.site_usages + snapshot.site_usage_count; usage++)
        charged += usage->row == at && usage->kind == USAGE_HEAP ? usage->bytes : 0;
    ck_assert(shared == row->bytes && charged == row->bytes && blocks == row->blocks);
    ck_assert_int_eq(row_of(GROUP_SUMMARY, row->summary)->bytes, row->bytes);
}

START_TEST(ruled_tags_and_usages_always_add_up)
{
    use_rules("function read_mesh = Meshes\nthread audio = Audio\nfunction read_s* = Sounds\n");
    unsigned seed = 2;
    for (int round = 0; round < 500; round++) {
        begin();
        for (int i = 0; i < 12; i++) {
            if (i == 0 || rand_r(&seed) % 2)
                hold(rand_r(&seed) % 100000, rand_r(&seed) % 100);
            else
                sample(0, rand_r(&seed) % 4);
            site_usages[i].stack =
                (uint32_t)rand_r(&seed) % (site_usages[i].kind == USAGE_HEAP && i % 3 ? 1 : SITE_COUNT);
            site_usages[i].thread = rand_r(&seed) % 3 ? NULL : "audio";
        }
        look();
        int64_t sum = 0;
        for (uint32_t at = 0; at < snapshot.groups[GROUP_DEFAULT].count; at++) {
            expect_row_to_add_up(at);
            sum += snapshot.groups[GROUP_DEFAULT].rows[at].bytes;
        }
        ck_assert_int_eq(sum, heap_bytes);
    }
}
END_TEST

START_TEST(a_snapshot_with_no_call_sites_does_not_guess_at_ruled_tags)
{
    struct error error;
    use_rules("function read_mesh = World/Meshes\n");
    hold(5000, 5);
    ck_assert_int_eq(source_next_past(&source, &snapshot, &error), READ_OK);
    ck_assert(row_of(GROUP_DEFAULT, "World/Meshes")->bytes == UNAVAILABLE);
    for (enum group_id group = GROUP_DEFAULT; group <= GROUP_SUMMARY; group++) {
        ck_assert(row_of(group, "Untagged")->bytes == UNAVAILABLE && row_of(group, "World")->bytes == UNAVAILABLE);
        ck_assert_int_eq(row_of(group, "(before rules)")->bytes, 5000);
    }
}
END_TEST

START_TEST(a_wrapper_can_be_added_between_snapshots)
{
    hold(5000, 5);
    site_usages[0].stack = NESTED;
    look();
    ck_assert_int_eq(row_of(GROUP_FUNCTIONS, "read_text")->bytes, 5000);
    source_add_wrapper(&source, "*_text");
    look();
    ck_assert_int_eq(row_of(GROUP_FUNCTIONS, "read_mesh")->bytes, 5000);

    struct frame seen[3];
    bool cut = true;
    ck_assert_uint_eq(source_stack(&source, NESTED, seen, 3, &cut), 3);
    ck_assert(seen[0].wrapper && seen[1].wrapper && !seen[2].wrapper && !cut);
}
END_TEST

START_TEST(the_latest_glob_decides_whether_a_function_is_a_wrapper)
{
    static const struct {
        const char *glob, *charged;
    } steps[] = {{"*_text", "read_mesh"}, {"!read_t*", "read_text"}, {"read_text", "read_mesh"}, {"!*", "xmalloc"}};
    hold(5000, 5);
    site_usages[0].stack = NESTED;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        source_add_wrapper(&source, steps[i].glob);
        look();
        ck_assert_int_eq(row_of(GROUP_FUNCTIONS, steps[i].charged)->bytes, 5000);
    }
}
END_TEST

START_TEST(an_unnamed_reading_derives_nothing)
{
    struct error error;
    hold(5000, 5);
    ck_assert(source_now_unnamed(&source, &snapshot, &error));
    ck_assert(snapshot.function_usage_count == 0 && !snapshot.groups[GROUP_FUNCTIONS].on && !source.attribution);
}
END_TEST

START_TEST(threads_is_switched_on_by_opening_and_never_by_reading)
{
    hold(5000, 5);
    threads_on = false;
    use_rules("thread audio = Audio\n");
    ck_assert(threads_on && controls == 1);

    threads_on = false; /* as the user may have it */
    source_enable_thread_rules(&source);
    look();
    ck_assert(!threads_on && controls == 1 && snapshot.gaps == gap_bit(GAP_THREAD_RULES));

    code.started = 2; /* an exec */
    look();
    ck_assert(controls == 1 && snapshot.gaps == 0);
    source_enable_thread_rules(&source);
    ck_assert(threads_on && controls == 2);
}
END_TEST

START_TEST(a_rule_may_use_an_android_name_and_gets_a_suffix_only_on_android)
{
    use_rules("function xmalloc = GfxDev/Pool\n");
    hold(5000, 5);
    look();
    ck_assert_int_eq(row_of(GROUP_DEFAULT, "GfxDev/Pool")->bytes, 5000);
    ck_assert_int_eq(row_of(GROUP_DEFAULT, "GfxDev")->builtin, BUILTIN_NONE);

    on_android = true;
    look();
    ck_assert_int_eq(row_of(GROUP_DEFAULT, "GfxDev (tag)/Pool")->bytes, 5000);
    ck_assert_int_eq(row_of(GROUP_SUMMARY, "GfxDev (tag)")->bytes, 5000);
    ck_assert_int_eq(row_of(GROUP_DEFAULT, "GfxDev")->bytes, UNAVAILABLE);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("attribution");
    TCase *tests = tcase_create("attribution");
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_test(tests, the_exact_total_is_shared_in_proportion);
    tcase_add_test(tests, untouched_bytes_go_to_the_callers_whose_samples_have_them);
    tcase_add_test(tests, calls_are_shared_by_all_samples_and_unavailable_without_theirs);
    tcase_add_test(tests, a_gauge_overrules_a_reading_that_was_too_high);
    tcase_add_test(tests, one_sample_claims_a_total_only_with_an_error_as_large);
    tcase_add_test(tests, a_block_without_its_sample_is_no_peak_of_another_caller);
    tcase_add_test(tests, with_no_live_sample_the_wrapper_keeps_its_bytes);
    tcase_add_test(tests, the_stated_error_is_neither_too_small_nor_much_too_large);
    tcase_add_test(tests, ruled_tags_and_usages_always_add_up);
    tcase_add_test(tests, a_snapshot_with_no_call_sites_does_not_guess_at_ruled_tags);
    tcase_add_test(tests, a_wrapper_can_be_added_between_snapshots);
    tcase_add_test(tests, the_latest_glob_decides_whether_a_function_is_a_wrapper);
    tcase_add_test(tests, an_unnamed_reading_derives_nothing);
    tcase_add_test(tests, threads_is_switched_on_by_opening_and_never_by_reading);
    tcase_add_test(tests, a_rule_may_use_an_android_name_and_gets_a_suffix_only_on_android);
    suite_add_tcase(suite, tests);
    return suite;
}
