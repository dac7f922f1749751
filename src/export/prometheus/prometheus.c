#include "export/prometheus/prometheus.h"

#include "assets/demand_status.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/mem.h"
#include "export/prometheus/metric_rows.h"
#include "snapshot/process_table.h"
#include "snapshot/table_units.h"

#include <assert.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_WORDS "# HELP llm_"

static void write_info(const struct metric_writer *writer)
{
    const struct snapshot *snapshot = writer->snapshot;
    const struct metric_label labels[] = {
        {"state", process_state_name(snapshot->state)}, {"allocator", snapshot->allocator}, {0}};
    metric_put(writer, labels, 1);
}

static void write_start(const struct metric_writer *writer)
{
    if (writer->snapshot->started > 0)
        metric_put(writer, NULL, writer->snapshot->started / SECOND);
}

static void write_members(const struct metric_writer *writer)
{
    const struct table *members = snapshot_processes(writer->snapshot);
    if (members)
        metric_put(writer, NULL, (int64_t)members->row_count);
}

static void write_frames(const struct metric_writer *writer)
{
    metric_put(writer, NULL, writer->snapshot->frames);
}

static void write_warnings(const struct metric_writer *writer)
{
    metric_put(writer, NULL, (int64_t)writer->snapshot->warning_count);
}

static void write_losses(const struct metric_writer *writer)
{
    for (size_t i = 0; i < writer->snapshot->loss_count; i++) {
        const struct loss *loss = &writer->snapshot->losses[i];
        metric_put(writer, (struct metric_label[]){{"kind", loss->name}, {0}}, loss->count);
    }
}

static void write_cgroup_parts(const struct metric_writer *writer)
{
    for (enum builtin_row id = BUILTIN_CGROUP_USED + 1; builtin_row_is_cgroup_usage(id); id++)
        metric_put(writer, (struct metric_label[]){{"part", strchr(builtin_row_name(id), '/') + 1}, {0}},
                   snapshot_builtin_bytes(writer->snapshot, GROUP_PLATFORM, id));
}

/* Returns whether the row has a value. */
static bool put_cell(const struct metric_writer *writer, const struct table_row *row)
{
    const struct metric_family *family = writer->family;
    const struct table_cell *cell = table_find_cell(row->table, row->path, family->column);
    if (!cell || !table_cell_is_number(cell))
        return false;
    const struct metric_label labels[] = {
        {"scope", row->window.scope},
        {family->row_label ? family->row_label : "", family->row_label ? row->path : NULL},
        {family->subject_label, row->table->subject},
        {0}};
    metric_put_real(writer, labels,
                    table_value_for_file(cell->type, cell->value) / (cell->type == TABLE_TIME ? (double)SECOND : 1));
    return true;
}

static bool takes_row(const struct metric_family *family, const struct table_row *row)
{
    return family->row ? strcmp(row->path, family->row) == 0 : !family->first_rows || row->index < family->first_rows;
}

/* One column of the tables with one name. */
static void write_cells(const struct metric_writer *writer)
{
    const struct tables *tables = &writer->snapshot->tables;
    const struct metric_family *family = writer->family;
    size_t room = family->is_capped ? writer->limits.tags : SIZE_MAX;
    for (size_t i = 0; i < tables->count; i++) {
        const struct table *table = tables->items[i];
        for (size_t k = 0; strcmp(table->name, family->table) == 0 && k < table->row_count && room > 0; k++)
            if (takes_row(family, table->rows[k]))
                room -= put_cell(writer, table->rows[k]);
    }
}

static void write_window(const struct metric_writer *writer)
{
    const struct table *unit = tables_find(&writer->snapshot->tables, "unit", "");
    if (unit)
        metric_put_real(writer, NULL, (double)unit->window.length / SECOND);
}

static void write_sample_rate(const struct metric_writer *writer)
{
    const struct table *unit = tables_find(&writer->snapshot->tables, "unit", "");
    if (unit && unit->window.rate > 0)
        metric_put_real(writer, NULL, unit->window.rate);
}

