/* Temporary: lets llmtop link until src/term and src/console do. Delete it, and its line in files.am, when they are in. */
#include "console/script.h"
#include "term/term.h"

bool term_check(struct error *error)
{
    return error_set(error, "this build has no console");
}

bool term_run(struct source *source, struct launch *launch, struct error *error)
{
    (void)source, (void)launch;
    return term_check(error);
}

bool script_run(struct source *source, char *const commands[], size_t count, FILE *out, struct error *error)
{
    (void)source, (void)commands, (void)count, (void)out;
    return term_check(error);
}
