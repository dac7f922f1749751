#include "cli/export.h"

#include "base/clock.h"
#include "base/mem.h"
#include "cli/message.h"
#include "cli/progress.h"
#include "source/source_demands.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

/* A signal that arrives just before a sleep waits no longer than this. */
#define LONGEST_SLEEP (100 * MILLISECOND)

static volatile sig_atomic_t stop_wanted;

static void stop(int number)
{
    (void)number;
    stop_wanted = 1;
}

void export_catch_signals(void)
{
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(stopping); i++) {
        const struct sigaction action = {.sa_handler = stop, .sa_flags = SA_RESTART};
        struct sigaction before;
        if (sigaction(stopping[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(stopping[i], &action, NULL);
    }
    /* The write then fails instead, and the capture can say why and close its files. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool export_sleep_until(int64_t due)
{
    const int64_t now = clock_now();
    if (due > now)
        nanosleep(&(struct timespec){.tv_nsec = due - now < LONGEST_SLEEP ? due - now : LONGEST_SLEEP}, NULL);
    return !stop_wanted;
}

/* CSV has no place for warnings, and a row that was skipped must not go unsaid. */
static void tell_warnings(struct source *source)
{
    struct snapshot snapshot = {0};
    struct error ignored; /* the capture will report it */
    if (source_now_unnamed(source, &snapshot, &ignored))
        for (size_t i = 0; i < snapshot.warning_count; i++)
            message("%s", snapshot.warnings[i]);
    snapshot_free(&snapshot);
}

static void tell(void *unused, const struct error *notice)
{
    (void)unused;
    message("%s", notice->text);
}

bool export_source(struct source *source, const char *name, const struct capture_options *options,
                   int64_t live_interval, struct error *error)
{
    /* Standard output gets memory alone, and not the stats. */
    if (options->format == CAPTURE_LONG_CSV && strcmp(options->path, "-") == 0 && !source_has_memory(source, error)) {
        source_close(source);
        return false;
    }
    export_catch_signals();
    struct capture_options chosen = *options;
    chosen.tell = tell;
    if (chosen.interval == NOT_GIVEN)
        chosen.interval = source_is_live(source) ? live_interval : 0;
    const bool converts = source_progress(source) < 1 && !source_is_live(source);
    const bool shows_progress = converts && !(strcmp(chosen.path, "-") == 0 && isatty(STDOUT_FILENO));
    if (converts && chosen.format != CAPTURE_RECORDING)
        tell_warnings(source);
    struct capture *capture = capture_start(source, &chosen, error);
    source_close(source);
    if (!capture)
        return false;
    struct error notice;
    if (capture_moved_earlier(capture, &notice))
        message("%s", notice.text);

    enum capture_status status = CAPTURE_RUNNING;
    while ((status = capture_step(capture, error)) == CAPTURE_RUNNING && !stop_wanted) {
        if (shows_progress)
            progress_show("Converting", name, capture_progress(capture));
        export_sleep_until(capture_due(capture));
    }
    progress_end();
    if (status != CAPTURE_FAILED)
        return capture_finish(capture, error);
    struct error consequence;
    capture_finish(capture, &consequence);
    return false;
}

bool export_target(const struct arguments *arguments, const struct capture_options *options, int64_t live_interval,
                   struct error *error)
{
    struct source *source = arguments_open_target(arguments, error);
    return source && export_source(source, arguments->operands[0], options, live_interval, error);
}
