/* What the tests of the outputs share. Text that is returned lasts until the test ends. */
#ifndef TESTS_REPORT_SUPPORT_H
#define TESTS_REPORT_SUPPORT_H

#include "base/clock.h"
#include "base/mem.h"
#include "recording/write/code_encoder.h"
#include "segment/segment_reader.h"
#include "support/suite.h"

#include <stdio.h>
#include <string.h>

#define MIB INT64_C(1048576)

/* 2026-12-25T08:00:00Z, which files of PID 4121 show as STAMP. */
#define STORY_START (INT64_C(1798185600) * SECOND)
#define STAMP "_Pid4121_2026.12.25-08.00.00.csv"

/* Runs a Check test case with each test in an empty folder of its own, in UTC. */
Suite *suite_in_folders(const char *name, TCase *tests);

/* The three snapshots that the files in data/ hold. */
enum { STORY_LENGTH = 3 };
void story_snapshot(struct snapshot *snapshot, int index);

/* What stands behind their charges. Site 1 is load_mesh at mesh.c:12, and site 2 has no name. */
extern const struct named_code story_code;

/* Names a site by what the tables, which are the context, have stored. */
struct code_name stored_name(void *code, uint32_t site);

/* An empty snapshot of the story's process. */
void begin_snapshot(struct snapshot *snapshot, int64_t time);
struct row *add_row(struct snapshot *snapshot, enum group_id group, const char *name, int64_t bytes);

__attribute__((format(printf, 1, 2))) char *format(const char *pattern, ...);
const char *fixture(const char *name);
char *read_file(const char *path, size_t *size); /* `size` may be NULL */
void write_file(const char *path, const void *bytes, size_t size);

/* The names in a folder, sorted, each with a space after it. */
const char *list_folder(const char *folder);

/* A file as libcsv reads it in strict mode. A comma at the end of a line gives a last, empty cell. */
struct csv_cells {
    char **cells;
    size_t cell_count, cell_capacity;
    size_t *ends; /* of each line, in `cells` */
    size_t line_count, line_capacity;
};

const struct csv_cells *read_table(const char *path);
size_t table_width(const struct csv_cells *table, size_t line);
char *table_cell(const struct csv_cells *table, size_t line, size_t column);
void assert_rectangular(const struct csv_cells *table);

/* Names that must not break a file, as the program gives them. The last is NULL. */
extern const char *const awkward_names[];
const char *safe(const char *raw);

/* From now on write() takes only so many more bytes for regular files, and then fails as on a full disk. */
void leave_disk_space(size_t bytes);

/* Sets RLIMIT_FSIZE, which would stop Check's own reports too, so lift it with SIZE_MAX before the next assertion. */
void limit_file_size(size_t bytes);

/* Either may be NULL. */
bool same_text(const char *a, const char *b);
void assert_same_charges(const struct snapshot *got, const struct snapshot *expected);

uint64_t next_random(uint64_t *seed);

#define assert_ok(call, error) ck_assert_msg((call), "%s", (error).text)
#define assert_says(error, part) ck_assert_msg(strstr((error).text, (part)), "the message is: %s", (error).text)

#endif
