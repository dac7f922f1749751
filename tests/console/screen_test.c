/* Each file in screens/ is a session: lines that begin with "$ " act on the console or on the fake game, lines that
 * begin with "// " say what to look for, and the rest is what the console must then show.
 *
 * After a deliberate change, run this with UPDATE_SCREENS=1 and read the diff. */
#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "console/console.h"
#include "console/fake.h"
#include "console/script.h"
#include "console/views/row_meanings.h"
#include "support/suite.h"
#include "target/target.h"

#include <glob.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static glob_t sessions;
static struct console *console;
static struct launch launch;
static struct grid grid;
static int width = 80, height = 24;
static FILE *out;

static void draw(void)
{
    grid_reset(&grid, width, height);
    console_draw(console, &grid);
}

static int64_t number(char **text)
{
    return strtoll(*text, text, 10);
}

static void tick_nothing(struct launch *ticked)
{
    (void)ticked;
}

static void do_open(char *how)
{
    struct error error;
    const bool untracked = strcmp(how, "untracked launch") == 0, launched = untracked || strcmp(how, "launch") == 0;
    if (launched)
        launch = (struct launch){.pid = 4121, .log_path = "gamesrv.log", .running = true, .tick = tick_nothing};
    if (untracked)
        snprintf(launch.problem, sizeof launch.problem, "%s", game.warnings[0]);
    struct source *source = untracked || strcmp(how, "picker") == 0 ? NULL : fake_open(strcmp(how, "recording") == 0);
    console = console_open(source, launched ? &launch : NULL, game.time, &error);
    ck_assert_ptr_nonnull(console);
    draw();
}

/* A file in the source tree, or else the one that "$ csv" has written. */
static void do_load(char *path)
{
    struct error error;
    struct source *source =
        target_open(*path ? text_format("%s/%s", getenv("SOURCE_DIR"), path).text : "game.csv", &error);
    ck_assert_msg(source, "%s", error.text);
    console = console_open(source, NULL, game.time, &error);
    ck_assert_ptr_nonnull(console);
    draw();
}

static void do_csv(char *line)
{
    FILE *file = fopen("game.csv", "a");
    ck_assert_ptr_nonnull(file);
    fprintf(file, "%s\n", line);
    fclose(file);
}

static void do_size(char *size)
{
    width = (int)number(&size);
    height = (int)number(&size);
}

static void do_locale(char *name)
{
    setenv("LC_ALL", name, 1);
    ck_assert_ptr_nonnull(setlocale(LC_CTYPE, ""));
}

static void do_keys(char *names)
{
    for (const char *name; (name = strsep(&names, " "));) {
        int key = 1;
        while (key < PRESS_LIMIT && strcmp(key_label(key).text, name) != 0)
            key++;
        ck_assert_msg(key < PRESS_LIMIT, "no key is called %s", name);
        console_press(console, key);
        draw();
    }
}

static void do_run(char *line)
{
    console_press(console, ':');
    console_prompt_finish(console, line);
    draw();
}

static void do_type(char *text)
{
    console_prompt_edit(console, ":", text, strlen(text));
}

static void do_complete(char *text)
{
    size_t start;
    const char *word = console_prompt_complete(console, text, &start);
    fprintf(out, "[%.*s%s]\n", word ? (int)start : 0, text, word ? word : "");
}

static void do_wait(char *seconds)
{
    game.time += number(&seconds) * SECOND;
    if (console)
        console_tick(console, game.time);
}

/* The cursor's row is marked at its end, since text has no colours. */
static void do_screen(char *rows)
{
    draw();
    const int first = *rows ? (int)number(&rows) - 1 : 0, last = *rows ? (int)number(&rows) : height;
    for (int y = first; y < last; y++) {
        struct grid row = {.width = width, .height = 1, .cells = &grid.cells[(size_t)y * (size_t)width]};
        fputs(row.cells->style == STYLE_CURSOR ? ">" : "|", out);
        grid_print(&row, out);
    }
    if (grid.caret_y >= 0)
        fprintf(out, "caret in column %d\n", grid.caret_x + 1);
    if (console_has_quit(console))
        fprintf(out, "quit%s\n", launch.stop_wanted ? ", stopping the program" : "");
}

static void do_exec(char *lines)
{
    char *commands[8];
    size_t count = 0;
    struct error error;
    while (lines && count < COUNT_OF(commands))
        commands[count++] = strsep(&lines, ";");
    struct source *source = fake_open(false);
    if (!script_run(source, NULL, commands, count, out, &error))
        fprintf(out, "error: %s\n", error.text);
    source_close(source);
}

/* KIB BLOCKS PATH */
static void do_tag(char *text)
{
    const int64_t bytes = number(&text) * 1024, blocks = number(&text);
    fake_set_tag(text + 1, bytes, blocks);
}

/* KIB BLOCKS sampled|recorded PATH LIBRARY FUNCTION CALLER... */
static void do_code(char *text)
{
    const int64_t bytes = number(&text) * 1024, blocks = number(&text);
    text++;
    const bool recorded = strcmp(strsep(&text, " "), "recorded") == 0;
    const char *path = strsep(&text, " ");
    fake_set_code_row(path, text, recorded, bytes, blocks);
}

