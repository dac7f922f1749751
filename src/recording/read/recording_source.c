/* A recording as a source. Opening reads the whole file once, which verifies every record, and finds the marks, the
 * peak and the last snapshot. The past is then read again on demand, so memory does not grow with the number of
 * snapshots.
 *
 * Each snapshot is stored as a difference from the one before, so a jump goes on from a bookmark: a copy of the decoder
 * that opening has left on its way. */
#include "recording/read/recording_source.h"

#include "base/bounds.h"
#include "base/same_file.h"
#include "base/text_sanitize.h"
#include "base/xalloc.h"
#include "recording/read/decoder.h"
#include "recording/read/demand_decoder.h"
#include "recording/read/span_decoder.h"
#include "recording/read/timing_decoder.h"
#include "snapshot/gap.h"
#include "wire/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_BOOKMARKS = 64, BOOKMARK_BYTES = 16 << 20, LEAST_BOOKMARK_GAP = 4 << 10 };

/* A place in the file, and all that the records before it have said. */
struct cursor {
    int64_t offset;
    int64_t snapshot_offset; /* of the last snapshot's record */
    struct decoder decoder;
};

/* The latest program's snapshot with the largest heap. */
struct highest_sample {
    int64_t started, heap;
    int64_t number;       /* counted from 1 */
    struct cursor cursor; /* moved there when it is first needed */
};

struct recording {
    struct source source;
    struct recording_file file;
    struct member_choice choice;
    bool complete; /* its own records have their END */
    struct cursor last, past;
    struct cursor peak; /* takes only the PEAK records */
    struct highest_sample highest;
    bool in_past;             /* the latest snapshot came from `past` */
    struct cursor *bookmarks; /* in order; they borrow their texts from `last` */
    size_t bookmark_count, bookmark_capacity;
    struct mark *marks;
    size_t mark_count, mark_capacity;
    struct demand_decoder demands;
    struct timing_decoder timing;
    int64_t *span_offsets; /* of the SPANS records, which only a trace wants, so they are decoded on demand */
    size_t span_count, span_capacity;
};

/* Moves the cursor and its decoder over one record. READ_END says that no whole record follows. */
static enum read_result next_record(struct recording *recording, struct cursor *cursor, struct record *record,
                                    struct error *error)
{
    const enum read_result result = recording_file_read(&recording->file, cursor->offset, record, error);
    if (result != READ_OK)
        return result;
    if (!decoder_take(&cursor->decoder, record->type, record->content)) {
        recording_file_damaged(&recording->file, record->offset, error);
        return READ_FAILED;
    }
    cursor->offset = record->end;
    if (record->type == RECORD_SNAPSHOT)
        cursor->snapshot_offset = record->offset;
    recording->file.has_snapshot |= cursor->decoder.snapshot_count > 0;
    return READ_OK;
}

static void note_sample(struct highest_sample *highest, const struct decoder *decoder)
{
    if (highest->number > 0 && highest->started == decoder->process.started && decoder_heap(decoder) < highest->heap)
        return;
    highest->started = decoder->process.started;
    highest->heap = decoder_heap(decoder);
    highest->number = decoder->snapshot_count;
}

/* Takes what belongs to the whole file and not to one snapshot. False if the record makes no sense. */
static bool take_file_wide(struct recording *recording, const struct record *record)
{
    switch (record->type) {
    case RECORD_SNAPSHOT:
        note_sample(&recording->highest, &recording->last.decoder);
        return true;
    case RECORD_PEAK_TEXTS:
        return decoder_take(&recording->peak.decoder, RECORD_TEXTS, record->content);
    case RECORD_PEAK:
        recording->peak.snapshot_offset = record->offset;
        return decoder_take(&recording->peak.decoder, RECORD_SNAPSHOT, record->content);
    case RECORD_MARK:
        XRESERVE(recording->marks, recording->mark_capacity, recording->mark_count + 1);
        return decoder_read_mark(record->content, &recording->marks[recording->mark_count++]);
    case RECORD_DEMANDS:
        return demand_decoder_take(&recording->demands, record->content);
    case RECORD_SPANS:
        XRESERVE(recording->span_offsets, recording->span_capacity, recording->span_count + 1);
        recording->span_offsets[recording->span_count++] = record->offset;
        return true;
    case RECORD_END:
        recording->complete = true;
        return true;
    default:
        return timing_decoder_take(&recording->timing, record->type, record->content);
    }
}

