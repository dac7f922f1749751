#include "source/source_scan.h"

#include "base/xalloc.h"
#include "scan/scan.h"
#include "scan/tables/origin_names.h"
#include "scan/tables/scan_tables.h"
#include "source/source_ops.h"

#include <stdlib.h>
#include <string.h>

/* The latest scan of one program, if it has had any. A console and a recorder may each have opened the process, so they
 * meet in a list. */
struct kept_scan {
    int32_t pid;
    int64_t started; /* as in its snapshots */
    bool is_tracked;
    struct tables tables;
    size_t users;
    struct kept_scan *next;
};

static struct kept_scan *kept_scans;
static pthread_mutex_t kept_lock = PTHREAD_MUTEX_INITIALIZER; /* a job may close a duplicate */

static atomic_size_t tracing_count;

struct running_scan {
    struct job job;
    struct source *source; /* the job's own duplicate */
    struct process_image image;
    struct scan_options options;
    struct tables tables;
    struct error error;
};

static void release(struct source *source)
{
    struct kept_scan *kept = source->kept_scan, **link = &kept_scans;
    source->kept_scan = NULL;
    if (!kept || --kept->users > 0)
        return;
    while (*link != kept)
        link = &(*link)->next;
    *link = kept->next;
    tables_free(&kept->tables);
    free(kept);
}

static void hold(struct source *source, struct kept_scan *kept)
{
    kept->users++;
    release(source);
    source->kept_scan = kept;
}

static bool is_of(const struct kept_scan *kept, int32_t pid, int64_t started)
{
    return kept && kept->pid == pid && kept->started == started;
}

static struct kept_scan *find_or_add(int32_t pid, int64_t started)
{
    struct kept_scan *kept = kept_scans;
    while (kept && !is_of(kept, pid, started))
        kept = kept->next;
    if (kept)
        return kept;
    kept = xalloc(1, sizeof *kept);
    *kept = (struct kept_scan){pid, started, .next = kept_scans};
    return kept_scans = kept;
}

/* An attach begins a new series of snapshots, but the heap is the same, so its scan goes along. */
static struct kept_scan *follow(struct source *source, int32_t pid, int64_t started)
{
    const struct kept_scan *old = source->kept_scan;
    if (is_of(old, pid, started))
        return source->kept_scan;
    struct kept_scan *kept = find_or_add(pid, started);
    if (old && old->pid == pid && !old->is_tracked && kept->tables.count == 0)
        tables_copy(&kept->tables, &old->tables);
    hold(source, kept);
    return kept;
}

void source_add_scan(struct source *source, struct raw_snapshot *raw)
{
    struct snapshot *snapshot = &raw->counted;
    const struct process_ops *process = source_process(source);
    if (!process || !process->find_image)
        return;
    pthread_mutex_lock(&kept_lock);
    const struct tables *tables = &follow(source, snapshot->pid, snapshot->started)->tables;
    for (size_t i = 0; i < tables->count; i++)
        tables_add_copy(&snapshot->tables, tables->items[i]);
    pthread_mutex_unlock(&kept_lock);
}

void source_share_scan(struct source *to, const struct source *from)
{
    pthread_mutex_lock(&kept_lock);
    if (from->kept_scan)
        hold(to, from->kept_scan);
    pthread_mutex_unlock(&kept_lock);
}

struct source *source_open_with_scan(int32_t pid, const struct source *before, struct error *error)
{
    struct source *source = source_open_pid(pid, error);
    if (source)
        source_share_scan(source, before);
    return source;
}

void source_forget_scan(struct source *source)
{
    struct error ignored;
    if (source->running_scan) {
        job_cancel(&source->running_scan->job);
        source_scan_end(source, &ignored);
    }
    pthread_mutex_lock(&kept_lock);
    release(source);
    pthread_mutex_unlock(&kept_lock);
}

const struct tables *source_scan_tables(const struct source *source)
{
    return &source->kept_scan->tables;
}

/* The job */

/* A later release's items may be longer. */
static struct wire_range *copy_ranges(const struct section_cache *sections, size_t *count, struct error *error)
{
    struct section_copy copy = {0};
    struct wire_range *ranges = NULL;
    if (section_cache_copy_to(sections, WIRE_RANGES, &copy, error)) {
        *count = copy.count;
        ranges = xalloc(copy.count + 1, sizeof *ranges);
        for (size_t i = 0; i < copy.count; i++)
            memcpy(&ranges[i], section_item(&copy, i), sizeof *ranges);
    }
    mem_free(copy.bytes);
    return ranges;
}

