/* The sweep of a folder that is crowded with live segments. An open file with a lock stands in for each process. */
#include "support/suite.h"
#include "tracker/segment/sweep.h"
#include "wire/folder.h"
#include "wire/layout.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <unistd.h>

enum { CROWD = 500, KILLED = 40 };

static char folder[WIRE_FOLDER_SIZE];
static int hosts[CROWD];

static void start_crowd(void)
{
    snprintf(folder, sizeof folder, "%s/XXXXXX", test_folder());
    ck_assert(mkdtemp(folder));
    struct wire_header header = {.version = WIRE_VERSION};
    memcpy(header.magic, WIRE_MAGIC, sizeof header.magic);
    for (int i = 0; i < CROWD; i++) {
        char path[WIRE_PATH_SIZE];
        wire_segment_path(path, folder, i + 1, 1);
        hosts[i] = open(path, O_RDWR | O_CREAT | O_EXCL, 0600);
        ck_assert_int_eq(flock(hosts[i], LOCK_SH), 0);
        ck_assert_int_eq(write(hosts[i], &header, sizeof header), sizeof header);
    }
}

static void kill_hosts(int first, int count)
{
    for (int i = first; i < first + count; i++)
        close(hosts[i]);
}

static size_t count_segments(void)
{
    char pattern[WIRE_PATH_SIZE];
    snprintf(pattern, sizeof pattern, "%s/*" WIRE_SEGMENT_SUFFIX, folder);
    glob_t found;
    ck_assert_int_eq(glob(pattern, GLOB_NOSORT, NULL, &found), 0);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static int count_events(int watcher)
{
    _Alignas(struct inotify_event) char events[4096];
    int count = 0;
    for (ssize_t size; (size = read(watcher, events, sizeof events)) > 0;)
        for (char *at = events; at < events + size; count++)
            at += sizeof(struct inotify_event) + ((struct inotify_event *)at)->len;
    return count;
}

START_TEST(a_start_opens_few_of_the_live_segments)
{
    enum { STARTS = 400 };
    start_crowd();
    const int watcher = inotify_init1(IN_NONBLOCK);
    ck_assert_int_ge(inotify_add_watch(watcher, folder, IN_OPEN), 0);
    int opened = 0;
    for (int i = 0; i < STARTS; i++) {
        sweep_segments(folder);
        opened += count_events(watcher);
    }
    ck_assert_int_ge(opened / STARTS, 8);
    ck_assert_int_le(opened / STARTS, CROWD / 8);
    ck_assert_uint_eq(count_segments(), CROWD);
}
END_TEST

START_TEST(one_start_clears_up_after_a_crowd_that_was_killed)
{
    start_crowd();
    kill_hosts(0, CROWD);
    sweep_segments(folder);
    ck_assert_uint_eq(count_segments(), WIRE_MAX_DEAD);
}
END_TEST

START_TEST(the_dead_come_down_to_their_quota_wherever_they_are_listed)
{
    enum { LEFT = CROWD - KILLED + WIRE_MAX_DEAD };
    start_crowd();
    kill_hosts(_i * (CROWD - KILLED) / 2, KILLED);
    for (int round = 0; round < 200 && count_segments() > LEFT; round++)
        for (int i = 0; i < 50; i++)
            sweep_segments(folder);
    ck_assert_uint_eq(count_segments(), LEFT);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("sweep");
    TCase *tests = tcase_create("sweep");
    tcase_add_test(tests, a_start_opens_few_of_the_live_segments);
    tcase_add_test(tests, one_start_clears_up_after_a_crowd_that_was_killed);
    tcase_add_loop_test(tests, the_dead_come_down_to_their_quota_wherever_they_are_listed, 0, 3);
    suite_add_tcase(suite, tests);
    return suite;
}
