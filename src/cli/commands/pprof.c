#include "export/pprof/pprof.h"
#include "cli/cpu_target.h"
#include "cli/message.h"
#include "cli/subcommand.h"
#include "cli/write_output.h"
#include "profile/memory_profile.h"
#include "source/source_demands.h"

#include <string.h>
#include <unistd.h>

static void tell_limits(const struct profile *profile)
{
    for (size_t i = 0; i < profile->comment_count; i++)
        message("%s", profile->comments[i]);
    if (profile->sample_count == 0)
        message("there are no stacks, as nothing is allocated there");
}

static bool write_file(const struct profile *profile, const struct arguments *arguments, struct error *error)
{
    struct buffer bytes = {0};
    pprof_write(&bytes, profile);
    const bool done = write_output(&bytes, arguments->output, error);
    buffer_free(&bytes);
    return done;
}

static bool write_profile(struct source *source, const struct arguments *arguments, struct error *error)
{
    const struct memory_request request = {.tag = arguments->tag, .mappings = arguments->platform, .whole = true};
    struct snapshot snapshot = {0};
    struct profile profile = {0};
    const bool done = source_has_memory(source, error) && source_now(source, &snapshot, error) &&
                      memory_profile_request(&profile, source, &snapshot, &request, error) &&
                      write_file(&profile, arguments, error);
    if (done)
        tell_limits(&profile);
    profile_free(&profile);
    snapshot_free(&snapshot);
    return done;
}

/* The callers of what has been freed matter to alloc_space. */
static struct source *open_with_idle_stacks(const struct arguments *arguments, struct error *error)
{
    struct arguments own = *arguments;
    own.read_options = arguments->read_options ? read_options_share(arguments->read_options) : read_options_new();
    own.read_options->keeps_idle_stacks = true;
    struct source *source = arguments_open_moment(&own, arguments->operands[0], error);
    read_options_release(own.read_options);
    return source;
}

static bool write_cpu_profile(const struct arguments *arguments, struct error *error)
{
    struct profile profile = {0};
    const bool done = cpu_target_profile(&profile, arguments, error) && write_file(&profile, arguments, error);
    profile_free(&profile);
    return done;
}

static int pprof(const struct arguments *arguments, struct error *error)
{
    if (!cpu_target_check_usage(arguments, error))
        return STATUS_BAD_INPUT;
    if ((!arguments->output || strcmp(arguments->output, "-") == 0) && isatty(STDOUT_FILENO))
        return status_of(error_set(error, "a profile is no text for a terminal; add '-o heap.pb.gz'"));
    if (arguments->cpu)
        return status_of(write_cpu_profile(arguments, error));
    struct source *source = open_with_idle_stacks(arguments, error);
    if (!source)
        return STATUS_BAD_INPUT;
    const bool done = write_profile(source, arguments, error);
    source_close(source);
    return status_of(done);
}

static const struct option_spec options[] = {
    OUTPUT_OPTION("FILE", "Where to write (standard output)"),
    {.name = "tag", .value = "TAG", OPTION_FIELD(OPTION_TEXT, tag), .help = "Only this tag and those below it"},
    {.name = "platform", OPTION_FIELD(OPTION_FLAG, platform), .help = "The program's mappings, and not the heap"},
    CPU_TARGET_OPTIONS,
    {0},
};

const struct subcommand pprof_subcommand = {
    .name = "pprof",
    .usage = "TARGET [OPTION]...",
    .summary = "Write a heap profile for pprof",
    .details = "As in: llmtop pprof 4121 -o heap.pb.gz && go tool pprof -top heap.pb.gz\n",
    .syntax = {.options = options, .required = {"TARGET"}, .most = 1, .takes_read_options = true},
    .run = pprof,
};
