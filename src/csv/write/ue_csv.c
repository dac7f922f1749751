#include "csv/write/ue_csv.h"

#include "base/bounds.h"
#include "base/file.h"
#include "base/mem.h"
#include "csv/gaps_format.h"
#include "csv/write/ue_file.h"
#include "snapshot/gap.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define LATEST_ROW (200 * MILLISECOND)
enum { LONGEST_GAP = 100000, ROWS_AT_ONCE = 256 };

/* Nearly every capture misses a true peak by a little, which is not worth a file. */
enum { NOTABLE_HEAP_SPIKE = 1 << 20, NOTABLE_RSS_SPIKE = 4 << 20 };

/* A group's file, and the row that is about to be added to it. */
struct group_file {
    struct ue_file file;
    int64_t *cells;
    size_t capacity;
};

/* There is no time column, so row N must be the same snapshot in every file: a row goes to all of them or to none. */
struct ue_csv {
    char folder[CSV_FOLDER_SIZE];
    int64_t row_count;
    struct group_file groups[GROUP_COUNT];
    char gaps_path[PATH_MAX];
    uint32_t gaps;                     /* that its file lists; with none there is no file */
    struct omissions omissions;        /* likewise */
    bool android;                      /* likewise */
    int64_t highest_heap, highest_rss; /* in any row */
};

struct ue_csv *ue_csv_open(const char *folder, struct error *error)
{
    struct ue_csv *csv = mem_new(sizeof *csv);
    if (!csv) {
        file_error(error, folder, ENOMEM);
        return NULL;
    }
    if (!csv_prepare_folder(csv->folder, folder, error)) {
        mem_free(csv);
        return NULL;
    }
    return csv;
}

static bool is_available(const struct snapshot *snapshot, enum group_id id)
{
    const struct group *group = &snapshot->groups[id];
    for (size_t i = 0; i < group->count; i++)
        if (group->rows[i].bytes != UNAVAILABLE)
            return true;
    return group->on && group->count == 0;
}

static bool fill_cells(struct group_file *target, const struct snapshot *snapshot, enum group_id id)
{
    const struct group *group = &snapshot->groups[id];
    struct name_map *columns = &target->file.columns;
    const size_t most = columns->count + group->count;
    if (!MEM_RESERVE(target->cells, target->capacity, most))
        return false;
    const int64_t absent = is_available(snapshot, id) ? 0 : UNAVAILABLE;
    for (size_t column = 0; column < most; column++)
        target->cells[column] = absent;

    for (size_t i = 0; i < group->count; i++) {
        size_t column;
        /* Charts stack every column that they do not know for a total, so they would count these twice. */
        if (group->rows[i].builtin == BUILTIN_HEAP || group->rows[i].kind == ROW_PART)
            continue;
        if (!name_map_number(columns, group->rows[i].name, &column))
            return false;
        target->cells[column] = group->rows[i].bytes;
    }
    return true;
}

static bool is_taken(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

/* Tells whether all the names are free, even those of the sets that are off for now. */
static bool name_files(struct ue_csv *csv, struct csv_stamp stamp)
{
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        if (!csv_holds_group(id))
            continue;
        struct ue_file *file = &csv->groups[id].file;
        const char *kind = id == GROUP_DEFAULT ? "" : id == GROUP_PLATFORM ? "Platform" : group_name(id);
        file->folder = csv->folder;
        csv_path(file->path, csv->folder, kind, stamp);
        if (is_taken(file->path))
            return false;
    }
    csv_path(csv->gaps_path, csv->folder, GAPS_CSV_KIND, stamp);
    return !is_taken(csv->gaps_path);
}

/* Whoever creates the Default file owns its stamp. Anyone else steps aside by a second. */
static bool claim_names(struct ue_csv *csv, const struct snapshot *snapshot, struct error *error)
{
    struct ue_file *first = &csv->groups[GROUP_DEFAULT].file;
    int code = EEXIST;
    for (struct csv_stamp stamp = csv_stamp_of(snapshot); code == EEXIST; stamp.seconds++)
        if (name_files(csv, stamp))
            code = ue_file_fit_header(first, csv->row_count);
    return code == 0 || file_error(error, first->path, code);
}

static bool has_files(const struct ue_csv *csv)
{
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        if (csv->groups[id].file.exists)
            return true;
    return false;
}

static int add_to_file(struct group_file *target, int64_t empty_rows)
{
    if (!target->file.exists)
        return 0;
    return empty_rows > 0 ? ue_file_add_empty_rows(&target->file, empty_rows)
                          : ue_file_add_row(&target->file, target->cells);
}

/* Adds that many empty rows, or with 0 one row of the groups' cells. */
static bool add_rows(struct ue_csv *csv, int64_t empty_rows, struct error *error)
{
    int64_t sizes[GROUP_COUNT];
    for (size_t id = 0; id < GROUP_COUNT; id++) {
        struct group_file *target = &csv->groups[id];
        sizes[id] = target->file.size;
        const int code = add_to_file(target, empty_rows);
        if (code == 0)
            continue;
        for (size_t earlier = 0; earlier < id; earlier++)
            if (csv->groups[earlier].file.exists)
                ue_file_drop_rows(&csv->groups[earlier].file, sizes[earlier], csv->row_count);
        return file_error(error, target->file.path, code);
    }
    csv->row_count += empty_rows > 0 ? empty_rows : 1;
    return true;
}

