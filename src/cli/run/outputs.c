#include "cli/run/outputs.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "cli/export.h"
#include "cli/message.h"
#include "recording/write/recorder.h"
#include "snapshot/format.h"
#include "snapshot/gap.h"
#include "source/source_loading.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { NOTABLE_LEAD = 1 << 20, NOTABLE_HELPER = 16 << 20 };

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
        .recording = {.format = CAPTURE_RECORDING,
                      .path = arguments->save,
                      .interval = paced ? arguments->interval : RECORDING_DEFAULT_INTERVAL},
        .process = arguments->process,
    };
    return (!arguments->csv || check_folder(arguments->csv, error)) &&
           (!arguments->save || recorder_check(arguments->save, error));
}

bool outputs_wanted(const struct outputs *outputs)
{
    return outputs->csv.path || outputs->recording.path;
}

static void tell(void *errors, const struct error *notice)
{
    deferred_errors_warn(errors, notice);
}

static struct capture *start(const struct family *family, const struct member *member,
                             const struct capture_options *options, struct deferred_errors *errors)
{
    struct error error;
    struct capture *capture = NULL;
    struct source *source = member_open(family, member, &error);
    if (source) {
        struct capture_options own = *options;
        own.from_start = true;
        own.tell = tell;
        own.context = errors;
        source_load_in_background(source, family->in_background);
        capture = capture_start(source, &own, &error);
        source_close(source);
    }
    if (!capture)
        deferred_errors_fail(errors, &error);
    else if (capture_moved_earlier(capture, &error))
        deferred_errors_warn(errors, &error);
    return capture;
}

static void finish(struct capture **capture, struct deferred_errors *errors)
{
    struct error error;
    if (*capture && !capture_finish(*capture, &error))
        deferred_errors_fail(errors, &error);
    *capture = NULL;
}

static void omit(struct capture *capture, const struct omissions *omissions, struct deferred_errors *errors)
{
    struct error error;
    if (capture && !capture_omit(capture, omissions, &error))
        deferred_errors_fail(errors, &error);
}

/* Returns whether the capture goes on. With `stays_open`, a capture that is done is not closed yet. */
static bool step(struct outputs *outputs, struct capture **capture, bool stays_open, struct deferred_errors *errors)
{
    if (!*capture)
        return false;
    struct error error;
    const enum capture_status status = capture_step(*capture, &error);
    if (status == CAPTURE_FAILED)
        deferred_errors_fail(errors, &error);
    if (status == CAPTURE_FAILED || (status == CAPTURE_DONE && !stays_open))
        finish(capture, errors);
    else if (status == CAPTURE_RUNNING && capture_due(*capture) < outputs->due)
        outputs->due = capture_due(*capture);
    return status == CAPTURE_RUNNING;
}

static bool csv_is_due(const struct outputs *outputs, const struct member *member)
{
    return outputs->csv.path && !member->csv_begun &&
           (member->first || (member_is_live(member) && clock_now() - member->began >= outputs->csv.interval));
}

static bool is_chosen(const struct outputs *outputs, const struct catalog_entry *image)
{
    return fnmatch(outputs->process, image->program, 0) == 0;
}

static bool recording_is_due(const struct outputs *outputs, const struct member *member)
{
    if (!outputs->recording.path || outputs->recorded.pid != 0)
        return false;
    return outputs->process ? is_chosen(outputs, &member->image) : member->first;
}

/* A compiler's memory is mostly its own mappings, and a heap may be mostly untouched. */
static int64_t peak_of(const struct catalog_entry *image)
{
    return larger(image->peak_rss, image->heap_peak);
}

/* Once the user's glob has found a process, only others that it matches could have been meant. */
static void note_peak(struct outputs *outputs, const struct catalog_entry *image)
{
    struct catalog_entry *best = &outputs->largest_other;
    if (catalog_same_process(image, &outputs->recorded))
        best = &outputs->recorded;
    else if (outputs->process && outputs->recorded.pid != 0 && !is_chosen(outputs, image))
        return;
    if (peak_of(image) >= peak_of(best))
        *best = *image;
}

static void note_other(struct omissions *omissions, const struct catalog_entry *image)
{
    omission_raise(omissions, OMISSION_OTHER_HEAP, image->heap_peak);
    omission_raise(omissions, OMISSION_OTHER_RSS, image->peak_rss);
}

/* The catalog also has the images that a member has left by exec since the last step. */
static void note_images(struct outputs *outputs, const struct family *family)
{
    for (size_t i = 0; i < family->catalog.count; i++) {
        const struct catalog_entry *image = &family->catalog.entries[i];
        if (image->run != family->run)
            continue;
        outputs->highest_mark = larger(outputs->highest_mark, image->peak_rss);
        if (!catalog_same_process(image, &outputs->recorded))
            note_other(&outputs->unrecorded, image);
    }
}

