/* A CSV capture as a source. Opening parses its files once and plays them through, which finds the last snapshot's
 * peaks and leaves checkpoints to seek to. Duplicates share all of that. */
#include "csv/read/csv_source.h"

#include "base/clock.h"
#include "base/same_file.h"
#include "base/xalloc.h"
#include "csv/read/cursor.h"
#include "csv/read/gaps.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct shared_capture {
    size_t users;
    struct csv_capture capture;
    void (*progress)(const char *path, double fraction);
    struct text notice;       /* about a file beside it that has no rows */
    char gaps_path[PATH_MAX]; /* or "" */
    struct csv_cursor *last;
    struct csv_checkpoint **checkpoints;
    size_t checkpoint_count, checkpoint_capacity;
};

struct csv_source {
    struct source source;
    struct shared_capture *shared;
    struct csv_cursor *past; /* made when it is first needed */
};

static void forget_checkpoints(struct shared_capture *shared)
{
    csv_cursor_free(shared->last);
    shared->last = NULL;
    while (shared->checkpoint_count > 0)
        mem_free(shared->checkpoints[--shared->checkpoint_count]);
}

static void keep_checkpoint(struct shared_capture *shared)
{
    mem_reserve((void *)&shared->checkpoints, &shared->checkpoint_capacity, shared->checkpoint_count + 1,
                sizeof(void *));
    shared->checkpoints[shared->checkpoint_count++] =
        xcopy(csv_cursor_checkpoint(shared->last), csv_checkpoint_size(&shared->capture));
}

/* Checkpoints are spaced to take an eighth of the memory that the packed values do. */
static bool play_through(struct shared_capture *shared, struct error *error)
{
    struct csv_capture *capture = &shared->capture;
    forget_checkpoints(shared);
    if (!csv_capture_index(capture, error))
        return false;
    size_t varint_bytes = 0;
    for (size_t i = 0; i < capture->member_count; i++)
        varint_bytes += capture->members[i].packed->varints_size;
    const size_t count = capture->end_position - capture->first_position;
    const size_t stride = count / (varint_bytes / 8 / csv_checkpoint_size(capture) + 1) + 1;
    shared->last = csv_cursor_new(capture);
    for (size_t i = 0; i < count; i++) {
        if (i % stride == 0)
            keep_checkpoint(shared);
        if (i % stride == 0 && shared->progress)
            shared->progress(capture->members[0].packed->file.name, 1);
        csv_cursor_step(shared->last);
    }
    return true;
}

/* Takes `packed`. A file with no rows is closed, and is no failure. */
static bool add_packed(struct shared_capture *shared, struct packed_file *packed, struct error *error)
{
    packed->file.progress = shared->progress;
    packed->file.has_interval = shared->capture.interval > 0;
    const bool done = packed_file_read(packed, error);
    if (done && packed->record_count > 0) {
        shared->capture.members[shared->capture.member_count++] = (struct csv_member){.packed = packed};
        return true;
    }
    if (done && (packed->group < GROUP_FIRST_SET || shared->capture.member_count == 0))
        shared->notice = text_format("%s has a header and no whole row of figures", packed->file.name);
    packed_file_close(packed);
    return done;
}

static struct packed_file *open_packed(const char *path, struct error *error)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd >= 0)
        return packed_file_open(fd, path, error);
    error_set(error, "cannot open '%s': %s; make it readable or move it away", path, strerror(errno));
    return NULL;
}

static bool has_room_for(const struct shared_capture *shared, const struct packed_file *packed)
{
    return !packed->is_long && !csv_capture_member(&shared->capture, packed->group);
}

static bool add_sibling(struct shared_capture *shared, const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    if (status.st_size == 0) {
        shared->notice = text_format("%s is empty", csv_file_name_of(path).base);
        return true;
    }
    struct packed_file *packed = open_packed(path, error);
    if (packed && has_room_for(shared, packed))
        return add_packed(shared, packed, error);
    packed_file_close(packed);
    return packed != NULL;
}