static void list_cause(struct buffer *text, const struct gap_cause *cause, int64_t ceiling)
{
    buffer_format(text, "%s,\"%s\",", cause->name, cause->text);
    if (ceiling != NO_CEILING)
        buffer_format(text, "%" PRId64, ceiling);
    buffer_add_text(text, "\n");
}

/* A gap stays listed, as the rows that it reached stay too. */
static bool add_gaps(struct ue_csv *csv, uint32_t gaps, struct omissions omissions, bool android, struct error *error)
{
    gaps |= csv->gaps;
    android |= csv->android;
    omissions_add(&omissions, &csv->omissions);
    if (gaps == csv->gaps && android == csv->android && memcmp(&omissions, &csv->omissions, sizeof omissions) == 0)
        return true;
    struct buffer text = {0};
    buffer_add_text(&text, GAPS_CSV_WORD ",cause,at_most\n");
    for (enum gap_id id = GAP_NONE + 1; id < GAP_COUNT; id++)
        if (gaps & gap_bit(id))
            list_cause(&text, gap_cause(id), NO_CEILING);
    for (enum omission id = 0; id < OMISSION_COUNT; id++)
        if (omissions.ceilings[id] > 0)
            list_cause(&text, omission_cause(id), omissions.ceilings[id]);
    if (android)
        buffer_add_text(&text,
                        GAPS_CSV_ANDROID ",Nothing is missing: GfxDev and the like are Android's rows and not tags,\n");
    const int code = file_replace(csv->gaps_path, &text);
    buffer_free(&text);
    if (code != 0)
        return file_error(error, csv->gaps_path, code);
    csv->gaps = gaps;
    csv->android = android;
    csv->omissions = omissions;
    return true;
}

bool ue_csv_omit(struct ue_csv *csv, const struct omissions *omissions, struct error *error)
{
    return !has_files(csv) || add_gaps(csv, 0, *omissions, false, error);
}

/* The true peaks that lie above every row so far, for which this format has no place. */
static struct omissions note_spikes(struct ue_csv *csv, const struct snapshot *snapshot)
{
    struct gap_evidence peaks = {0};
    gap_gather_evidence(&peaks, snapshot);
    csv->highest_heap = larger(csv->highest_heap, snapshot_builtin_bytes(snapshot, GROUP_DEFAULT, BUILTIN_HEAP));
    csv->highest_rss = larger(csv->highest_rss, snapshot_builtin_bytes(snapshot, GROUP_PLATFORM, BUILTIN_TOTAL));
    struct omissions spikes = {0};
    if (!snapshot->peaks_sampled && peaks.heap - csv->highest_heap > NOTABLE_HEAP_SPIKE)
        spikes.ceilings[OMISSION_HEAP_SPIKE] = peaks.heap;
    if (!snapshot->peaks_sampled && peaks.rss - csv->highest_rss > NOTABLE_RSS_SPIKE)
        spikes.ceilings[OMISSION_RSS_SPIKE] = peaks.rss;
    return spikes;
}

bool ue_csv_write(struct ue_csv *csv, const struct snapshot *snapshot, struct error *error)
{
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        if (csv_holds_group(id) && !fill_cells(&csv->groups[id], snapshot, id))
            return file_error(error, csv->folder, ENOMEM);
    if (!has_files(csv) && !claim_names(csv, snapshot, error))
        return false;
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        struct ue_file *file = &csv->groups[id].file;
        const int code = ue_file_fit_header(file, csv->row_count);
        if (code != 0)
            return file_error(error, file->path, code);
    }
    return add_gaps(csv, csv_gaps_of(snapshot), note_spikes(csv, snapshot), snapshot_is_android(snapshot), error) &&
           add_rows(csv, 0, error);
}

static bool close_files(struct ue_csv *csv, struct error *error)
{
    bool closed = true;
    for (enum group_id id = 0; id < GROUP_COUNT; id++) {
        struct ue_file *file = &csv->groups[id].file;
        const int code = ue_file_even_out(file);
        if (code == ESTALE)
            closed = file_error(error, file->path, code);
        else if (code != 0)
            closed = error_set(
                error, "cannot fill in the short rows of %s: %s; no row is lost, so read a missing cell as 0.00",
                file->path, strerror(code));
        ue_file_free(file);
        mem_free(csv->groups[id].cells);
        csv->groups[id] = (struct group_file){0};
    }
    csv->row_count = 0;
    csv->gaps = 0;
    csv->android = false;
    csv->omissions = (struct omissions){0};
    csv->highest_heap = csv->highest_rss = 0;
    return closed;
}

bool ue_csv_skip(struct ue_csv *csv, int64_t count, struct error *error)
{
    if (count > LONGEST_GAP)
        return close_files(csv, error);
    for (; count > 0; count -= ROWS_AT_ONCE)
        if (!add_rows(csv, count < ROWS_AT_ONCE ? count : ROWS_AT_ONCE, error))
            return false;
    return true;
}

int64_t ue_csv_missed(int64_t due, int64_t interval)
{
    const int64_t in_time = 1 + LATEST_ROW / interval;
    return due > in_time ? due - in_time : 0;
}

bool ue_csv_close(struct ue_csv *csv, struct error *error)
{
    const bool closed = close_files(csv, error);
    mem_free(csv);
    return closed;
}
