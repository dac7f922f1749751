/* Files with good checksums in which a few bytes stand for much memory. Each is put together from the description of
 * the format, and would take several hundred megabytes if it were believed. */
#include "recording/table_format.h"
#include "recording/write/encoding.h"
#include "support/snapshots.h"
#include "target/target.h"

#include <stdlib.h>

enum { TEXT_DEFAULT, TEXT_LONG, LONG_TEXT_SIZE = 2000 };

static struct buffer record, section;
static char long_text[LONG_TEXT_SIZE + 1];

static void put_zeros(size_t count)
{
    memset(buffer_extend(&section, count), 0, count);
}

static void end_section(enum recording_section type)
{
    put_number(&record, type);
    put_bytes(&record, &section);
}

/* The first name is the long text, and the others are empty. */
static void put_names(size_t count)
{
    put_number(&section, TEXT_DEFAULT);
    put_size(&section, count);
    put_string(&section, long_text);
    put_zeros(count - 1);
}

static void put_one_run(size_t length)
{
    put_size(&section, 1);
    put_size(&section, 0);
    put_size(&section, length);
}

static void millions_of_empty_names(void)
{
    put_names(3000000);
    put_one_run(3000000);
    end_section(SECTION_GROUP);
}

static void one_long_name_in_every_row(void)
{
    enum { ROWS = 150000 };
    put_names(ROWS);
    put_size(&section, ROWS);
    for (size_t i = 0; i < ROWS; i++) {
        put_size(&section, 0);
        put_size(&section, 1);
    }
    end_section(SECTION_GROUP);
}

static void a_long_summary_in_every_other_row(void)
{
    enum { ROWS = 250000 };
    int64_t previous = 0;
    put_names(ROWS);
    put_one_run(ROWS);
    for (size_t i = 0; i < ROWS; i += 2)
        put_change(&section, &previous, i, (int64_t[FIELD_COUNT]){[FIELD_SUMMARY] = TEXT_LONG + 1},
                   (int64_t[FIELD_COUNT]){0}, FIELD_COUNT);
    end_section(SECTION_GROUP);
}

static void millions_of_empty_usages(void)
{
    put_size(&section, 3000000);
    put_zeros(3000002);
    end_section(SECTION_USAGES);
}

static void the_same_frames_in_every_stack(void)
{
    enum { DEPTH = 32, STACKS = 300000 };
    put_zeros(3); /* the time started, and no modules or sites */
    put_size(&section, DEPTH);
    put_zeros(DEPTH);
    put_size(&section, STACKS);
    for (size_t i = 0; i < STACKS; i++) {
        put_number(&section, i > 0 ? -DEPTH : 0);
        put_size(&section, DEPTH);
        put_zeros(1);
    }
    end_section(SECTION_CODE);
}

/* Every cell is the long text. */
static void put_table(size_t columns, size_t rows)
{
    const struct recorded_parts parts = recorded_parts_of(columns, rows, 0);
    int64_t *numbers = calloc(parts.end, sizeof *numbers);
    numbers[HEAD_COLUMNS] = (int64_t)columns;
    numbers[HEAD_ROWS] = (int64_t)rows;
    for (size_t i = 0; i < parts.cells.count; i++) {
        numbers[recorded_place(parts.cells, i, VALUE_FORM)] = TABLE_EXACT + FORM_TEXT;
        numbers[recorded_place(parts.cells, i, VALUE_CONTENT)] = TEXT_LONG + 1;
    }
    put_string(&section, "");
    put_size(&section, parts.end);
    put_size(&section, 0);
    put_size(&section, parts.end);
    for (size_t i = 0; i < parts.end; i++)
        put_number(&section, numbers[i]);
    free(numbers);
    end_section(SECTION_TABLE);
}

static void one_long_text_in_every_cell(void)
{
    put_table(20, 8000);
}

static void very_many_empty_tables(void)
{
    for (size_t i = 0; i < 150000; i++)
        put_table(0, 0);
}

static void (*const claims[])(void) = {millions_of_empty_names,           one_long_name_in_every_row,
                                       a_long_summary_in_every_other_row, millions_of_empty_usages,
                                       one_long_text_in_every_cell,       very_many_empty_tables,
                                       the_same_frames_in_every_stack};

/* An empty snapshot, and then the claim. Returns the offset of the claim's record. */
static size_t write_recording(const char *path, void (*claim)(void))
{
    struct buffer file = {0};
    memset(long_text, 'x', LONG_TEXT_SIZE);
    buffer_add(&file, "LLMREC\r\n\1\0\0\0", sizeof(struct recording_header));
    put_string(&record, "default");
    put_string(&record, long_text);
    put_record(&file, RECORD_TEXTS, &record);
    put_record(&file, RECORD_SNAPSHOT, &record);
    const size_t offset = file.size;
    claim();
    put_record(&file, RECORD_SNAPSHOT, &record);
    write_file(path, file.bytes, file.size);
    buffer_free(&file);
    return offset;
}

static bool read_last(const char *path, struct snapshot *snapshot, struct error *error)
{
    struct source *source = target_open(path, error);
    const bool read = source && source_now(source, snapshot, error);
    if (source)
        source_close(source);
    return read;
}

START_TEST(a_claim_out_of_proportion_to_the_file_is_damage)
{
    static struct snapshot snapshot;
    struct error error;
    const size_t offset = write_recording("a.llm", claims[_i]);
    ck_assert(!read_last("a.llm", &snapshot, &error));
    assert_says(error, format("a.llm is damaged at byte %zu;", offset));
}
END_TEST

static void a_modest_table(void)
{
    put_table(20, 100);
}

START_TEST(the_same_content_in_proportion_is_read)
{
    static struct snapshot snapshot;
    struct error error;
    write_recording("a.llm", a_modest_table);
    assert_ok(read_last("a.llm", &snapshot, &error), error);
    ck_assert_str_eq(snapshot.tables.items[0]->rows[99]->cells[19].text, long_text);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("quota");
    tcase_add_loop_test(tests, a_claim_out_of_proportion_to_the_file_is_damage, 0, COUNT_OF(claims));
    tcase_add_test(tests, the_same_content_in_proportion_is_read);
    return suite_in_folders("quota", tests);
}