static bool is_sibling(const struct csv_file_name *own, const struct csv_file_name *other)
{
    return other->kind && other->group != own->group && other->kind - other->base == own->kind - own->base &&
           strncasecmp(other->base, own->base, (size_t)(own->kind - own->base)) == 0 &&
           strcasecmp(other->tail, own->tail) == 0;
}

/* Their names differ in the group alone, in any letter case. */
static bool add_siblings(struct shared_capture *shared, const char *path, struct error *error)
{
    const struct csv_file_name own = csv_file_name_of(path);
    const int folder_length = (int)(own.base - path);
    char other[PATH_MAX + NAME_MAX + 1], names[GROUP_COUNT][NAME_MAX + 1] = {0};
    snprintf(other, sizeof other, "%.*s.", folder_length, path);
    DIR *folder = own.kind && !shared->capture.members[0].packed->is_long ? opendir(other) : NULL;
    if (!folder)
        return true;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const struct csv_file_name name = csv_file_name_of(entry->d_name);
        if (is_sibling(&own, &name) && (!*names[name.group] || strcmp(name.tail, own.tail) == 0))
            snprintf(names[name.group], sizeof *names, "%s", entry->d_name);
    }
    closedir(folder);
    for (size_t group = 0; group < GROUP_COUNT; group++) {
        snprintf(other, sizeof other, "%.*s%.*s", folder_length, path, NAME_MAX, names[group]);
        if (*names[group] && !add_sibling(shared, other, error))
            return false;
    }
    return true;
}

static bool add_gaps(struct shared_capture *shared, const char *path, struct error *error)
{
    struct packed_file *packed = shared->capture.members[0].packed;
    return packed->is_long || !csv_gaps_path(shared->gaps_path, path) ||
           csv_read_gaps(shared->gaps_path, packed, error);
}

static void release(struct shared_capture *shared)
{
    if (--shared->users > 0)
        return;
    forget_checkpoints(shared);
    mem_free((void *)shared->checkpoints);
    csv_capture_free(&shared->capture);
    mem_free(shared);
}

static struct source *new_handle(struct shared_capture *shared)
{
    struct csv_source *self = xalloc(1, sizeof *self);
    shared->users++;
    *self = (struct csv_source){.source.ops = &csv_ops, .shared = shared};
    return &self->source;
}

static struct source *csv_open(int fd, const char *path, const struct source_options *options, struct error *error)
{
    char beside[PATH_MAX];
    if (csv_path_beside_gaps(beside, path)) {
        close(fd);
        path = beside;
    }
    struct packed_file *packed = path == beside ? open_packed(path, error) : packed_file_open(fd, path, error);
    if (!packed)
        return NULL;
    struct shared_capture *shared = xalloc(1, sizeof *shared);
    *shared = (struct shared_capture){.users = 1, .capture.interval = options->interval, .progress = options->progress};
    const bool loaded = add_packed(shared, packed, error) &&
                        (shared->capture.member_count > 0 ||
                         error_set(error, "%s; capture for longer than one interval", shared->notice.text)) &&
                        add_siblings(shared, path, error) && add_gaps(shared, path, error) &&
                        play_through(shared, error);
    struct source *source = loaded ? new_handle(shared) : NULL;
    release(shared);
    return source;
}

static struct source *csv_duplicate(const struct source *source, struct error *error)
{
    (void)error;
    return new_handle(((const struct csv_source *)source)->shared);
}

static void csv_close(struct source *source)
{
    struct csv_source *self = (struct csv_source *)source;
    csv_cursor_free(self->past);
    release(self->shared);
    mem_free(self);
}

static bool csv_now(struct source *source, struct raw_snapshot *raw, struct error *error)
{
    struct snapshot *snapshot = &raw->counted;
    const struct shared_capture *shared = ((struct csv_source *)source)->shared;
    (void)error;
    csv_cursor_show(shared->last, snapshot);
    csv_capture_warn(&shared->capture, snapshot);
    if (*shared->notice.text)
        snapshot_warn(snapshot, "%s", shared->notice.text);
    return true;
}

static struct csv_cursor *past_cursor(struct csv_source *self)
{
    if (!self->past)
        self->past = csv_cursor_new(&self->shared->capture);
    return self->past;
}

