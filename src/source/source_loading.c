#include "source/source_loading.h"

#include "attribution/attribution.h"
#include "base/xalloc.h"
#include "source/source_ops.h"

#include <stdlib.h>

/* Lines can take far longer than functions, and no snapshot needs them, so each kind has its own job. */
struct loading {
    struct preload preloads[PRELOAD_KIND_COUNT];
    int32_t live_pid; /* or 0 */
};

void source_load_in_background(struct source *source, bool on)
{
    source->loads_in_background = on;
}

bool source_loads_in_background(const struct source *source)
{
    return source->loads_in_background;
}

static struct loading *loading_of(struct source *source)
{
    if (!source->loading)
        source->loading = xalloc(1, sizeof *source->loading);
    return source->loading;
}

static bool load(struct source *source, enum preload_kind kind)
{
    const struct stack_table *code = source_code(source);
    if (!source->loads_in_background || !code || !source->read_options)
        return true;
    struct loading *loading = loading_of(source);
    const struct search_paths search_paths = {.dirs = &source->read_options->dirs,
                                              .code = code,
                                              .pid = loading->live_pid,
                                              .started = code->started,
                                              .recorded = !source_is_process(source)};
    return preload_catch_up(&loading->preloads[kind], kind, &search_paths);
}

bool source_load_functions(struct source *source)
{
    const struct process_ops *process = source_process(source);
    if (source->loads_in_background && process && process->read_code)
        loading_of(source)->live_pid = process->read_code(source_current(source));
    return load(source, PRELOAD_FUNCTIONS);
}

bool source_load_lines(struct source *source)
{
    return load(source, PRELOAD_LINES);
}

bool source_has_loaded_line(const struct source *source, uint32_t site)
{
    return !source->loading || site < source->loading->preloads[PRELOAD_LINES].loaded_sites;
}

void source_postpone_names(struct source *source, bool on)
{
    source->postpones_names = on;
}

bool source_poll_loading(struct source *source)
{
    bool has_ended = false;
    for (size_t kind = 0; source->loading && kind < PRELOAD_KIND_COUNT; kind++)
        has_ended |= preload_poll(&source->loading->preloads[kind]);
    return has_ended;
}

bool source_has_downloads(const struct source *source)
{
    return source->attribution && site_names_await_download(&source->attribution->names) && !debuginfod_job();
}

const struct job *source_loading_job(const struct source *source, enum preload_kind kind)
{
    const struct job *job = source->loading ? &source->loading->preloads[kind].job : NULL;
    return job && job_poll(job) != JOB_IDLE ? job : NULL;
}

void source_forget_loading(struct source *source)
{
    for (size_t kind = 0; source->loading && kind < PRELOAD_KIND_COUNT; kind++)
        preload_free(&source->loading->preloads[kind]);
    free(source->loading);
    source->loading = NULL;
}