/* Bookmarks lie evenly in the file, as many as fit in BOOKMARK_BYTES. */
static void leave_bookmark(struct recording *recording)
{
    const size_t count = recording->bookmark_count;
    const int64_t gap = recording->last.offset - (count > 0 ? recording->bookmarks[count - 1].offset : 0);
    if (gap < LEAST_BOOKMARK_GAP || gap < recording->file.size / MOST_BOOKMARKS ||
        decoder_size(&recording->last.decoder) > (uint64_t)(gap * BOOKMARK_BYTES / recording->file.size))
        return;
    XRESERVE(recording->bookmarks, recording->bookmark_capacity, count + 1);
    struct cursor *bookmark = &recording->bookmarks[recording->bookmark_count++];
    bookmark->offset = recording->last.offset;
    decoder_copy(&bookmark->decoder, &recording->last.decoder);
}

static bool scan(struct recording *recording, const struct source_options *options, struct error *error)
{
    while (!recording->complete) {
        if (options->progress)
            options->progress(recording->file.path, (double)recording->last.offset / (double)recording->file.size);
        struct record record;
        const enum read_result result = next_record(recording, &recording->last, &record, error);
        if (result == READ_END)
            break;
        if (result == READ_FAILED)
            return false;
        if (!take_file_wide(recording, &record))
            return recording_file_damaged(&recording->file, record.offset, error);
        if (record.type == RECORD_SNAPSHOT)
            leave_bookmark(recording);
    }
    if (recording->complete && recording->last.offset < recording->file.size)
        return recording_file_damaged(&recording->file, recording->last.offset, error);
    return recording->last.decoder.snapshot_count > 0 || recording_file_no_snapshot(&recording->file, error);
}

static void recording_close(struct source *source)
{
    struct recording *recording = (struct recording *)source;
    recording_file_close(&recording->file);
    roster_release(recording->choice.roster);
    decoder_free(&recording->last.decoder);
    decoder_free(&recording->past.decoder);
    decoder_free(&recording->peak.decoder);
    decoder_free(&recording->highest.cursor.decoder);
    for (size_t i = 0; i < recording->bookmark_count; i++)
        decoder_free(&recording->bookmarks[i].decoder);
    free(recording->bookmarks);
    free(recording->marks);
    demand_decoder_free(&recording->demands);
    free(recording->span_offsets);
    timing_decoder_free(&recording->timing);
    free(recording);
}

static struct recording *create(int fd, const char *path, int64_t size)
{
    struct recording *recording = xalloc(1, sizeof *recording);
    *recording = (struct recording){.source.ops = &recording_ops, .file = {.fd = fd, .size = size}};
    recording->last.offset = recording->past.offset = recording->highest.cursor.offset =
        sizeof(struct recording_header);
    text_sanitize(recording->file.path, sizeof recording->file.path, path, strlen(path));
    return recording;
}

static bool load(struct recording *recording, const struct source_options *options, struct error *error)
{
    const struct roster_entry *entry = recording->choice.entry;
    if (entry)
        recording_file_narrow(&recording->file, entry->extents, entry->extent_count);
    if (!recording_file_check_size(&recording->file, error) || !scan(recording, options, error))
        return false;
    member_choice_add_omissions(&recording->choice, &recording->last.decoder.process);
    return true;
}

static struct source *loaded_or_closed(struct recording *recording, bool loaded)
{
    if (!loaded)
        recording_close(&recording->source);
    return loaded ? &recording->source : NULL;
}

static struct source *recording_open(int fd, const char *path, const struct source_options *options,
                                     struct error *error)
{
    struct stat status;
    if (fstat(fd, &status) != 0) {
        error_set(error, "cannot read %s: %s", path, strerror(errno));
        close(fd);
        return NULL;
    }
    struct recording *recording = create(fd, path, status.st_size);
    struct recording_file *file = &recording->file;
    struct member_choice *choice = &recording->choice;
    return loaded_or_closed(
        recording, recording_file_check_header(file, error) && roster_read(file, &choice->roster, error) &&
                       member_choice_make(choice, options, file->path, error) && load(recording, options, error) &&
                       member_choice_check(choice, options, &recording->last.decoder.process, file->path, error));
}

static struct source *reopen(const struct recording *recording, struct member_choice choice, struct error *error)
{
    const int fd = fcntl(recording->file.fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0) {
        error_set(error, "cannot read %s again: %s", recording->file.path, strerror(errno));
        return NULL;
    }
    struct recording *other = create(fd, recording->file.path, recording->file.size);
    other->file.version = recording->file.version;
    other->choice = choice;
    roster_share(choice.roster);
    return loaded_or_closed(other, load(other, &(struct source_options){0}, error));
}

