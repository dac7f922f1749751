/* An asset event log as a source. It has one moment, that of its latest event. */
#include "assets/logs/event_logs.h"
#include "base/mem.h"
#include "segment/section_cache.h"
#include "source/source_ops.h"

#include <string.h>
#include <unistd.h>

/* Duplicates share it, since a log has no past to keep a place in. */
struct shared_log {
    size_t users;
    struct event_logs logs;
};

struct log_source {
    struct source source;
    struct shared_log *shared;
};

static struct event_logs *logs_of(const struct source *source)
{
    return &((const struct log_source *)source)->shared->logs;
}

static struct source *share(struct shared_log *shared, struct error *error)
{
    struct log_source *self = shared ? mem_new(sizeof *self) : NULL;
    if (!self) {
        error_set(error, "there is no memory for the event log");
        return NULL;
    }
    *self = (struct log_source){.source.kind = &event_log_ops, .shared = shared};
    shared->users++;
    return &self->source;
}

static void close_log(struct source *source)
{
    struct shared_log *shared = ((struct log_source *)source)->shared;
    mem_free(source);
    if (--shared->users > 0)
        return;
    event_logs_free(&shared->logs);
    mem_free(shared);
}

static struct source *open_log(int fd, const char *path, const struct source_options *options, struct error *error)
{
    struct shared_log *shared = mem_new(sizeof *shared);
    struct source *source = share(shared, error);
    if (!source) {
        close(fd);
        mem_free(shared);
        return NULL;
    }
    if (event_logs_adopt(&shared->logs, fd, path, options->progress, error)) {
        const struct log_reading *reading = &shared->logs.files[0].reading;
        if (reading->good_lines > 0)
            return source;
        error_set(error, "no line is an asset event: %s", reading->unfinished.text);
    }
    close_log(source);
    return NULL;
}

static struct source *duplicate(const struct source *source, struct error *error)
{
    return share(((const struct log_source *)source)->shared, error);
}

static const struct demand_list *demands(struct source *source)
{
    return event_logs_read(logs_of(source));
}

static bool read_now(struct source *source, struct snapshot *snapshot, struct error *error)
{
    const struct demand_list *list = demands(source);
    const char *name = logs_of(source)->files[0].name;
    name = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    snapshot_reset(snapshot);
    snapshot->program = snapshot_text(snapshot, name, strlen(name));
    snapshot->state = PROCESS_EXITED;
    snapshot->frames = UNAVAILABLE;
    snapshot->started = list->count > 0 ? INT64_MAX : 0;
    for (size_t i = 0; i < list->count; i++) {
        snapshot->started = smaller(snapshot->started, list->items[i]->began);
        snapshot->time = larger(snapshot->time, list->items[i]->changed);
    }
    return !snapshot->out_of_memory || error_set(error, "there is no memory for the event log");
}

static enum read_result next_past(struct source *source, struct snapshot *snapshot, struct error *error)
{
    (void)source, (void)snapshot, (void)error;
    return READ_END;
}

static const struct mark *marks(const struct source *source, size_t *count)
{
    (void)source;
    *count = 0;
    return NULL;
}

static bool reads_file(const struct source *source, const struct stat *file)
{
    return event_logs_cover(logs_of(source), file);
}

const struct source_ops event_log_ops = {
    .noun = "an asset event log",
    .recognises = event_log_recognises,
    .open = open_log,
    .duplicate = duplicate,
    .close = close_log,
    .now = read_now,
    .next_past = next_past,
    .marks = marks,
    .reads_file = reads_file,
    .demands = demands,
};
