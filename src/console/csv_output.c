#include "console/csv_output.h"

#include <stdio.h>

static void keep_notice(void *csv, const struct error *notice)
{
    ((struct csv_output *)csv)->problem = *notice;
}

bool csv_output_start(struct csv_output *csv, struct source *source, int32_t pid, const char *folder,
                      struct error *error)
{
    const struct capture_options options = {
        .format = CAPTURE_UE_CSV, .path = folder, .interval = csv->interval, .tell = keep_notice, .context = csv};
    csv->capture = capture_start(source, &options, error);
    if (!csv->capture)
        return false;
    csv->pid = pid;
    csv->problem.text[0] = '\0';
    snprintf(csv->folder, sizeof csv->folder, "%s", folder);

    do
        csv_output_step(csv);
    while (csv->capture && !source_is_live(source));
    *error = csv->problem;
    csv->problem.text[0] = '\0';
    return !*error->text;
}

bool csv_output_step(struct csv_output *csv)
{
    if (!csv->capture)
        return false;
    struct error cause, closing;
    const enum capture_status status = capture_step(csv->capture, &cause);
    if (status == CAPTURE_RUNNING)
        return false;
    if (!csv_output_stop(csv, &closing) || status == CAPTURE_FAILED)
        error_set(&csv->problem, "CSV writing stopped: %s", status == CAPTURE_FAILED ? cause.text : closing.text);
    return true;
}

bool csv_output_stop(struct csv_output *csv, struct error *error)
{
    struct capture *capture = csv->capture;
    csv->capture = NULL;
    return !capture || capture_finish(capture, error);
}
