#include "export/trace/trace.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/plural.h"
#include "cli/export.h"
#include "cli/message.h"
#include "cli/progress.h"
#include "cli/subcommand.h"
#include "cli/write_output.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Spans must be collected before their blocks are reused. */
#define SPAN_POLL (20 * MILLISECOND)

/* Checked first, since a live process cannot be followed through the same seconds again. */
static bool may_write(const char *path, struct error *error)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    return strcmp(path, "-") == 0 || access(path, W_OK) == 0 ||
           (errno == ENOENT && access(dirname(folder), W_OK | X_OK) == 0) || file_error(error, path, errno);
}

static bool read_past(struct trace *trace, struct source *source, const char *target, struct error *error)
{
    enum read_result result;
    while ((result = trace_read_past(trace, error)) == READ_OK)
        progress_show("Reading", target, source_progress(source));
    return result == READ_END;
}

static bool follow(struct trace *trace, struct source *source, const struct arguments *arguments, struct error *error)
{
    const int64_t start = clock_now();
    if (!source_is_live(source))
        message("--seconds has no effect, as the target is no live process");
    export_catch_signals();
    for (int64_t now = start; now - start < arguments->seconds && source_is_live(source); now = clock_now()) {
        if (!trace_follow(trace, error))
            return false;
        if (trace_is_full(trace)) {
            message("the trace is full at %d scopes, after %.1f s; 'stat group disable' makes it last longer",
                    TRACE_MOST_SCOPES, (double)(now - start) / (double)SECOND);
            break;
        }
        progress_show("Tracing", arguments->operands[0], (double)(now - start) / (double)arguments->seconds);
        if (!export_sleep_until(now + SPAN_POLL))
            break;
    }
    return true;
}

static void tell_contents(const struct trace_contents *has)
{
    for (size_t i = 0; i < has->snapshot->warning_count; i++)
        message("%s", has->snapshot->warnings[i]);
    message("traced %zu scope%s, %zu frame%s, %zu memory counter%s, %zu mark%s and %zu asset demand%s", has->scopes,
            plural((int64_t)has->scopes), has->frames, plural((int64_t)has->frames), has->counters,
            plural((int64_t)has->counters), has->marks, plural((int64_t)has->marks), has->demands,
            plural((int64_t)has->demands));
    if (*has->damage.text)
        message("some scopes could not be read: %s", has->damage.text);
    if (has->missing_frames > 0)
        message("%" PRId64 " more frames are not kept; a recording from 'llmtop run --save' has each frame's time",
                has->missing_frames);
    if (has->missing_scopes > 0)
        message("%" PRId64 " more scopes are not kept; hitches and the latest come first, and --seconds follows a live "
                "process",
                has->missing_scopes);
    else if (has->scopes == 0 && !*has->damage.text)
        message("the target has no scopes, and so no flows; those come from a program that uses <llm/stats.h>, as a "
                "process or a recording");
}

static bool write_trace(struct source *source, const struct arguments *arguments, struct error *error)
{
    struct trace *trace = trace_new(source);
    struct buffer text = {0};
    struct trace_contents contents;
    bool done = read_past(trace, source, arguments->operands[0], error) &&
                (arguments->seconds == 0 || follow(trace, source, arguments, error)) &&
                trace_write(trace, &text, &contents, error);
    progress_end();
    done = done && write_output(&text, arguments->output, error);
    if (done)
        tell_contents(&contents);
    buffer_free(&text);
    trace_free(trace);
    return done;
}

static int export_trace(const struct arguments *arguments, struct error *error)
{
    if (!arguments->output)
        return status_of(error_set(error, "trace needs a file to write; add -o FILE.json"));
    struct source *source = arguments_open_target(arguments, error);
    const bool done = source && may_write(arguments->output, error) && write_trace(source, arguments, error);
    source_close(source);
    return status_of(done);
}

static const struct option_spec options[] = {
    OUTPUT_OPTION("FILE", "The trace to write, or - for standard output"),
    {.name = "seconds",
     .value = "DURATION",
     OPTION_FIELD(OPTION_INTERVAL, seconds),
     .help = "Follow a live process for so long, or until Ctrl-C"},
    {0},
};

const struct subcommand trace_subcommand = {
    .name = "trace",
    .usage = "TARGET -o FILE.json [OPTION]...",
    .summary = "Write a timeline for Perfetto or speedscope",
    .details = "The file is trace-event JSON: scopes, frames and hitches, a flow to each\n"
               "command, memory counters, marks, and the stages of assets.\n",
    .syntax = {.options = options, .required = {"TARGET"}, .most = 1, .takes_read_options = true},
    .run = export_trace,
};