/* As in a segment, the past does not include the snapshot that source_now gives. */
static enum read_result csv_next_past(struct source *source, struct raw_snapshot *raw, struct error *error)
{
    struct csv_source *self = (struct csv_source *)source;
    (void)error;
    if (csv_cursor_checkpoint(past_cursor(self))->position + 1 >= self->shared->capture.end_position)
        return READ_END;
    csv_cursor_step(self->past);
    csv_cursor_show(self->past, &raw->counted);
    return READ_OK;
}

static bool csv_seek(struct source *source, size_t position, struct error *error)
{
    struct csv_source *self = (struct csv_source *)source;
    const struct shared_capture *shared = self->shared;
    (void)error;
    const size_t last = shared->capture.end_position - 1, first = shared->capture.first_position;
    const size_t wanted = position < last - first ? first + position : last;
    size_t checkpoint = shared->checkpoint_count - 1;
    while (shared->checkpoints[checkpoint]->position > wanted)
        checkpoint--;
    csv_cursor_jump(past_cursor(self), shared->checkpoints[checkpoint]);
    while (csv_cursor_checkpoint(self->past)->position < wanted)
        csv_cursor_step(self->past);
    return true;
}

static double csv_progress(const struct source *source)
{
    const struct csv_source *self = (const struct csv_source *)source;
    return self->past
               ? (double)(csv_cursor_checkpoint(self->past)->position + 1) / (double)self->shared->capture.end_position
               : 0;
}

static bool csv_reads_file(const struct source *source, const struct stat *file)
{
    const struct shared_capture *shared = ((const struct csv_source *)source)->shared;
    for (size_t i = 0; i < shared->capture.member_count; i++)
        if (is_open_on(shared->capture.members[i].packed->file.fd, file))
            return true;
    struct stat gaps;
    return stat(shared->gaps_path, &gaps) == 0 && same_file(&gaps, file);
}

/* The engine stamps each file as it makes it, so a pair may be a second apart. */
static bool could_belong(const struct csv_capture *capture, const struct packed_file *packed)
{
    return !capture->pid || !packed->pid ||
           (capture->pid == packed->pid &&
            (packed->stamp == UNAVAILABLE || llabs(packed->stamp - capture->start) <= SECOND));
}

/* A shell's *.csv names that file too. It is no target of its own, so the capture of its process stands for it. */
static bool is_own_stats_file(const struct csv_capture *capture, const char *path)
{
    const int fd =
        csv_file_name_of(path).pid == capture->pid ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
    const bool is_stats = fd >= 0 && csv_is_stats_file(fd);
    if (fd >= 0)
        close(fd);
    return is_stats;
}

static bool csv_add_file(struct source *source, const char *path)
{
    struct csv_source *self = (struct csv_source *)source;
    struct shared_capture *shared = self->shared;
    if (is_own_stats_file(&shared->capture, path))
        return true;
    struct error ignored;
    struct packed_file *packed = shared->users == 1 && !self->past ? open_packed(path, &ignored) : NULL;
    if (!packed || !has_room_for(shared, packed) || !could_belong(&shared->capture, packed)) {
        packed_file_close(packed);
        return false;
    }
    const size_t before = shared->capture.member_count;
    if (!add_packed(shared, packed, &ignored) || shared->capture.member_count == before)
        return false;
    if (play_through(shared, &ignored))
        return true;
    const struct csv_member refused = shared->capture.members[--shared->capture.member_count];
    mem_free(refused.nodes);
    packed_file_close(refused.packed);
    play_through(shared, &ignored); /* cannot fail, as it succeeded before */
    return false;
}

const struct source_ops csv_ops = {
    .noun = "a CSV capture",
    .recognises = csv_is_text,
    .open = csv_open,
    .duplicate = csv_duplicate,
    .close = csv_close,
    .read_now = csv_now,
    .read_past = csv_next_past,
    .seek = csv_seek,
    .progress = csv_progress,
    .reads_file = csv_reads_file,
    .add_file = csv_add_file,
};
