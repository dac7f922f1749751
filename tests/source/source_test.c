/* Segments as files: liveness, finding one by PID, and the catalog. This process plays the host. */
#include "segment/builder.h"

#include "base/clock.h"
#include "source/catalog/catalog.h"
#include "source/live/liveness.h"
#include "target/target.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GONE_PID = 99999999 }; /* above the kernel's limit */

static struct built *built;
static char folder[WIRE_FOLDER_SIZE], path[WIRE_PATH_SIZE];
static struct error error;

static void become(int32_t pid)
{
    struct wire_identity *identity = &built->header->identity;
    const struct pid_namespace locality = pid_namespace_read();
    char proc[LIVENESS_PROC_SIZE];
    identity->pid = pid;
    identity->start_ticks = 1;
    liveness_find_thread(pid, proc, &identity->start_ticks);
    identity->pid_namespace = locality.pid_namespace;
    memcpy(identity->boot_id, locality.boot_id, sizeof identity->boot_id);
}

static void set_up(void)
{
    snprintf(folder, sizeof folder, "%s/XXXXXX", test_folder());
    ck_assert_ptr_nonnull(mkdtemp(folder));
    setenv("LLM_DIR", folder, 1);
    built = built_new(16);
    built_heap(built, "Net", 1234, 1);
    become(getpid());
}

static void tear_down(void)
{
    built_free(built);
}

/* Writes a newer image to `path`, and returns the descriptor that holds its lock. */
static int publish(enum wire_state state)
{
    struct wire_identity *identity = &built->header->identity;
    built->header->state = state;
    identity->began++;
    identity->began_wall++;
    wire_segment_path(path, folder, identity->pid, identity->began);
    const int fd = open(path, O_RDWR | O_CREAT, 0600);
    ck_assert(write(fd, built->header, built->size) == (ssize_t)built->size && flock(fd, LOCK_SH) == 0);
    return fd;
}

static struct source *open_pid(int32_t pid)
{
    char target[16];
    snprintf(target, sizeof target, "%d", pid);
    return target_open(target, &error);
}

static const struct snapshot *look(struct source *source)
{
    ck_assert_msg(source && source_now(source, &built->snapshot, &error), "%s", error.text);
    return &built->snapshot;
}

static enum process_state state_of_file(void)
{
    struct source *source = target_open(path, &error);
    look(source);
    source_close(source);
    return built->snapshot.state;
}

static bool exists(const char *file)
{
    return access(file, F_OK) == 0;
}

START_TEST(a_process_is_live_while_it_runs_and_holds_the_lock)
{
    publish(WIRE_RUNNING);
    ck_assert_int_eq(state_of_file(), PROCESS_LIVE);
    ck_assert_int_gt(snapshot_bytes(&built->snapshot, GROUP_PLATFORM, "Total"), 0);
    publish(WIRE_EXITING);
    ck_assert_int_eq(state_of_file(), PROCESS_LIVE);
    close(publish(WIRE_RUNNING));
    ck_assert_int_eq(state_of_file(), PROCESS_EXITED);
    ck_assert(warns(&built->snapshot, "called exec"));
}
END_TEST

START_TEST(a_lock_that_a_child_keeps_does_not_revive_a_zombie_or_a_reused_pid)
{
    built->header->identity.start_ticks--;
    publish(WIRE_RUNNING);
    ck_assert_int_eq(state_of_file(), PROCESS_DEAD);

    const pid_t child = fork();
    if (child == 0)
        _exit(pause());
    become(child);
    publish(WIRE_RUNNING);
    ck_assert_int_eq(state_of_file(), PROCESS_LIVE);
    siginfo_t info;
    kill(child, SIGKILL);
    waitid(P_PID, (id_t)child, &info, WEXITED | WNOWAIT);
    ck_assert_int_eq(state_of_file(), PROCESS_DEAD);
    waitpid(child, NULL, 0);
}
END_TEST

START_TEST(a_reader_that_cannot_read_proc_does_not_take_the_process_for_dead)
{
    struct rlimit limit;
    publish(WIRE_RUNNING);
    struct source *source = target_open(path, &error);
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
    const bool live = source_is_live(source);
    setrlimit(RLIMIT_NOFILE, &limit);
    ck_assert(live);
    source_close(source);
}
END_TEST

START_TEST(in_another_namespace_the_lock_decides_and_another_readers_test_does_not_count)
{
    built->header->identity.pid_namespace++;
    const int lock = publish(WIRE_RUNNING);
    ck_assert_int_eq(state_of_file(), PROCESS_LIVE);
    ck_assert(warns(&built->snapshot, "container"));
    ck_assert_int_eq(flock(lock, LOCK_EX | LOCK_NB), 0);
    ck_assert_int_eq(state_of_file(), PROCESS_DEAD);
}
END_TEST