static struct source *recording_duplicate(const struct source *source, struct error *error)
{
    const struct recording *recording = (const struct recording *)source;
    return reopen(recording, recording->choice, error);
}

const struct member_choice *recording_choice(const struct source *source)
{
    const struct recording *recording = (const struct recording *)source;
    return source->ops == &recording_ops && recording->choice.roster ? &recording->choice : NULL;
}

struct source *recording_open_member(const struct source *source, const char *glob, struct error *error)
{
    const struct recording *recording = (const struct recording *)source;
    struct member_choice choice = {.roster = recording->choice.roster};
    const struct source_options options = {.process = glob, .tree = !glob};
    return member_choice_make(&choice, &options, recording->file.path, error)
               ? source_opened(reopen(recording, choice, error))
               : NULL;
}

static bool fill_snapshot(const struct recording *recording, const struct cursor *cursor, struct snapshot *snapshot,
                          struct error *error)
{
    const struct cursor *with_code = cursor == &recording->peak ? &recording->last : cursor;
    return decoder_snapshot(&cursor->decoder, &with_code->decoder.code.builder.code, snapshot) ||
           recording_file_damaged(&recording->file, cursor->snapshot_offset, error);
}

static void warn_if_cut_off(const struct recording *recording, struct snapshot *snapshot, const char *outcome)
{
    if (recording->complete && !member_choice_is_cut_off(&recording->choice, &recording->last.decoder.process))
        return;
    gap_note(snapshot, GAP_CUT_OFF);
    snapshot->warning_count -= snapshot->warning_count == SNAPSHOT_MAX_WARNINGS;
    if (recording->complete)
        snapshot_warn(snapshot,
                      "The recording was cut off or is still being written, so a later process may be missing");
    else
        snapshot_warn(snapshot, "The recording was cut off or is still being written; this is %s", outcome);
}

static bool recording_read_now(struct source *source, struct raw_snapshot *raw, struct error *error)
{
    struct snapshot *snapshot = &raw->counted;
    struct recording *recording = (struct recording *)source;
    recording->in_past = false;
    if (!fill_snapshot(recording, &recording->last, snapshot, error))
        return false;
    warn_if_cut_off(recording, snapshot, "its last whole moment");
    return true;
}

/* Moves the cursor on until it has taken so many snapshots. After a failure there is no way on from it. */
static bool read_until(struct recording *recording, struct cursor *cursor, int64_t snapshot_count, struct error *error)
{
    struct record record;
    enum read_result result = READ_OK;
    while (result == READ_OK && cursor->decoder.snapshot_count < snapshot_count)
        result = next_record(recording, cursor, &record, error);
    if (result == READ_END)
        recording_file_changed(&recording->file, error);
    if (result != READ_OK)
        cursor->decoder.snapshot_count = INT64_MAX - 1;
    return result == READ_OK;
}

/* As in a segment, the past does not include the snapshot that source_now gives. */
static enum read_result recording_read_past(struct source *source, struct raw_snapshot *raw, struct error *error)
{
    struct recording *recording = (struct recording *)source;
    if (recording->past.decoder.snapshot_count + 1 >= recording->last.decoder.snapshot_count)
        return READ_END;
    recording->in_past = true;
    if (read_until(recording, &recording->past, recording->past.decoder.snapshot_count + 1, error) &&
        fill_snapshot(recording, &recording->past, &raw->counted, error))
        return READ_OK;
    recording->past.decoder.snapshot_count = recording->last.decoder.snapshot_count;
    return READ_FAILED;
}

/* As read_until, in either direction and from the nearest bookmark. */
static bool jump(struct recording *recording, struct cursor *cursor, int64_t snapshot_count, struct error *error)
{
    const struct cursor *nearest = NULL;
    for (size_t i = 0; i < recording->bookmark_count; i++)
        if (recording->bookmarks[i].decoder.snapshot_count <= snapshot_count)
            nearest = &recording->bookmarks[i];

    if (cursor->decoder.snapshot_count > snapshot_count || (nearest && nearest->offset > cursor->offset)) {
        decoder_free(&cursor->decoder);
        *cursor = (struct cursor){.offset = nearest ? nearest->offset : (int64_t)sizeof(struct recording_header)};
        if (nearest)
            decoder_copy(&cursor->decoder, &nearest->decoder);
    }
    return read_until(recording, cursor, snapshot_count, error);
}

