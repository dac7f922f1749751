#include "cli/cpu_target.h"

#include "base/clock.h"
#include "cli/export.h"
#include "cli/message.h"
#include "snapshot/format.h"
#include "source/source_cpu.h"

#include <unistd.h>

#define USUAL_LENGTH (5 * SECOND)

bool cpu_target_check_usage(const struct arguments *arguments, struct error *error)
{
    if (arguments->cpu && (arguments->tag || arguments->platform || arguments->blocks || arguments->calls))
        return error_set(error, "--cpu gives time and not memory; leave out --tag, --platform, --blocks and --calls");
    return arguments->cpu || (arguments->seconds == 0 && !arguments->blocked) ||
           error_set(error, "--%s is about samples of stacks; add --cpu", arguments->blocked ? "blocked" : "seconds");
}

static bool sample(struct source *source, int64_t length, struct error *error)
{
    if (!source_sample_cpu(source, true, error))
        return false;
    export_catch_signals();
    if (isatty(STDERR_FILENO))
        message("sampling for %s, or until Ctrl-C", format_duration(length).text);
    const int64_t end = clock_now() + length;
    for (bool goes_on = true; goes_on;)
        goes_on = export_sleep_until(end) && clock_now() < end && source_is_live(source);
    return true;
}

bool cpu_target_profile(struct profile *profile, const struct arguments *arguments, struct error *error)
{
    struct source *source = arguments_open(arguments, arguments->operands[0], error);
    struct snapshot snapshot = {0};
    const int64_t length = arguments->seconds > 0 ? arguments->seconds : USUAL_LENGTH;
    const bool done = source && (!source_is_process(source) || sample(source, length, error)) &&
                      source_now_unnamed(source, &snapshot, error) && cpu_profile_build(profile, source, error);
    for (size_t i = 0; i < profile->comment_count; i++)
        message("%s", profile->comments[i]);
    snapshot_free(&snapshot);
    source_close(source);
    return done;
}