static struct fake_tag *tag_named(const char *path)
{
    struct fake_tag *tag = game.tags;
    while (tag < game.tags + game.tag_count && strcmp(tag->path, path) != 0)
        tag++;
    ck_assert_msg(tag < game.tags + game.tag_count, "the game has no tag %s", path);
    return tag;
}

/* SECONDS KEPT FREED PATH: in each of those seconds the tag keeps so many KiB more, and allocates and frees so many. */
static void do_churn(char *text)
{
    const int64_t seconds = number(&text), kept = number(&text) * 1024, freed = number(&text) * 1024;
    struct fake_tag *tag = tag_named(++text);
    for (int64_t i = 0; i < seconds; i++) {
        tag->allocated += kept + freed;
        fake_set_tag(text, tag->bytes + kept, tag->blocks);
        if (!console)
            fake_sample();
        do_wait((char[]){"1"});
    }
}

/* SECONDS: in each of them the game maps another MiB. */
static void do_map(char *text)
{
    for (int64_t seconds = number(&text); seconds > 0; seconds--) {
        game.terrain += MIB;
        do_wait((char[]){"1"});
    }
}

static void do_warn(char *text)
{
    snprintf(game.warnings[game.warning_count++], sizeof *game.warnings, "%s", text);
}

static void do_mark(char *name)
{
    game.marks[game.mark_count].time = game.time;
    snprintf(game.marks[game.mark_count++].name, sizeof game.marks->name, "%s", name);
}

static void do_print(char *text)
{
    FILE *log = fopen("gamesrv.log", "a");
    ck_assert_ptr_nonnull(log);
    const int64_t repeats = number(&text);
    const size_t length = text_unescape(++text);
    for (int64_t i = 0; i < repeats; i++) {
        fwrite(text, 1, length, log);
        fputc('\n', log);
    }
    fclose(log);
}

static void do_game(char *event)
{
    if (strcmp(event, "samples") == 0) {
        fake_sample();
    } else if (strcmp(event, "exits") == 0 || strcmp(event, "dies") == 0) {
        game.state = *event == 'e' ? PROCESS_EXITED : PROCESS_DEAD;
        launch.running = false;
        launch.failed = true;
        snprintf(launch.outcome, sizeof launch.outcome, *event == 'e' ? "exited with status 3" : "killed by SIGKILL");
    } else if (strcmp(event, "execs") == 0) {
        game.started = game.time;
    } else if (strcmp(event, "breaks") == 0) {
        game.unreadable = true;
    } else {
        game.measured_age = strcmp(event, "is unmeasured") == 0 ? UNAVAILABLE : number(&event) * SECOND;
    }
}

static void perform(char *line)
{
    static const struct {
        const char *name;
        void (*run)(char *argument);
    } directives[] = {
        {"open", do_open}, {"size", do_size},   {"locale", do_locale},     {"keys", do_keys},     {"run", do_run},
        {"type", do_type}, {"wait", do_wait},   {"complete", do_complete}, {"screen", do_screen}, {"exec", do_exec},
        {"tag", do_tag},   {"warn", do_warn},   {"llm_mark", do_mark},     {"print", do_print},   {"game", do_game},
        {"code", do_code}, {"churn", do_churn}, {"map", do_map},           {"load", do_load},     {"csv", do_csv},
    };
    line[strcspn(line, "\n")] = '\0';
    const char *name = strsep(&line, " ");
    for (size_t i = 0; i < COUNT_OF(directives); i++) {
        if (strcmp(directives[i].name, name) == 0) {
            directives[i].run(line ? line : (char[]){""});
            return;
        }
    }
    ck_abort_msg("unknown directive %s", name);
}

static void begin(void)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/XXXXXX", test_folder());
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    setenv("TZ", "UTC", 1);
    do_locale((char[]){"C.UTF-8"});
    fake_reset();
}

static void end(void)
{
    struct error error;
    ck_assert(!console || console_close(console, &error));
    grid_free(&grid);
}

START_TEST(a_session_shows_its_expected_screens)
{
    const char *path = sessions.gl_pathv[_i];
    FILE *session = fopen(path, "r");
    out = fopen("actual", "w");
    ck_assert(session && out);
    for (char line[4096]; fgets(line, sizeof line, session);) {
        if (strncmp(line, "$ ", 2) == 0 || strncmp(line, "// ", 3) == 0)
            fputs(line, out);
        if (strncmp(line, "$ ", 2) == 0)
            perform(line + 2);
    }
    fclose(session);
    fclose(out);

    setenv("SESSION", path, 1);
    const char *command = getenv("UPDATE_SCREENS") ? "cp actual \"$SESSION\"" : "diff -u \"$SESSION\" actual";
    ck_assert_msg(system(command) == 0, "the console no longer shows %s", path); /* NOLINT(cert-env33-c) */
}
END_TEST

