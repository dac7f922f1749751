#include "base/plural.h"
#include "cli/subcommand.h"
#include "source/catalog/catalog.h"

#include <stdio.h>

static int clean(const struct arguments *arguments, struct error *error)
{
    (void)arguments;
    size_t removed = 0;
    if (!catalog_tidy(CATALOG_KEEP_NONE, &removed, error))
        return STATUS_BAD_INPUT;
    printf("Removed %zu segment%s.\n", removed, plural((int64_t)removed));
    return STATUS_DONE;
}

const struct subcommand clean_subcommand = {
    .name = "clean",
    .usage = "",
    .summary = "Remove what dead processes left behind",
    .details = "A live process is never touched. To keep a dead one, 'llmtop record' it first.\n",
    .run = clean,
};
