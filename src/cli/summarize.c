#include "cli/summarize.h"

#include "cli/message.h"
#include "cli/progress.h"

bool survey_read(struct survey *survey, struct source *source, struct error *error)
{
    bool done = true;
    for (bool more = true; done && more;) {
        const enum read_result result = source_next_past(source, &survey->last, error);
        done = result == READ_OK || (result == READ_END && source_now(source, &survey->last, error));
        done = done && (digest_add(&survey->digest, &survey->last) ||
                        error_set(error, "cannot read %s: out of memory; use a larger machine", survey->name));
        more = result == READ_OK && survey->last.time < survey->until;
        progress_show("Reading", survey->name, source_progress(source));
    }
    progress_end();
    return done;
}

void survey_tell_warnings(const struct survey *survey)
{
    for (size_t i = 0; i < survey->last.warning_count; i++)
        message("%s: %s", survey->name, survey->last.warnings[i]);
}

void survey_free(struct survey *survey)
{
    digest_free(&survey->digest);
    snapshot_free(&survey->last);
}