/* No number may be cut: whatever digits show in the World row must be one of its whole values. */
static void check_world_row(void)
{
    for (int y = 0; y < height; y++) {
        char text[1024] = "", *rest = text;
        for (int x = 0, used = 0; x < width; x++)
            used += snprintf(text + used, sizeof text - (size_t)used, "%s", grid_row(&grid, y)[x].text);
        for (const char *word; grid_row(&grid, y)->style == STYLE_CURSOR && (word = strsep(&rest, " "));)
            if (strpbrk(word, "0123456789"))
                ck_assert_msg(strcmp(word, "123598.00") == 0 || strcmp(word, "+123456.00") == 0 ||
                                  strcmp(word, "1,000,310,442") == 0 || strcmp(word, "+1,000,000,000") == 0 ||
                                  strcmp(word, "99.8%") == 0,
                              "'%s' at %dx%d", word, width, height);
    }
}

START_TEST(every_size_of_window_draws_and_cuts_no_number)
{
    static const char *const keys[] = {"2", "v", "v C", "q ?", "w", "n", "o", "p", "q Q", "Esc :"};
    do_warn((char[]){"a warning"});
    do_open((char[]){"launch"});
    do_keys((char[]){"m"});
    fake_set_tag("World", (4 + 123456) * MIB, 1000007213);
    do_wait((char[]){"1"});
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        char names[8];
        snprintf(names, sizeof names, "%s", keys[i]);
        do_keys(names);
        for (width = 1; width <= 130; width += i == 0 || width < 12 ? 1 : 13) {
            for (height = 1; height <= 16; height++) {
                draw();
                check_world_row();
            }
        }
    }
}
END_TEST

static void check_no_control_character(void)
{
    for (int y = 0; y < height; y++) {
        char text[4096] = "";
        for (int x = 0, used = 0; x < width; x++)
            used += snprintf(text + used, sizeof text - (size_t)used, "%s", grid_row(&grid, y)[x].text);
        ck_assert_msg(!strstr(text, "\\x"), "a row's inner name shows: %s", text);
    }
}

START_TEST(any_keys_while_code_comes_and_goes_show_only_names)
{
    static const char keys[] = "jjjjjkk\r\r\rlh+-123mMsru<<>vSCCAnwt \033";
    static const char *const stacks[] = {"app xmalloc a b main", "app xmalloc c main", "lib.so d a", "lib.so e"};
    static const char *const tags[] = {"Untagged", "World", "Net/Packets"};
    static const char *const lines[] = {"stat llmfunctions", "filter a", "calls World", "stats.MaxPerGroup 1"};
    unsigned seed = (unsigned)_i;
    fake_sample();
    do_mark((char[]){"a mark"});
    do_open((char[]){""});
    for (int step = 0; step < 1500; step++) {
        const int64_t blocks = rand_r(&seed) % 3 ? rand_r(&seed) % 1000 : 0;
        const char *tag = tags[(size_t)rand_r(&seed) % COUNT_OF(tags)];
        const char *stack = stacks[(size_t)rand_r(&seed) % COUNT_OF(stacks)];
        if (step % 5 == 0) {
            fake_set_code_row(tag, stack, rand_r(&seed) % 2, blocks << 12, blocks);
            game.started = rand_r(&seed) % 100 ? game.started : game.time;
            do_wait((char[]){"1"});
            width = 1 + rand_r(&seed) % 140;
            height = 1 + rand_r(&seed) % 30;
        }
        if (step % 50 == 49)
            console_prompt_finish(console, lines[(size_t)rand_r(&seed) % COUNT_OF(lines)]);
        console_press(console, keys[(size_t)rand_r(&seed) % strlen(keys)]);
        draw();
        check_no_control_character();
    }
}
END_TEST

START_TEST(every_built_in_row_has_a_meaning_that_fits_80_columns)
{
    const enum builtin_row id = (enum builtin_row)_i;
    for (enum group_id group = 0; group < GROUP_COUNT; group++) {
        for (int64_t bytes = -1; bytes <= 1; bytes += 2) {
            const char *meaning = row_meaning(group, id, bytes);
            ck_assert_ptr_nonnull(meaning);
            const struct text line = text_format("%s: 999,999,999,999 bytes, %s", builtin_row_name(id), meaning);
            ck_assert_msg(strlen(line.text) <= 80, "%s", line.text);
        }
    }
}
END_TEST

Suite *test_suite(void)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/tests/console/screens/*.txt", getenv("SOURCE_DIR"));
    if (glob(pattern, 0, NULL, &sessions) != 0) {
        fprintf(stderr, "nothing matches %s; run this through make check\n", pattern);
        exit(EXIT_FAILURE);
    }
    Suite *suite = suite_create("screens");
    TCase *tests = tcase_create("screens");
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_loop_test(tests, a_session_shows_its_expected_screens, 0, (int)sessions.gl_pathc);
    tcase_add_test(tests, every_size_of_window_draws_and_cuts_no_number);
    tcase_add_loop_test(tests, any_keys_while_code_comes_and_goes_show_only_names, 0, 5);
    tcase_add_loop_test(tests, every_built_in_row_has_a_meaning_that_fits_80_columns, BUILTIN_NONE + 1, BUILTIN_COUNT);
    suite_add_tcase(suite, tests);
    return suite;
}