#define CELLS(table_, column_) .write = write_cells, .table = (table_), .column = (column_)
#define STAT_CELLS(table_, column_) \
    CELLS(table_, column_), .subject_label = "group", .row_label = "stat", .is_capped = true
#define WORLD_CELLS(table_, column_) CELLS(table_, column_), .subject_label = "world"
#define TAGS(writer, group_, has_, member) \
    .write = (writer), .group = (group_), .has = (has_), .offset = offsetof(struct row, member)
#define ROW(group_, id, member) \
    .write = metric_rows_write_builtin, .group = (group_), .builtin = (id), .offset = offsetof(struct row, member)
#define LARGEST(writer, group_, label) .write = (writer), .group = (group_), .row_label = (label)

enum { FLEET_FAMILY };

/* clang-format off */
static const struct metric_family families[] = {
    [FLEET_FAMILY] =
    {"llm_processes", "Tracked processes in a folder of segments: exported, left_out or dead.", .write = NULL},
    {"llm_process_info", "Always 1; the labels describe the process.", .write = write_info},
    {"llm_process_start_time_seconds", "When tracking began, since the epoch.", .write = write_start},
    {"llm_tree_processes", "Processes in a tree. The series with the same labels are their sum, with PSS for RSS.",
     .write = write_members},

    {"llm_heap_bytes", "Requested bytes of a tag's live blocks, without the tags under it. The sum is the heap.",
     TAGS(metric_rows_write_exclusive, GROUP_DEFAULT, metric_rows_is_tag, bytes)},
    {"llm_heap_blocks", "Live blocks of a tag, without the tags under it.",
     TAGS(metric_rows_write_exclusive, GROUP_DEFAULT, metric_rows_is_tag, blocks)},
    {"llm_heap_resident_bytes", "How much of llm_heap_bytes is resident. Small blocks count in full.",
     TAGS(metric_rows_write_exclusive, GROUP_DEFAULT, metric_rows_is_tag, resident)},
    {"llm_heap_allocations_total", "Calls that have allocated for a tag, without the tags under it.",
     TAGS(metric_rows_write_exclusive, GROUP_DEFAULT, metric_rows_is_tag, allocations)},
    {"llm_heap_peak_bytes", "The most that a tag has held together with the tags under it. Do not sum.",
     TAGS(metric_rows_write_inclusive, GROUP_DEFAULT, metric_rows_is_tag, peak)},
    {"llm_heap_unused_bytes", "What the allocator keeps resident beyond the heap; negative for untouched blocks.",
     ROW(GROUP_DEFAULT, BUILTIN_FMALLOC_UNUSED, bytes)},

    {"llm_resident_bytes", "Resident memory of an owner, without the tags under it. The sum is the RSS.",
     TAGS(metric_rows_write_exclusive, GROUP_PLATFORM, metric_rows_is_part_of_rss, bytes)},
    {"llm_reserved_bytes", "Address space of a tag's mappings, without the tags under it.",
     TAGS(metric_rows_write_exclusive, GROUP_PLATFORM, metric_rows_is_tag, reserved)},
    {"llm_external_bytes", "Memory outside the RSS that the program reports, without the tags under it.",
     TAGS(metric_rows_write_exclusive, GROUP_PLATFORM, metric_rows_is_external, bytes)},

    {"llm_module_heap_bytes", "Requested bytes of the live blocks of an executable or a library. The sum is the heap.",
     LARGEST(largest_write_bytes, GROUP_MODULES, "module")},
    {"llm_function_heap_bytes", "Requested bytes of the live blocks of a function. The sum is the heap.",
     LARGEST(largest_write_bytes, GROUP_FUNCTIONS, "function")},
    {"llm_function_heap_error_bytes", "One standard deviation of llm_function_heap_bytes; 0 where that is exact.",
     LARGEST(largest_write_errors, GROUP_FUNCTIONS, "function")},
    {"llm_module_mapped_bytes", "Resident memory that an executable or a library has mapped for itself.",
     LARGEST(largest_write_bytes, GROUP_PLATFORM_MODULES, "module")},
    {"llm_function_mapped_bytes", "Resident memory that a function has mapped for itself.",
     LARGEST(largest_write_bytes, GROUP_PLATFORM_FUNCTIONS, "function")},

    {"llm_rss_bytes", "Resident set size; of a tree, the sum of PSS.", ROW(GROUP_PLATFORM, BUILTIN_TOTAL, bytes)},
    {"llm_rss_peak_bytes", "The kernel's high-water mark of the RSS; of a tree, the highest reading.",
     ROW(GROUP_PLATFORM, BUILTIN_WORKING_SET, peak)},
    {"llm_virtual_bytes", "Address space.", ROW(GROUP_PLATFORM, BUILTIN_VIRTUAL_MEMORY, bytes)},
    {"llm_swap_bytes", "Memory that is swapped out.", ROW(GROUP_PLATFORM, BUILTIN_SWAP, bytes)},
    {"llm_available_bytes", "The machine's available memory, or the room under the cgroup's limit if that is less.",
     ROW(GROUP_PLATFORM, BUILTIN_OS_AVAILABLE, bytes)},
    {"llm_cgroup_limit_bytes", "The lowest memory limit of the cgroup and its ancestors.",
     ROW(GROUP_PLATFORM, BUILTIN_CGROUP_LIMIT, bytes)},
    {"llm_cgroup_used_bytes", "A part of what counts against that limit. Sum over parts, and not over processes.",
     .write = write_cgroup_parts},

    {"llm_frames_total", "Calls of llm_frame.", .write = write_frames},
    {"llm_hitches_total", "Frames over the hitch threshold.", CELLS("unit", "hitches"), .row = "Run"},
    {"llm_stat_window_seconds", "The real time that the figures of frames, threads and stats cover.",
     .write = write_window},
    {"llm_stat_sample_rate_hertz", "Their samples in a second, which is the frame rate.", .write = write_sample_rate},
    {"llm_frame_mean_seconds", "The mean length of a frame in the window.", CELLS("unit", "mean"), .row = "Frame"},
    {"llm_frame_max_seconds", "The longest frame in the window.", CELLS("unit", "max"), .row = "Frame"},
    {"llm_thread_load_ratio", "The part of the window in which a thread worked.",
     CELLS("unit_threads", "load"), .row_label = "thread", .is_capped = true},
    {"llm_stat_mean_seconds", "A scope's inclusive time in a mean frame, or in a second where there are no frames.",
     STAT_CELLS("group", "inclusive_mean")},
    {"llm_stat_max_seconds", "A scope's inclusive time in its worst frame of the window.",
     STAT_CELLS("group", "inclusive_max")},
    {"llm_stat_value", "The mean of a counter, an accumulator or a memory stat in the window.",
     STAT_CELLS("group_counters", "mean")},
    {"llm_asset_demands", "Demands for assets that are kept, by how they stand.",
     CELLS("assets", "count"), .row_label = "standing", .first_rows = DEMAND_STATUS_COUNT},
    {"llm_asset_faults", "Their illegal transitions.", CELLS("assets", "count"), .row = "faults"},
    {"llm_asset_dropped_finished_total", "Finished demands that are no longer kept.",
     CELLS("assets", "count"), .row = "dropped_finished"},
    {"llm_asset_dropped_unfinished_total", "Unfinished demands that are no longer kept.",
     CELLS("assets", "count"), .row = "dropped_unfinished"},
    {"llm_asset_stage_p95_seconds", "The 95th percentile of a stage's time, over the demands that are kept.",
     CELLS("assets_stages", "p95"), .row_label = "stage"},
    {"llm_world_frame_mean_seconds", "The mean length of a world's frames in its window.",
     WORLD_CELLS("world_frames", "mean"), .row_label = "frames"},
    {"llm_world_frame_p95_seconds", "Their 95th percentile.", WORLD_CELLS("world_frames", "p95"), .row_label = "frames"},
    {"llm_world_frame_max_seconds", "The longest of them.", WORLD_CELLS("world_frames", "max"), .row_label = "frames"},
    {"llm_world_longest_run_frames", "The most frames in a row that were over budget in the window.",
     WORLD_CELLS("world_frames", "longest_run"), .row = "All"},
    {"llm_world_objects", "Objects that are streamed in.", WORLD_CELLS("world_streaming", "value"), .row = "Objects"},
    {"llm_world_pending_preloads", "Preloads that have not ended.",
     WORLD_CELLS("world_streaming", "value"), .row = "PendingPreloads"},
    {"llm_world_streamed_bytes_per_second", "What was streamed in during the window.",
     WORLD_CELLS("world_streaming", "value"), .row = "Bytes"},
    {"llm_world_demand_p95_seconds", "The 95th percentile of the time from a demand's beginning to a state.",
     WORLD_CELLS("world_demands", "p95"), .row_label = "until"},
    {"llm_world_resident_bytes", "An estimate of a world's resources. Worlds may share them, so do not sum worlds.",
     WORLD_CELLS("world_residency", "bytes"), .row_label = "kind"},
    {"llm_world_gpu_mean_seconds", "The mean of the GPU times that the engine reported in the window.",
     WORLD_CELLS("world_engine", "mean"), .row = "GpuTime"},

    {"llm_losses_total", "Events that the tracker could not count.", .write = write_losses},
    {"llm_warnings", "Warnings about these figures; llmtop exec PID warnings prints them.", .write = write_warnings},
};
/* clang-format on */