START_TEST(a_pid_follows_exec_through_the_gap_and_a_path_does_not)
{
    built->header->ended = clock_now() + 1000 * SECOND;
    close(publish(WIRE_EXECUTING));
    struct source *by_pid = open_pid(getpid()), *by_path = target_open(path, &error);
    ck_assert(source_is_live(by_pid) && !source_is_live(by_path));

    built_heap(built, "Net", 1, 1);
    publish(WIRE_RUNNING);
    EXPECT_BYTES(look(by_pid), GROUP_DEFAULT, "Net", 1235);
    EXPECT_BYTES(look(by_path), GROUP_DEFAULT, "Net", 1234);
    source_close(by_pid);
    source_close(by_path);
}
END_TEST

START_TEST(marks_outlast_an_exec_and_a_copied_ring_does_not_repeat_them)
{
    built_record(built, WIRE_RECORD_MARK, 0, 10, "before", 6);
    const int lock = publish(WIRE_RUNNING);
    struct source *source = open_pid(getpid());
    close(lock);
    built_record(built, WIRE_RECORD_MARK, 0, 20, "copied", 6);
    const int second_lock = publish(WIRE_RUNNING);
    look(source);
    close(second_lock);
    built->header->ring.tail = built->header->ring.head;
    built_record(built, WIRE_RECORD_MARK, 0, 30, "after", 5);
    publish(WIRE_RUNNING);
    look(source);

    size_t count;
    const struct mark *marks = source_marks(source, &count);
    ck_assert_uint_eq(count, 3);
    ck_assert_str_eq(marks[0].name, "before");
    ck_assert_str_eq(marks[1].name, "copied");
    ck_assert_str_eq(marks[2].name, "after");
    source_close(source);
}
END_TEST

START_TEST(a_duplicate_of_an_untracked_process_that_has_ended_has_its_last_figures)
{
    const pid_t child = fork();
    if (child == 0)
        _exit(pause());
    struct source *source = open_pid(child);
    const int64_t total = snapshot_bytes(look(source), GROUP_PLATFORM, "Total");
    ck_assert(total > 0 && source_is_live(source));
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    struct source *copy = source_duplicate(source, &error);
    EXPECT_BYTES(look(copy), GROUP_PLATFORM, "Total", total);
    expect_sound(&built->snapshot);
    ck_assert(built->snapshot.state == PROCESS_EXITED && !source_is_live(source));
    source_close(source);
    source_close(copy);
}
END_TEST

START_TEST(an_exec_of_an_untracked_program_reads_as_exited)
{
    built->header->ended = 1;
    publish(WIRE_EXECUTING); /* the lock stays, as with a forked child */
    struct source *source = open_pid(getpid());
    ck_assert_int_eq(look(source)->state, PROCESS_EXITED);
    ck_assert(warns(&built->snapshot, "is not tracked"));
    ck_assert(!source_switch_set(source, GROUP_ASSETS, true, &error));
    EXPECT_TEXT(error.text, "has ended");
    source_close(source);
}
END_TEST

START_TEST(a_duplicate_outlives_the_file_and_shares_the_control_block)
{
    publish(WIRE_RUNNING);
    struct source *source = target_open(path, &error);
    unlink(path);
    struct source *copy = source_duplicate(source, &error);
    ck_assert(source_switch_set(source, GROUP_ASSETS, true, &error));
    source_close(source);
    ck_assert(look(copy)->groups[GROUP_ASSETS].on);
    source_close(copy);
}
END_TEST

START_TEST(a_bad_target_gets_its_cause_and_a_remedy)
{
    ck_assert_ptr_null(open_pid(GONE_PID));
    EXPECT_TEXT(error.text, "there is no process 99999999");
    ck_assert_ptr_null(target_open("99999999999999999999", &error));
    EXPECT_TEXT(error.text, "is not a PID");
    ck_assert_ptr_null(target_open(folder, &error));
    EXPECT_TEXT(error.text, "not a plain file");
    ck_assert_ptr_null(target_open("no\033such", &error));
    EXPECT_TEXT(error.text, "'no\\x1bsuch': No such file");
    write_file("notes", "hello\n");
    ck_assert_ptr_null(target_open(path_of("notes"), &error));
    EXPECT_TEXT(error.text, "not a segment or a recording");
    mkfifo(path_of("fifo"), 0600);
    ck_assert_ptr_null(target_open(path_of("fifo"), &error));

    built->header->version++;
    publish(WIRE_RUNNING);
    ck_assert_ptr_null(open_pid(getpid()));
    EXPECT_TEXT(error.text, "upgrade llmtop");
}
END_TEST