static bool lacks_earlier_blocks(const struct wire_header *header)
{
    return !header->block_map.is_spaced && (header->attached != 0 || (header->blind_spots & WIRE_BLIND_LATE_START));
}

static struct scan *scan_image(struct running_scan *running)
{
    const struct process_image *image = &running->image;
    const struct search_paths search_paths = {.dirs = &running->source->read_options->dirs, .started = image->started};
    struct scan_request request = {
        .pid = image->pid, .search_paths = &search_paths, .is_waiting = running->options.is_waiting};
    struct wire_range *ranges = NULL;
    if (image->reader) {
        struct section_cache *sections = segment_reader_sections(image->reader);
        if (!section_cache_update_header(sections, &running->error) ||
            !(ranges = copy_ranges(sections, &request.range_count, &running->error)))
            return NULL;
        request.ranges = ranges;
        request.map =
            sections->opened.version > 1 && sections->latest.block_map.branches ? &sections->latest.block_map : NULL;
    }
    struct scan *scan = scan_process(&request, &running->job, &running->error);
    if (scan && request.map)
        scan->omits_earlier = lacks_earlier_blocks(&segment_reader_sections(image->reader)->latest);
    running->image.reader = request.map ? image->reader : NULL;
    free(ranges);
    return scan;
}

static bool scan_and_name(struct job *job, void *context)
{
    (void)job;
    struct running_scan *running = context;
    const struct process_image *image = &running->image;
    struct scan *scan = scan_image(running);
    tracing_count--;
    if (!scan)
        return false;
    struct origin_names names = {0};
    const bool done = !image->reader || origin_names_read(&names, image->reader, running->source->read_options,
                                                          image->pid, &running->error);
    if (done)
        scan_tables_add(&running->tables, scan, &names);
    origin_names_free(&names);
    scan_free(scan);
    return done;
}

static void free_running(struct running_scan *running)
{
    source_close(running->source);
    tables_free(&running->tables);
    free(running);
}

static bool start(struct running_scan *running, struct source *source, struct error *error)
{
    const struct process_ops *process = source_process(source);
    if (!process || !process->find_image)
        return error_set(error, "a scan needs a running process, and this is %s; give a PID alone",
                         source_current(source)->ops->noun);
    if (!source_is_live(source))
        return error_set(error,
                         "the process has ended, and a scan needs one that runs; 'llmtop run --scan' scans at exit");
    running->source = source_duplicate(source, error);
    if (!running->source || !source_process(running->source)->find_image(running->source, &running->image, error))
        return false;
    tracing_count++;
    if (job_start(&running->job, scan_and_name, running))
        return true;
    tracing_count--;
    return error_set(error, "cannot start a thread for the scan; raise 'ulimit -u'");
}

bool source_scan_begin(struct source *source, const struct scan_options *options, struct error *error)
{
    if (source->running_scan)
        return error_set(error, "a scan is under way; 'scan cancel' stops it");
    struct running_scan *running = xalloc(1, sizeof *running);
    running->options = *options;
    if (!start(running, source, error)) {
        free_running(running);
        return false;
    }
    source->running_scan = running;
    return true;
}

bool source_scan_is_tracing(void)
{
    return tracing_count > 0;
}

struct job *source_scan_job(const struct source *source)
{
    return source->running_scan ? &source->running_scan->job : NULL;
}

static void keep(struct source *source, struct running_scan *running)
{
    struct kept_scan *kept = follow(source, running->image.pid, running->image.started);
    const struct tables replaced = kept->tables;
    scan_tables_compare(&running->tables, running->options.earlier ? running->options.earlier : &replaced);
    kept->is_tracked = running->image.reader != NULL;
    kept->tables = running->tables;
    running->tables = replaced;
}

bool source_scan_end(struct source *source, struct error *error)
{
    struct running_scan *running = source->running_scan;
    source->running_scan = NULL;
    const bool done = job_wait(&running->job);
    if (done) {
        pthread_mutex_lock(&kept_lock);
        keep(source, running);
        pthread_mutex_unlock(&kept_lock);
    } else {
        *error = running->error;
    }
    free_running(running);
    return done;
}