static_assert(COUNT_OF(families) <= PROMETHEUS_MAX_FAMILIES, "an exposition has a buffer for each family");

void prometheus_add(struct exposition *exposition, const struct snapshot *snapshot, struct series_limits limits,
                    struct largest *largest)
{
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (families[i].write)
            families[i].write(
                &(struct metric_writer){&families[i], snapshot, limits, largest, &exposition->families[i]});
}

/* The folder tells one user's exporter from another's on the same machine. */
void prometheus_add_fleet(struct exposition *exposition, const struct fleet_count *count)
{
    const struct {
        const char *state;
        size_t count;
    } states[] = {{"exported", count->exported}, {"left_out", count->left_out}, {"dead", count->dead}};
    struct buffer *out = &exposition->families[FLEET_FAMILY];
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        buffer_add_text(out, families[FLEET_FAMILY].name);
        metric_put_label(out, "{", (struct metric_label){"folder", count->folder});
        buffer_format(out, ",state=\"%s\"} %zu\n", states[i].state, states[i].count);
    }
}

void prometheus_finish(struct exposition *exposition, struct buffer *text)
{
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        struct buffer *lines = &exposition->families[i];
        const char *name = families[i].name;
        if (lines->size > 0) {
            buffer_format(text, "# HELP %s %s\n# TYPE %s %s\n", name, families[i].help, name,
                          strcmp(strrchr(name, '_'), "_total") == 0 ? "counter" : "gauge");
            buffer_add(text, lines->bytes, lines->size);
        }
        buffer_free(lines);
    }
}

static bool may_replace(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return true; /* absent, or else writing will tell what is wrong */
    const int fd = S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    char start[sizeof FIRST_WORDS] = "";
    const ssize_t size = read(fd, start, sizeof start - 1);
    close(fd);
    return size == 0 || strcmp(start, FIRST_WORDS) == 0;
}

bool prometheus_publish(const struct buffer *text, const char *path, struct error *error)
{
    if (!may_replace(path))
        return error_set(
            error, "%s exists and does not hold llmtop's metrics; name a file of their own, as DIR/llmtop.prom", path);
    const int code = file_replace(path, text); /* the collector reads only names that end in .prom */
    return code == 0 || file_error(error, path, code);
}
