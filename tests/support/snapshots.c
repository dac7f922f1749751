#include "support/snapshots.h"

#include "base/text.h"

#include <csv.h>
#include <dirent.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Keeps a block reachable, so that a leak checker reports only what the product loses. */
static void *hold(void *block)
{
    static void **held;
    static size_t count, capacity;
    ck_assert(block && MEM_RESERVE(held, capacity, count + 1));
    return held[count++] = block;
}

char *format(const char *pattern, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, pattern);
    const int length = vasprintf(&text, pattern, arguments);
    va_end(arguments);
    return hold(length < 0 ? NULL : text);
}

static void enter_folder(void)
{
    const char *folder = mkdtemp(format("%s/XXXXXX", test_folder()));
    ck_assert(folder && chdir(folder) == 0);
    setenv("TZ", "UTC0", 1);
    tzset();
}

Suite *suite_in_folders(const char *name, TCase *tests)
{
    Suite *suite = suite_create(name);
    tcase_add_checked_fixture(tests, enter_folder, NULL);
    suite_add_tcase(suite, tests);
    return suite;
}

const char *fixture(const char *name)
{
    ck_assert_msg(getenv("SOURCE_DIR"), "run this through 'make check', or set SOURCE_DIR");
    return format("%s/tests/support/data/%s", getenv("SOURCE_DIR"), name);
}

char *read_file(const char *path, size_t *size)
{
    struct stat status = {0};
    FILE *file = fopen(path, "r");
    ck_assert_msg(file && fstat(fileno(file), &status) == 0, "%s: %s", path, strerror(errno));
    char *bytes = hold(calloc(status.st_size + 1, 1));
    ck_assert_int_eq(fread(bytes, 1, status.st_size, file), status.st_size);
    fclose(file);
    if (size)
        *size = status.st_size;
    return bytes;
}

void write_file(const char *path, const void *bytes, size_t size)
{
    unlink(path);
    FILE *file = fopen(path, "w");
    ck_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

const char *list_folder(const char *folder)
{
    struct dirent **entries;
    const char *list = "";
    const int count = scandir(folder, &entries, NULL, alphasort);
    ck_assert_int_ge(count, 0);
    for (int i = 0; i < count; i++) {
        if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0)
            list = format("%s%s ", list, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return list;
}

static void take_cell(void *text, size_t length, void *context)
{
    struct csv_cells *table = context;
    if (!MEM_RESERVE(table->cells, table->cell_capacity, table->cell_count + 1))
        abort();
    table->cells[table->cell_count++] = strndup(text ? text : "", length);
}

static void end_line(int terminator, void *context)
{
    struct csv_cells *table = context;
    if (terminator != '\n' || !MEM_RESERVE(table->ends, table->line_capacity, table->line_count + 1))
        ck_abort_msg("line %zu is not whole", table->line_count + 1);
    table->ends[table->line_count++] = table->cell_count;
}

const struct csv_cells *read_table(const char *path)
{
    size_t size;
    const char *text = read_file(path, &size);
    struct csv_cells *table = hold(calloc(1, sizeof *table));
    struct csv_parser parser;
    ck_assert_int_eq(csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI), 0);
    ck_assert_uint_eq(csv_parse(&parser, text, size, take_cell, end_line, table), size);
    ck_assert_int_eq(csv_fini(&parser, take_cell, end_line, table), 0);
    csv_free(&parser);
    return table;
}

size_t table_width(const struct csv_cells *table, size_t line)
{
    return table->ends[line] - (line ? table->ends[line - 1] : 0);
}

char *table_cell(const struct csv_cells *table, size_t line, size_t column)
{
    if (line >= table->line_count || column >= table_width(table, line))
        ck_abort_msg("line %zu has no cell %zu", line, column);
    return table->cells[table->ends[line] - table_width(table, line) + column];
}

void assert_rectangular(const struct csv_cells *table)
{
    ck_assert_uint_gt(table->line_count, 0);
    for (size_t line = 1; line < table->line_count; line++)
        if (table_width(table, line) != table_width(table, 0))
            ck_abort_msg("line %zu has %zu cells of %zu", line, table_width(table, line), table_width(table, 0));
}

const char *const awkward_names[] = {
    "a,b",     "say \"hi\"", "a;=b",       " edges ", " ",           "=1+1",     "+1",
    "-1",      "@SUM",       "two\nlines", "tab\t",   "\033[31mred", "\xff\xfe", "\xe9\x9f\xb3\xe9\xa2\x91",
    "C:\\x2c", "slash\\,",   "\\x2;",      "cr\r",    "'",           NULL,
};

const char *safe(const char *raw)
{
    const size_t size = TEXT_ESCAPED_SIZE(strlen(raw));
    char *text = hold(malloc(size));
    text_escape(text, size, raw, strlen(raw));
    return text;
}

static size_t disk_space = SIZE_MAX;

void leave_disk_space(size_t bytes)
{
    disk_space = bytes;
}

/* Stands in for libc's, since a test cannot mount a small disk. */
ssize_t write(int fd, const void *buf, size_t n)
{
    struct stat status;
    if (disk_space != SIZE_MAX && fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
        if (disk_space == 0) {
            errno = ENOSPC;
            return -1;
        }
        n = n < disk_space ? n : disk_space;
        disk_space -= n;
    }
    return syscall(SYS_write, fd, buf, n);
}

void limit_file_size(size_t bytes)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = bytes == SIZE_MAX ? limit.rlim_max : bytes;
    setrlimit(RLIMIT_FSIZE, &limit);
}

bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

void assert_same_charges(const struct snapshot *got, const struct snapshot *expected)
{
    ck_assert_uint_eq(got->site_usage_count, expected->site_usage_count);
    for (size_t i = 0; i < got->site_usage_count; i++) {
        const struct site_usage *a = &got->site_usages[i], *b = &expected->site_usages[i];
        if (a->row != b->row || a->site != b->site || a->stack != b->stack || a->kind != b->kind ||
            !same_text(a->thread, b->thread) || a->bytes != b->bytes || a->blocks != b->blocks ||
            a->reserved != b->reserved || a->allocated != b->allocated || a->variance != b->variance ||
            a->allocations != b->allocations || a->untouched != b->untouched ||
            a->function_gauge != b->function_gauge || a->function_peak != b->function_peak)
            ck_abort_msg("charge %zu differs", i);
    }
}

uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return *seed ^ *seed >> 32;
}

void begin_snapshot(struct snapshot *snapshot, int64_t time)
{
    snapshot_reset(snapshot);
    snapshot->pid = 4121;
    snapshot->program = "gamesrv";
    snapshot->allocator = "glibc";
    snapshot->started = STORY_START - SECOND;
    snapshot->time = time;
}

struct row *add_row(struct snapshot *snapshot, enum group_id group, const char *name, int64_t bytes)
{
    struct row *row = snapshot_add_row(snapshot, group, snapshot_text(snapshot, name, strlen(name)), ROW_TAG);
    if (!row)
        abort();
    row->bytes = bytes;
    snapshot->groups[group].on = true;
    return row;
}

static struct row *add_tag(struct snapshot *snapshot, const char *name, int64_t bytes, const char *summary)
{
    struct row *row = add_row(snapshot, GROUP_DEFAULT, name, bytes);
    row->peak = 4 * MIB;
    row->blocks = 7;
    row->summary = summary;
    return row;
}

struct code_name stored_name(void *code, uint32_t site)
{
    return ((const struct stack_table *)code)->sites[site].stored;
}

