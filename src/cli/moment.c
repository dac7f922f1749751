#include "cli/moment.h"

#include "base/same_file.h"
#include "base/text_sanitize.h"
#include "snapshot/format.h"
#include "snapshot/row_values.h"
#include "source/range_source.h"
#include "source/source_demands.h"
#include "target/target.h"

#include <stdio.h>
#include <string.h>

static struct text title_of(const struct named_moment *moment, const struct range *range)
{
    const struct capture_summary *summary = &moment->summarizer.summary;
    const char *words = range ? range->words.text : "at its end";
    char name[256];
    text_sanitize(name, sizeof name, moment->target, strlen(moment->target));
    return text_format("%s%s%s, %s in", name, *words ? " " : "", words,
                       format_duration(value_subtract(summary->end, summary->begin)).text);
}

static bool are_different_files(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && !same_file(&a, &b);
}

bool moment_read(struct named_moment *moment, const char *word, const char *previous, const struct arguments *arguments,
                 struct error *error)
{
    *moment = (struct named_moment){.summarizer = {.name = moment->target}};
    char operand[2 * PATH_MAX];
    snprintf(operand, sizeof operand, "%s%s", previous && target_length(word) == 0 ? previous : "", word);
    snprintf(moment->target, sizeof moment->target, "%.*s", (int)target_length(operand), operand);
    struct source *source = arguments_open_moment(arguments, operand, error);
    if (source && !arguments->peaks)
        source_want_past_code(source, PAST_CODE_SPACED);
    const bool done = source && source_has_memory(source, error) && summarizer_read(&moment->summarizer, source, error);
    if (done)
        moment->title = title_of(moment, source_range(source));
    moment->joins_previous =
        done && previous && source_reads_file(source, previous) && are_different_files(moment->target, previous);
    source_close(source);
    return done;
}
