/* An asset event log as a source. It has one snapshot, at its latest event. */
#include "assets/logs/event_logs.h"
#include "base/bounds.h"
#include "base/xalloc.h"
#include "source/source_ops.h"

#include <stdlib.h>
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

static struct source *share(struct shared_log *shared)
{
    struct log_source *self = xalloc(1, sizeof *self);
    *self = (struct log_source){.source.ops = &event_log_ops, .shared = shared};
    shared->users++;
    return &self->source;
}

static void close_log(struct source *source)
{
    struct shared_log *shared = ((struct log_source *)source)->shared;
    free(source);
    if (--shared->users > 0)
        return;
    event_logs_free(&shared->logs);
    free(shared);
}

static struct source *open_log(int fd, const char *path, const struct source_options *options, struct error *error)
{
    struct shared_log *shared = xalloc(1, sizeof *shared);
    struct source *source = share(shared);
    if (event_logs_add_fd(&shared->logs, fd, path, options->progress, error)) {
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
    (void)error;
    return share(((const struct log_source *)source)->shared);
}

static const struct demand_list *demands(struct source *source)
{
    return event_logs_read(logs_of(source));
}

static bool read_now(struct source *source, struct raw_snapshot *raw, struct error *error)
{
    (void)error;
    struct snapshot *snapshot = &raw->counted;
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
    return true;
}

static bool reads_file(const struct source *source, const struct stat *file)
{
    return event_logs_read_file(logs_of(source), file);
}

const struct source_ops event_log_ops = {
    .noun = "an asset event log",
    .recognises = event_log_recognises,
    .open = open_log,
    .duplicate = duplicate,
    .close = close_log,
    .read_now = read_now,
    .reads_file = reads_file,
    .demands = demands,
};
