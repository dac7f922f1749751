/* Which spans a recording keeps, and that they come back as they were. */
#include "base/clock.h"
#include "base/mem.h"
#include "recording/format.h"
#include "recording/read/span_decoder.h"
#include "recording/write/span_encoder.h"
#include "support/suite.h"

#include <stdlib.h>
#include <string.h>

enum { SCOPE = 1, COMMAND = 2, TRACKS = 3 };

static struct stat_info stats[] = {{0}, {.kind = WIRE_STAT_CYCLE}, {.kind = WIRE_STAT_COMMAND}};
static struct scope_path paths[] = {{0}, {.stat = SCOPE}, {.stat = COMMAND}};
static struct timing timing = {.started = SECOND, .stats = stats, .paths = paths, .stat_count = 3, .path_count = 3};
static struct span_encoder encoder;
static struct span_list backlog = {.started = SECOND}, stored;
static struct buffer file;

/* A frame of so many scopes on the first track, of which a recorder takes note as it would of a live process's. */
static void run_frame(int64_t length, int64_t scopes, bool hitch)
{
    static int64_t now = SECOND, ordinal;
    const int64_t begin = now;
    now += length;
    if (hitch)
        ck_assert(frame_list_add(&timing.kept, &(struct frame_stats){.end = now, .length = length, .hitch = true}));
    const bool is_due = span_encoder_is_due(&encoder, &timing);
    span_list_name(&backlog, 1, "Game");
    for (int64_t i = 1; i <= scopes && (is_due || !hitch); i++)
        span_list_add(&backlog, &(struct span){.begin = begin + i,
                                               .end = begin + i,
                                               .ordinal = ordinal + i - 1,
                                               .track = 1,
                                               .path = SCOPE,
                                               .detail = ""});
    ordinal += scopes;
    if (is_due)
        span_encoder_put(&encoder, &file, &timing, &backlog, false);
}

static void finish_and_read(void)
{
    span_encoder_put(&encoder, &file, &timing, &backlog, true);
    struct record_header header;
    for (size_t at = 0; at < file.size; at += sizeof header + header.size) {
        memcpy(&header, file.bytes + at, sizeof header);
        const uint8_t *content = (const uint8_t *)file.bytes + at + sizeof header;
        ck_assert(
            span_decoder_take((struct varint_reader){.at = content, .end = content + header.size}, &timing, &stored));
    }
    span_list_sort(&stored);
}

START_TEST(a_hitch_and_the_last_scopes_are_kept)
{
    run_frame(SECOND, 1000, false);
    run_frame(SECOND, 300, true);
    run_frame(SECOND, 60000, false);
    finish_and_read();
    ck_assert_uint_eq(stored.count, 50300);
    ck_assert_int_eq(stored.items[0].ordinal, 1000);
    ck_assert_int_eq(stored.items[300].ordinal, 11300);
    ck_assert_int_eq(span_list_missing(&stored), 11000);
}
END_TEST

/* An hour allows 250,000 and 180,000 more, which is 43 such hitches, and the last may overdraw. */
START_TEST(endless_hitches_keep_to_the_allowance)
{
    for (int second = 0; second < 3600; second++)
        run_frame(SECOND, 10000, true);
    finish_and_read();
    ck_assert_uint_ge(stored.count, 430000);
    ck_assert_uint_le(stored.count, 440000);
    ck_assert_int_gt(stored.items[stored.count - 1].end, 3400 * SECOND);
}
END_TEST

START_TEST(a_span_comes_back_as_it_was)
{
    static const char *const details[] = {"", "house_03", "\\x1b é"};
    struct span written[TRACKS * 100];
    unsigned seed = (unsigned)_i;
    for (size_t i = 0; i < COUNT_OF(written); i++) {
        struct span *span = &written[i];
        *span = (struct span){.track = (uint16_t)(1 + i % TRACKS), .path = SCOPE, .detail = ""};
        span->ordinal = (int64_t)i * 5 + rand_r(&seed) % 5;
        span->begin = 10 * SECOND + rand_r(&seed);
        span->end = span->begin + rand_r(&seed) % 3 * (int64_t)rand_r(&seed);
        if (rand_r(&seed) % 2) {
            span->path = COMMAND;
            span->queued = rand_r(&seed) % 2 ? span->begin - rand_r(&seed) % 3 : 0;
            span->queue_track = (uint16_t)(rand_r(&seed) % TRACKS);
            span->queue_path = (uint16_t)(rand_r(&seed) % 3);
            span->detail = details[rand_r(&seed) % 3];
        }
        span_list_name(&backlog, span->track, "Worker");
        span_list_add(&backlog, span);
    }
    finish_and_read();
    ck_assert_uint_eq(stored.count, COUNT_OF(written));
    for (const struct span *got = stored.items; got < stored.items + stored.count; got++) {
        const struct span *put = &written[got->ordinal / 5];
        ck_assert(got->ordinal == put->ordinal && got->begin == put->begin && got->end == put->end);
        ck_assert(got->track == put->track && got->path == put->path && got->queued == put->queued);
        ck_assert(got->queue_track == put->queue_track && got->queue_path == put->queue_path);
        ck_assert_str_eq(got->detail, put->detail);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("spans in recordings");
    TCase *tests = tcase_create("spans in recordings");
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, a_hitch_and_the_last_scopes_are_kept);
    tcase_add_test(tests, endless_hitches_keep_to_the_allowance);
    tcase_add_loop_test(tests, a_span_comes_back_as_it_was, 0, 10);
    suite_add_tcase(suite, tests);
    return suite;
}