START_TEST(the_catalog_lists_oldest_first_and_follows_no_link)
{
    struct catalog catalog = {0};
    char link[WIRE_PATH_SIZE];
    built->header->heap.total = 77;
    publish(WIRE_RUNNING);
    wire_segment_path(link, folder, 5, 5);
    ck_assert_int_eq(symlink(path, link), 0);
    become(GONE_PID);
    close(publish(WIRE_RUNNING));
    ck_assert_int_eq(ftruncate(publish(WIRE_RUNNING), 100), 0);

    ck_assert(catalog_scan(&catalog, &error));
    ck_assert(catalog.count == 2 && catalog.unreadable == 1);
    const struct catalog_entry *live = &catalog.entries[0], *dead = &catalog.entries[1];
    ck_assert(live->state == PROCESS_LIVE && live->rss > 0 && live->heap == 77 && live->pid == getpid());
    ck_assert(dead->state == PROCESS_DEAD && dead->rss == UNAVAILABLE);

    ck_assert(!catalog_remove(live, &error) && exists(live->path));
    ck_assert(catalog_remove(dead, &error) && !exists(dead->path) && catalog_remove(dead, &error));
    catalog_free(&catalog);
}
END_TEST

START_TEST(a_missing_folder_is_empty_and_an_open_one_is_refused)
{
    struct catalog catalog = {0};
    chmod(folder, 0777);
    ck_assert(!catalog_scan(&catalog, &error));
    EXPECT_TEXT(error.text, "others may write");
    rmdir(folder);
    ck_assert(catalog_scan(&catalog, &error) && catalog.count == 0 && !exists(folder));
}
END_TEST

static size_t tidy(size_t count, int64_t bytes)
{
    size_t removed;
    ck_assert_msg(catalog_tidy((struct catalog_limits){count, bytes}, &removed, &error), "%s", error.text);
    return removed;
}

START_TEST(tidying_caps_the_dead_oldest_first_and_spares_the_living)
{
    char live[WIRE_PATH_SIZE], dead[5][WIRE_PATH_SIZE];
    publish(WIRE_RUNNING);
    memcpy(live, path, sizeof path);
    become(GONE_PID);
    for (int i = 0; i < 5; i++) {
        close(publish(WIRE_RUNNING));
        memcpy(dead[i], path, sizeof path);
    }
    ck_assert_uint_eq(tidy(3, MIB), 2);
    ck_assert(!exists(dead[1]) && exists(dead[2]));
    ck_assert_uint_eq(tidy(3, 1), 2);
    ck_assert(exists(dead[4]));

    built->header->version++;
    close(publish(WIRE_RUNNING));
    publish(WIRE_RUNNING);
    ck_assert_uint_eq(tidy(3, MIB), 0);
    ck_assert_uint_eq(tidy(0, 0), 2);
    ck_assert(exists(live) && exists(path));
}
END_TEST

START_TEST(tidying_leaves_a_run_its_files_and_removes_stale_ones)
{
    char lock_path[WIRE_PATH_SIZE], unfinished[WIRE_PATH_SIZE + 8];
    const struct timespec long_ago[2] = {{.tv_sec = 1}, {.tv_sec = 1}};
    wire_run_lock_path(lock_path, folder, 0xabc);
    const int lock = open(lock_path, O_RDWR | O_CREAT, 0600);
    ck_assert(flock(lock, LOCK_EX) == 0 && futimens(lock, long_ago) == 0);
    become(GONE_PID);
    built->header->identity.run = 0xabc;
    close(publish(WIRE_EXITING));
    snprintf(unfinished, sizeof unfinished, "%s" WIRE_UNFINISHED_SUFFIX, path);
    close(open(unfinished, O_RDWR | O_CREAT, 0600));

    ck_assert_uint_eq(tidy(9, MIB), 0);
    ck_assert(exists(lock_path) && exists(unfinished));
    close(lock);
    utimensat(AT_FDCWD, unfinished, long_ago, 0);
    ck_assert_uint_eq(tidy(9, MIB), 1);
    ck_assert_int_eq(rmdir(folder), 0);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("source");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_process_is_live_while_it_runs_and_holds_the_lock);
    tcase_add_test(tests, a_lock_that_a_child_keeps_does_not_revive_a_zombie_or_a_reused_pid);
    tcase_add_test(tests, a_reader_that_cannot_read_proc_does_not_take_the_process_for_dead);
    tcase_add_test(tests, in_another_namespace_the_lock_decides_and_another_readers_test_does_not_count);
    tcase_add_test(tests, a_pid_follows_exec_through_the_gap_and_a_path_does_not);
    tcase_add_test(tests, marks_outlast_an_exec_and_a_copied_ring_does_not_repeat_them);
    tcase_add_test(tests, a_duplicate_of_an_untracked_process_that_has_ended_has_its_last_figures);
    tcase_add_test(tests, an_exec_of_an_untracked_program_reads_as_exited);
    tcase_add_test(tests, a_duplicate_outlives_the_file_and_shares_the_control_block);
    tcase_add_test(tests, a_bad_target_gets_its_cause_and_a_remedy);
    tcase_add_test(tests, the_catalog_lists_oldest_first_and_follows_no_link);
    tcase_add_test(tests, a_missing_folder_is_empty_and_an_open_one_is_refused);
    tcase_add_test(tests, tidying_caps_the_dead_oldest_first_and_spares_the_living);
    tcase_add_test(tests, tidying_leaves_a_run_its_files_and_removes_stale_ones);
    Suite *suite = suite_create("sample");
    suite_add_tcase(suite, tests);
    return suite;
}
