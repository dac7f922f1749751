#include "cli/run/outputs.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "cli/export.h"
#include "recording/write/recorder.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { NOTABLE_HELPER = 16 << 20 };

static bool check_folder(const char *path, struct error *error)
{
    struct ue_csv *trial = ue_csv_open(path, error);
    if (!trial || !ue_csv_close(trial, error))
        return false;
    return access(path, W_OK | X_OK) == 0 ||
           error_set(error, "cannot write CSV files in '%s': %s; choose another folder", path, strerror(errno));
}

bool outputs_prepare(struct outputs *outputs, const struct arguments *arguments, struct error *error)
{
    const bool paced = arguments->interval != NOT_GIVEN;
    *outputs = (struct outputs){
        .csv = {.format = arguments->format == CAPTURE_LONG_CSV ? CAPTURE_LONG_CSV : CAPTURE_UE_CSV,
                .path = arguments->csv,
                .interval = paced ? arguments->interval : CSV_DEFAULT_INTERVAL},
        .recording = {.options = {.format = CAPTURE_RECORDING,
                                  .path = arguments->save,
                                  .interval = paced ? arguments->interval : RECORDING_DEFAULT_INTERVAL},
                      .process = arguments->process},
    };
    return (!arguments->csv || check_folder(arguments->csv, error)) &&
           (!arguments->save || recording_writer_check(arguments->save, error));
}

bool outputs_wanted(const struct outputs *outputs)
{
    return outputs->csv.path || outputs->recording.options.path;
}

static bool csv_is_due(const struct outputs *outputs, const struct member *member)
{
    const struct run_tree *tree = outputs->tree;
    if (tree->is_asked_for && (tree->source || member->image.replaced)) /* a tree that ended at once has no source */
        return false;
    return outputs->csv.path && !member->csv_begun &&
           (member->first || (member_is_live(member) && clock_now() - member->began >= outputs->csv.interval));
}

/* Nearly every script has a brief helper, and only a large one is worth a file of gaps. */
static void note_if_without_csv(struct outputs *outputs, const struct member *member)
{
    if (!member->csv_begun && !member_is_live(member) &&
        larger(member->image.peak_rss, member->image.heap_peak) >= NOTABLE_HELPER)
        omit_image(&outputs->without_csv, &member->image);
}

/* The first member's files stay open, for what the end of the run adds. */
static void step_csv(struct outputs *outputs, const struct family *family, struct member *member,
                     struct deferred_errors *errors)
{
    struct error error;
    if (csv_is_due(outputs, member)) {
        member->csv_begun = true;
        member->csv = member_capture_start(family, member_open(family, member, &error), &error, &outputs->csv, errors);
    }
    if (member_capture_step(&member->csv, member_is_live(member), &outputs->due, errors))
        outputs->open_csv++;
    else if (!member->first)
        member_capture_finish(&member->csv, errors);
    note_if_without_csv(outputs, member);
}

static void step_tree_csv(struct outputs *outputs, const struct family *family, struct deferred_errors *errors)
{
    const struct run_tree *tree = outputs->tree;
    struct error error;
    if (outputs->csv.path && tree->is_asked_for && tree->source && !outputs->tree_csv_begun) {
        outputs->tree_csv_begun = true;
        outputs->tree_csv = member_capture_start(family, run_tree_open(tree, &error), &error, &outputs->csv, errors);
    }
    outputs->open_csv += member_capture_step(&outputs->tree_csv, true, &outputs->due, errors);
}

void outputs_step(struct outputs *outputs, struct family *family, struct deferred_errors *errors)
{
    outputs->open_csv = 0;
    outputs->due = INT64_MAX;
    if (!outputs_wanted(outputs))
        return;
    for (size_t i = 0; i < family->count; i++)
        step_csv(outputs, family, &family->members[i], errors);
    step_tree_csv(outputs, family, errors);
    outputs->open_recordings = run_recording_step(&outputs->recording, family, &outputs->due, errors);

    /* The catalog also has the images that a member has left by exec since the last step. */
    for (size_t i = 0; i < family->catalog.count; i++)
        if (family->catalog.entries[i].run == family->run)
            outputs->highest_mark = larger(outputs->highest_mark, family->catalog.entries[i].peak_rss);
}

void outputs_finish(struct outputs *outputs, struct family *family, struct deferred_errors *errors)
{
    const struct omissions beside_csv = omissions_of_run(family, outputs->highest_mark, outputs->without_csv);
    for (struct member *member = family->members; member < family->members + family->count; member++) {
        if (member->first)
            member_capture_omit(member->csv, &beside_csv, errors);
        member_capture_finish(&member->csv, errors);
    }
    const struct omissions beside_tree =
        omissions_of_run(family, outputs->highest_mark, run_tree_omissions(outputs->tree));
    member_capture_omit(outputs->tree_csv, &beside_tree, errors);
    member_capture_finish(&outputs->tree_csv, errors);
    run_recording_finish(&outputs->recording, family, outputs->highest_mark, errors);
}

void outputs_describe(const struct outputs *outputs, char *out, size_t size)
{
    char csv[32] = "";
    if (outputs->open_csv > 0 && outputs->csv.interval == 0)
        snprintf(csv, sizeof csv, "csv:on frames");
    else if (outputs->open_csv > 0)
        snprintf(csv, sizeof csv, "csv:on %gs", (double)outputs->csv.interval / SECOND);
    const char *saving = outputs->open_recordings > 0 ? "save:on" : "";
    snprintf(out, size, "%s%s%s", csv, *csv && *saving ? "  " : "", saving);
}
