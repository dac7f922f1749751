#include "cli/subcommand.h"
#include "console/script.h"

static int execute(const struct arguments *arguments, struct error *error)
{
    struct seek_target place;
    const struct seek_target *start = NULL;
    struct source *source = arguments_open_to_seek(arguments, &place, &start, error);
    if (!source)
        return STATUS_BAD_INPUT;
    const bool done = script_run(source, start, arguments->operands + 1, arguments->operand_count - 1, stdout, error);
    source_close(source);
    return status_of(done);
}

const struct subcommand exec_subcommand = {
    .name = "exec",
    .usage = "TARGET COMMAND...",
    .summary = "Run prompt commands and print the resulting view as plain text",
    .details = "Each COMMAND is one argument, as in: llmtop exec 4121 'stat llmfull'.\n"
               "The command 'help' lists them all.\n",
    .syntax = {.required = {"TARGET", "COMMAND"}, .most = SIZE_MAX, .takes_read_options = true},
    .run = execute,
};
