#include "cli/cpu_target.h"
#include "cli/message.h"
#include "cli/subcommand.h"
#include "cli/write_output.h"
#include "export/collapsed.h"
#include "profile/memory_profile.h"
#include "source/source_demands.h"

static bool write_stacks(struct source *source, const struct arguments *arguments, struct error *error)
{
    const struct memory_request request = {
        .tag = arguments->tag, .mappings = arguments->platform, .blocks = arguments->blocks, .calls = arguments->calls};
    struct snapshot snapshot = {0};
    struct profile profile = {0};
    const bool built = source_has_memory(source, error) && source_now(source, &snapshot, error) &&
                       memory_profile_request(&profile, source, &snapshot, &request, error);
    struct collapsed collapsed = collapsed_make(&profile, arguments->calls    ? MEMORY_CALLS
                                                          : arguments->blocks ? MEMORY_BLOCKS
                                                                              : MEMORY_BYTES);
    struct buffer text = {0};
    collapsed_write(&text, &collapsed);
    const bool done = built && write_output(&text, arguments->output, error);
    for (size_t i = 0; done && i < snapshot.warning_count; i++)
        message("%s", snapshot.warnings[i]);
    if (done && collapsed.sampled)
        message(MEMORY_SAMPLED_NOTE);
    if (done && text.size == 0)
        message("there are no stacks, as nothing is allocated there");
    buffer_free(&text);
    collapsed_free(&collapsed);
    profile_free(&profile);
    snapshot_free(&snapshot);
    return done;
}

static bool write_cpu_stacks(const struct arguments *arguments, struct error *error)
{
    struct profile profile = {0};
    const bool built = cpu_target_profile(&profile, arguments, error);
    struct collapsed collapsed = collapsed_make(&profile, arguments->blocked ? CPU_BLOCKED : CPU_TIME);
    struct buffer text = {0};
    collapsed_write(&text, &collapsed);
    const bool done = built && write_output(&text, arguments->output, error);
    if (done && text.size == 0)
        message("there are no stacks, as no thread %s in that time", arguments->blocked ? "was blocked" : "ran");
    buffer_free(&text);
    collapsed_free(&collapsed);
    profile_free(&profile);
    return done;
}

static int stacks(const struct arguments *arguments, struct error *error)
{
    if (!cpu_target_check_usage(arguments, error))
        return STATUS_BAD_INPUT;
    if (arguments->cpu)
        return status_of(write_cpu_stacks(arguments, error));
    if (arguments->calls && (arguments->blocks || arguments->platform))
        return status_of(error_set(error, "--calls counts the heap's allocations; leave out --blocks and --platform"));
    struct source *source = arguments_open_moment(arguments, arguments->operands[0], error);
    if (!source)
        return STATUS_BAD_INPUT;
    const bool done = write_stacks(source, arguments, error);
    source_close(source);
    return status_of(done);
}

static const struct option_spec options[] = {
    {.name = "tag", .value = "TAG", OPTION_FIELD(OPTION_TEXT, tag), .help = "Only this tag and those below it"},
    {.name = "platform", OPTION_FIELD(OPTION_FLAG, platform), .help = "The program's mappings, and not the heap"},
    {.name = "blocks", OPTION_FIELD(OPTION_FLAG, blocks), .help = "Count blocks, and not bytes"},
    {.name = "calls", OPTION_FIELD(OPTION_FLAG, calls), .help = "Count the calls that have ever allocated"},
    CPU_TARGET_OPTIONS,
    {.name = "blocked", OPTION_FIELD(OPTION_FLAG, blocked), .help = "With --cpu, the time blocked in its place"},
    OUTPUT_OPTION("FILE", "Where to write (standard output)"),
    {0},
};

const struct subcommand stacks_subcommand = {
    .name = "stacks",
    .usage = "TARGET [OPTION]...",
    .summary = "Write the stacks of live memory, for a flame graph",
    .details = "As in: llmtop stacks 4121@peak | flamegraph.pl --countname bytes >heap.svg\n",
    .syntax = {.options = options, .required = {"TARGET"}, .most = 1, .takes_read_options = true},
    .run = stacks,
};
