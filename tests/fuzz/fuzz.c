#include "fuzz.h"

#include "base/mem.h"
#include "base/text.h"
#include "base/text_sanitize.h"
#include "console/script.h"
#include "export/json.h"
#include "export/trace/trace.h"
#include "frames/timing.h"
#include "source/source_demands.h"
#include "target/target.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_MOMENTS = 16 };

void fuzz_fail(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    abort();
}

void fuzz_require_sound(const struct snapshot *snapshot)
{
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        const struct group *group = &snapshot->groups[id];
        int64_t sum = 0;
        for (size_t i = 0; i < group->count; i++) {
            const struct row *row = &group->rows[i];
            REQUIRE(snapshot_find(snapshot, id, row->name) == row);
            if (row->parent == NO_PARENT && (row->kind == ROW_TAG || row->kind == ROW_RESIDENT))
                sum = sum == UNAVAILABLE || row->bytes == UNAVAILABLE ? UNAVAILABLE : sum + row->bytes;
        }
        REQUIRE(id < GROUP_THREADS || id > GROUP_FUNCTIONS || !group->on ||
                snapshot_bytes(snapshot, GROUP_DEFAULT, "Heap") == sum);
        if (id >= GROUP_OVERHEAD)
            continue;
        REQUIRE(snapshot_bytes(snapshot, id, "TrackedTotal") == sum);
        REQUIRE(sum == UNAVAILABLE ||
                snapshot_bytes(snapshot, id, "Total") == sum + snapshot_bytes(snapshot, id, "Untracked"));
    }
}

static void show_demands(struct source *source, const struct demand_list *list, FILE *out)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct demand *demand = list->items[i];
        REQUIRE(fuzz_is_safe(demand->asset) && fuzz_is_safe(demand->world) && fuzz_is_safe(demand->held_for));
        for (size_t k = 0; k < demand->event_count; k++)
            REQUIRE(fuzz_is_safe(demand->events[k].reason) && demand->events[k].begin <= demand->events[k].end);
    }
    char list_all[] = "stat assets", why[128];
    struct error error;
    snprintf(why, sizeof why, "why %s", list->items[0]->asset);
    REQUIRE(script_run(source, NULL, (char *[]){list_all}, 1, out, &error));
    script_run(source, NULL, (char *[]){why}, 1, out, &error); /* not every name can be typed */
}

/* Each is refused by a target that lacks what it shows. */
static void show_frames(struct source *source, FILE *out)
{
    static char lines[][24] = {"stat dumphitches", "stat hitches",    "stat dumpframe", "stat dumpmax",
                               "stat unit",        "stat group list", "stat tree",      "stat commands"};
    char *script[COUNT_OF(lines)];
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        script[i] = lines[i];
    struct error error;
    if (source_timing(source)->path_count > 0 && !script_run(source, NULL, script, COUNT_OF(script), out, &error))
        REQUIRE(*error.text);
    char flat[] = "stat cpu", tree[] = "stat cpu tree";
    if (source_timing(source)->activity && !script_run(source, NULL, (char *[]){flat, tree}, 2, out, &error))
        REQUIRE(*error.text);
}

static void show_worlds(struct source *source, const struct snapshot *snapshot, FILE *out)
{
    char line[] = "stat world";
    struct error error;
    if (tables_find(&snapshot->tables, "world", "") && !script_run(source, NULL, (char *[]){line}, 1, out, &error))
        REQUIRE(*error.text);
}

static void show(struct source *source, const struct snapshot *snapshot)
{
    static char lines[][24] = {"stat llm",          "stat llmfull",    "stat llmplatform",
                               "stat llmoverhead",  "stat llmassets",  "stat llmmodules",
                               "stat llmfunctions", "stat llmthreads", "marks"};
    static FILE *out;
    if (!out)
        out = fopen("/dev/null", "w");
    struct error error;
    const struct demand_view demands = source_demand_view(source, snapshot);
    size_t mark_count;
    const struct mark *marks = source_marks(source, &mark_count);
    REQUIRE(json_report(out, snapshot, marks, mark_count, &demands, &error));
    if (demands.list->count > 0)
        show_demands(source, demands.list, out);
    if (source_is_event_log(source))
        return;

    char *script[COUNT_OF(lines)];
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        script[i] = lines[i];
    if (!script_run(source, NULL, script, COUNT_OF(script), out, &error))
        fuzz_fail(error.text, __FILE__, __LINE__);
    show_frames(source, out);
    show_worlds(source, snapshot, out);
}

/* Whatever could be read must be written: a name or a figure that JSON refuses would fail the buffer. */
static void write_trace(struct source *source)
{
    struct trace *trace = trace_new(source);
    struct buffer text = {0};
    struct trace_contents contents;
    struct error error = {""};
    REQUIRE(trace);
    REQUIRE(trace_write(trace, &text, &contents, &error) ? !text.failed : *error.text != '\0');
    buffer_free(&text);
    trace_free(trace);
}

struct fuzz_file fuzz_file(const uint8_t *bytes, size_t size)
{
    struct fuzz_file file = {.fd = memfd_create("input", MFD_CLOEXEC)};
    REQUIRE(write(file.fd, bytes, size) == (ssize_t)size);
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    return file;
}

bool fuzz_is_safe(const char *text)
{
    const size_t length = strlen(text);
    char *mended = malloc(TEXT_ESCAPED_SIZE(length));
    REQUIRE(mended);
    const bool unchanged = text_sanitize(mended, TEXT_ESCAPED_SIZE(length), text, length) == length;
    free(mended);
    return unchanged;
}

void fuzz_target(const uint8_t *bytes, size_t size, void (*inspect)(const struct snapshot *snapshot))
{
    const struct fuzz_file file = fuzz_file(bytes, size);
    struct error error = {""};
    struct source *source = target_open(file.path, &error);
    close(file.fd);
    REQUIRE(source || *error.text);
    if (!source)
        return;

    struct snapshot snapshot = {0};
    for (int i = 0; i < MOST_MOMENTS && source_next_past(source, &snapshot, &error) == READ_OK; i++)
        if (inspect)
            inspect(&snapshot);
    if (source_peak(source, &snapshot, &error) == READ_OK && inspect)
        inspect(&snapshot);
    if (source_now(source, &snapshot, &error)) {
        if (inspect)
            inspect(&snapshot);
        show(source, &snapshot);
        write_trace(source);
    }
    snapshot_free(&snapshot);
    source_close(source);
}