static struct stack_table story_tables = {
    .started = STORY_START - SECOND,
    .modules = (struct code_module[]){{"", "(unknown)", ""}, {"/srv/gamesrv", "gamesrv", "0a1b"}},
    .sites = (struct code_site[]){{0},
                                  {.module = 1, .offset = 0x1234, .stored = {"load_mesh", "mesh.c", 12}},
                                  {.module = 1, .offset = 0x99}},
    .stacks = (struct code_stack[]){{0}, {.first = 0, .depth = 2, .cut = true}},
    .frames = (uint32_t[]){1, 2},
    .module_count = 2,
    .site_count = 3,
    .stack_count = 2,
    .frame_count = 2};

const struct named_code story_code = {.code = &story_tables, .name = stored_name, .context = &story_tables};

/* Those of Net, which is the third row, and of Terrain. */
static void add_charges(struct snapshot *snapshot)
{
    const struct site_usage site_usages[] = {
        {.row = 2, .site = 1, .thread = "loader", .bytes = MIB / 4, .blocks = 7},
        {.row = 2,
         .site = 1,
         .stack = 1,
         .kind = USAGE_ESTIMATE,
         .thread = "loader",
         .bytes = MIB / 2,
         .blocks = 9,
         .allocated = snapshot->frames * MIB,
         .variance = 4096},
        {.site = 2, .stack = 1, .kind = USAGE_MAPPING, .bytes = 40 * MIB, .blocks = 1, .reserved = 1024 * MIB}};
    for (size_t i = 0; i < COUNT_OF(site_usages); i++)
        snapshot_add_site_usage(snapshot, &site_usages[i]);
    snapshot->groups[GROUP_DEFAULT].rows[2].allocated = snapshot->frames * MIB;
}

/* At first nothing resident is known. Then a tag and a set appear. At the exit one tag has gone, and the set is off. */
void story_snapshot(struct snapshot *snapshot, int index)
{
    begin_snapshot(snapshot, STORY_START + index * (5 * SECOND + 250 * MILLISECOND));
    snapshot->frames = 300 * (int64_t)index;
    snapshot->measured = index == 0 ? UNAVAILABLE : STORY_START + 5 * SECOND;
    add_row(snapshot, GROUP_DEFAULT, "Total", index == 0 ? UNAVAILABLE : 12 * MIB)->kind = ROW_TOTAL;
    add_row(snapshot, GROUP_DEFAULT, "Heap", 3 * MIB)->kind = ROW_INFO;
    if (index > 0)
        add_tag(snapshot, "Net, \"fast\"", MIB / 4, "Net");
    add_tag(snapshot, "World", 3 * MIB, "World");
    if (index < 2)
        add_tag(snapshot, "World/Meshes", MIB + MIB / 2, "World")->parent = 2 + index;
    add_row(snapshot, GROUP_DEFAULT, "FMallocUnused", index == 0 ? UNAVAILABLE : -MIB / 2)->kind = ROW_RESIDENT;
    add_row(snapshot, GROUP_SUMMARY, "World", 3 * MIB);
    add_row(snapshot, GROUP_PLATFORM, "Terrain", index == 0 ? UNAVAILABLE : 40 * MIB)->reserved = 1024 * MIB;
    add_row(snapshot, GROUP_PLATFORM, "OSAvailable", UNAVAILABLE)->kind = ROW_INFO;
    add_row(snapshot, GROUP_OVERHEAD, "Total", MIB)->kind = ROW_TOTAL;
    if (index == 1) {
        add_row(snapshot, GROUP_ASSETS, "=Hero", 2 * MIB)->estimate = true;
        snapshot->groups[GROUP_ASSETS].rows[0].error = 4096;
        snapshot->stacks_tag = "World";
    }
    if (index > 0) {
        add_charges(snapshot);
        snapshot->losses[snapshot->loss_count++] = (struct loss){"UnknownFrees", 2};
        snapshot_warn(snapshot, "2 frees were of unknown blocks");
    }
    if (index == 2)
        snapshot->state = PROCESS_EXITED;
}
