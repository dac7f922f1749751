#include "cli/summarizer.h"

#include "budget/source_summary.h"
#include "cli/message.h"
#include "cli/progress.h"

bool summarizer_read(struct summarizer *summarizer, struct source *source, struct error *error)
{
    source_summary_begin(&summarizer->summary, source);
    bool done = true;
    for (bool more = true; done && more;) {
        const enum read_result result = source_next_past(source, &summarizer->snapshot, error);
        done = result == READ_OK || (result == READ_END && source_now(source, &summarizer->snapshot, error));
        if (done)
            capture_summary_add(&summarizer->summary, &summarizer->snapshot);
        more = result == READ_OK;
        if (done && summarizer->growth)
            growth_gate_see(summarizer->growth, &summarizer->snapshot, !more);
        progress_show("Reading", summarizer->name, source_progress(source));
    }
    progress_end();
    return done && source_summary_finish(&summarizer->summary, source, error);
}

void summarizer_tell_warnings(const struct summarizer *summarizer)
{
    for (size_t i = 0; i < summarizer->snapshot.warning_count; i++)
        message("%s: %s", summarizer->name, summarizer->snapshot.warnings[i]);
}

void summarizer_free(struct summarizer *summarizer)
{
    capture_summary_free(&summarizer->summary);
    snapshot_free(&summarizer->snapshot);
}
