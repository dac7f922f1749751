#include "export/capture_output.h"

#include <string.h>

bool capture_output_open(struct capture_output *output, const struct capture_options *options, struct source *source,
                         struct error *error)
{
    const char *path = options->path;
    if (options->writer) {
        output->feed = (struct recording_feed){.source = source,
                                               .recorder = recorder_open_member(options->writer, options->member)};
        return true;
    }
    const bool to_stdout = strcmp(path, "-") == 0;
    if (options->format != CAPTURE_RECORDING && !to_stdout && !csv_prepare_folder(output->stats.folder, path, error))
        return false;
    if (options->format == CAPTURE_LONG_CSV)
        return (output->lines = long_csv_open(path, error)) != NULL;
    if (to_stdout)
        return error_set(error, "only the long CSV format can go to standard output; name a %s",
                         options->format == CAPTURE_UE_CSV ? "folder, or use --format long" : "file");
    if (options->format == CAPTURE_UE_CSV)
        return (output->ue = ue_csv_open(path, error)) != NULL;
    output->feed.source = source;
    return (output->feed.recorder = recorder_open(path, error)) != NULL;
}

bool capture_output_add(struct capture_output *output, const struct snapshot *snapshot, struct error *error)
{
    if (output->feed.recorder)
        return feed_marks(&output->feed, error) && feed_snapshot(&output->feed, snapshot, error);
    const bool added =
        output->ue ? ue_csv_write(output->ue, snapshot, error) : long_csv_add(output->lines, snapshot, error);
    return added && (!*output->stats.folder || stats_csv_write(&output->stats, snapshot, error));
}

bool capture_output_omit(struct capture_output *output, int64_t time, const struct omissions *omissions,
                         struct error *error)
{
    if (output->feed.recorder)
        return recorder_add_omissions(output->feed.recorder, omissions, error);
    if (output->ue)
        return ue_csv_omit(output->ue, omissions, error);
    long_csv_omit(output->lines, time, omissions);
    return true;
}

bool capture_output_close(struct capture_output *output, bool complete, struct error *error)
{
    span_list_free(&output->feed.spans);
    if (output->feed.recorder)
        return recorder_close(output->feed.recorder, complete, error);
    const bool stats_closed = stats_csv_close(&output->stats, error);
    return (output->ue ? ue_csv_close(output->ue, error) : long_csv_close(output->lines, error)) && stats_closed;
}