static struct omissions omissions_of_chosen(const struct outputs *outputs, const struct family *family,
                                            const struct member *member)
{
    struct omissions omissions = {.ceilings[OMISSION_BY_CHOICE] = 1};
    if (member->image.state == PROCESS_DEAD && family_had_larger(family, outputs->highest_mark))
        omissions.ceilings[OMISSION_KILLED] = family->highest_rss;
    return omissions;
}

static struct omissions omissions_of_run(const struct outputs *outputs, const struct family *family,
                                         struct omissions omissions)
{
    if (family->some_were_killed && family_had_larger(family, outputs->highest_mark))
        omissions.ceilings[OMISSION_KILLED] = family->highest_rss;
    if (family->unseen.count > 0)
        omissions.ceilings[OMISSION_UNTRACKED] = family_unseen_ceiling(family, outputs->highest_mark);
    omission_raise(&omissions, OMISSION_OTHER_RSS, family_larger_child(family, outputs->highest_mark));
    omissions.ceilings[OMISSION_LOST_CHILD] = family_ceiling(family);
    return omissions;
}

static void finish_recording(const struct outputs *outputs, const struct family *family, struct member *member,
                             struct deferred_errors *errors)
{
    struct omissions omissions = outputs->process ? omissions_of_chosen(outputs, family, member)
                                                  : omissions_of_run(outputs, family, outputs->unrecorded);
    if (member->first && member->image.state == PROCESS_DEAD) /* the run itself has reaped it */
        omissions.ceilings[OMISSION_RSS_LIMIT] = family->highest_rss;
    omit(member->recording, &omissions, errors);
    finish(&member->recording, errors);
}

/* Nearly every script has a brief helper, and only a large one is worth a file of gaps. */
static void note_if_without_csv(struct outputs *outputs, const struct member *member)
{
    if (!member->csv_begun && !member_is_live(member) && peak_of(&member->image) >= NOTABLE_HELPER)
        note_other(&outputs->without_csv, &member->image);
}

void outputs_step(struct outputs *outputs, struct family *family, struct deferred_errors *errors)
{
    outputs->open_csv = outputs->open_recordings = 0;
    outputs->due = INT64_MAX;
    for (size_t i = 0; i < family->count; i++) {
        struct member *member = &family->members[i];
        if (csv_is_due(outputs, member)) {
            member->csv_begun = true;
            member->csv = start(family, member, &outputs->csv, errors);
        }
        if (recording_is_due(outputs, member)) {
            outputs->recorded = member->image;
            if (outputs->process)
                outputs->largest_other = (struct catalog_entry){0};
            member->recording = start(family, member, &outputs->recording, errors);
        }
        outputs->open_csv += step(outputs, &member->csv, member->first, errors);
        if (step(outputs, &member->recording, true, errors))
            outputs->open_recordings++;
        else if (member->recording && outputs->process && member->image.state == PROCESS_EXITED)
            finish_recording(outputs, family, member, errors);
        note_peak(outputs, &member->image);
        note_if_without_csv(outputs, member);
    }
    if (outputs_wanted(outputs))
        note_images(outputs, family);
}

static void check_recorded_process(const struct outputs *outputs, struct deferred_errors *errors)
{
    const struct catalog_entry *recorded = &outputs->recorded, *other = &outputs->largest_other;
    struct error notice;
    if (recorded->pid == 0 && other->pid != 0) {
        if (outputs->process)
            error_set(&notice, "'%s' was not written, as no tracked process matched '%s'; try --process '%s'",
                      outputs->recording.path, outputs->process, other->program);
        else
            error_set(&notice, "'%s' was not written, as the first process was not tracked; try --process '%s'",
                      outputs->recording.path, other->program);
        deferred_errors_fail(errors, &notice);
    } else if (peak_of(other) > peak_of(recorded) + peak_of(recorded) / 4 + NOTABLE_LEAD) {
        const char *remedy = strcmp(recorded->program, other->program) != 0
                                 ? "choose the process with --process GLOB"
                                 : "take that one with 'llmtop record PID' as it runs, or use --csv or --budget";
        error_set(&notice, "'%s' holds %s (%d), with a peak of %s MiB, but %s (%d) was larger, at %s MiB; %s",
                  outputs->recording.path, recorded->program, recorded->pid, format_mib_fixed(peak_of(recorded)).text,
                  other->program, other->pid, format_mib_fixed(peak_of(other)).text, remedy);
        deferred_errors_warn(errors, &notice);
    }
}

void outputs_finish(struct outputs *outputs, struct family *family, struct deferred_errors *errors)
{
    const struct omissions beside_csv = omissions_of_run(outputs, family, outputs->without_csv);
    for (size_t i = 0; i < family->count; i++) {
        struct member *member = &family->members[i];
        if (member->first)
            omit(member->csv, &beside_csv, errors);
        finish(&member->csv, errors);
        finish_recording(outputs, family, member, errors);
    }
    if (outputs->recording.path)
        check_recorded_process(outputs, errors);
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