static bool recording_seek(struct source *source, size_t index, struct error *error)
{
    struct recording *recording = (struct recording *)source;
    recording->in_past = false;
    return jump(recording, &recording->past, (int64_t)index, error);
}

/* In a file that was cut off, the heap may have grown past the last PEAK. A sample can also pass it by its error. */
static bool has_kept_peak(const struct recording *recording)
{
    const struct decoder *peak = &recording->peak.decoder;
    return peak->snapshot_count > 0 && peak->process.started == recording->highest.started &&
           (recording->complete || bounded(decoder_heap(peak)) + WIRE_PENDING_LIMIT > recording->highest.heap);
}

/* The writer leaves out a peak that a snapshot with code has caught, until it closes the file. */
static bool read_highest_sample(struct recording *recording, struct snapshot *snapshot, struct error *error)
{
    struct highest_sample *highest = &recording->highest;
    if (!jump(recording, &highest->cursor, highest->number, error) ||
        !fill_snapshot(recording, &highest->cursor, snapshot, error))
        return false;
    if (recording->file.version == 1 || snapshot->site_usage_count == 0)
        source_warn_of_sampled_peak(snapshot);
    return true;
}

static enum read_result recording_read_peak(struct source *source, struct raw_snapshot *raw, struct error *error)
{
    struct recording *recording = (struct recording *)source;
    struct snapshot *snapshot = &raw->counted;
    recording->in_past = false;
    if (!(has_kept_peak(recording) ? fill_snapshot(recording, &recording->peak, snapshot, error)
                                   : read_highest_sample(recording, snapshot, error)))
        return READ_FAILED;
    source_give_peak_the_end(snapshot, &recording->last.decoder.process);
    snapshot->stopped = recording->last.decoder.clock[CLOCK_FLAGS] & CLOCK_FLAG_STOPPED;
    snapshot->oom_killed = recording->last.decoder.clock[CLOCK_FLAGS] & CLOCK_FLAG_OOM_KILLED;
    warn_if_cut_off(recording, snapshot, "its peak until then");
    return READ_OK;
}

static const struct mark *recording_marks(const struct source *source, size_t *count)
{
    const struct recording *recording = (const struct recording *)source;
    *count = recording->mark_count;
    return recording->marks;
}

static const struct demand_list *recording_demands(struct source *source)
{
    return &((const struct recording *)source)->demands.list;
}

/* The last snapshot's stack table serves all of its image's past, so that the table never seems to shrink. */
static const struct stack_table *recording_code(const struct source *source)
{
    const struct recording *recording = (const struct recording *)source;
    const struct stack_table *last = &recording->last.decoder.code.builder.code;
    const struct stack_table *past = &recording->past.decoder.code.builder.code;
    if (recording->in_past && past->module_count > 0 && past->started != last->started)
        return past;
    return last->module_count > 0 ? last : NULL;
}

static const struct timing *recording_timing(const struct source *source)
{
    return &((const struct recording *)source)->timing.timing;
}

static void recording_take_spans(struct source *source, struct span_list *list)
{
    struct recording *recording = (struct recording *)source;
    span_list_set_image(list, recording->timing.timing.started);
    for (size_t i = 0; i < recording->span_count; i++) {
        struct record record;
        const enum read_result result =
            recording_file_read(&recording->file, recording->span_offsets[i], &record, &list->damage);
        if (result == READ_END)
            recording_file_changed(&recording->file, &list->damage);
        else if (result == READ_OK && !span_decoder_take(record.content, &recording->timing.timing, list))
            recording_file_damaged(&recording->file, record.offset, &list->damage);
    }
    recording->span_count = 0;
}

static double recording_progress(const struct source *source)
{
    const struct recording *recording = (const struct recording *)source;
    return (double)recording->past.offset / (double)recording->file.size;
}

static bool recording_reads_file(const struct source *source, const struct stat *file)
{
    return is_open_on(((const struct recording *)source)->file.fd, file);
}

const struct source_ops recording_ops = {
    .noun = "a recording",
    .recognises = recording_has_magic,
    .open = recording_open,
    .duplicate = recording_duplicate,
    .close = recording_close,
    .read_now = recording_read_now,
    .read_past = recording_read_past,
    .read_peak = recording_read_peak,
    .seek = recording_seek,
    .marks = recording_marks,
    .code = recording_code,
    .progress = recording_progress,
    .timing = recording_timing,
    .take_spans = recording_take_spans,
    .reads_file = recording_reads_file,
    .demands = recording_demands,
};
