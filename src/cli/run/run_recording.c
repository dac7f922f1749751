#include "cli/run/run_recording.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/text_sanitize.h"
#include "base/xalloc.h"
#include "cli/message.h"
#include "recording/write/recorder.h"
#include "snapshot/gap.h"

#include <fnmatch.h>
#include <stdlib.h>

/* A smaller image that went on by exec was only on its way to the program that matters. */
enum { LEAST_REPLACED = 16 << 20 };

static bool has_file(struct run_recording *recording, struct deferred_errors *errors)
{
    if (recording->writer || recording->failed)
        return !recording->failed;
    struct error error;
    recording->writer = recording_writer_open(recording->options.path, &error);
    recording->failed = !recording->writer;
    if (recording->failed) {
        deferred_errors_fail(errors, &error);
    } else if (recording_writer_earlier(recording->writer)) {
        error_set(&error, EARLIER_RECORDING_FORMAT, recording_writer_earlier(recording->writer));
        deferred_errors_warn(errors, &error);
    }
    return !recording->failed;
}

static void note_image(struct run_recording *recording, struct recorded_member *recorded,
                       const struct catalog_entry *image)
{
    struct member_peaks *peaks = &recorded->peaks;
    peaks->rss = larger(peaks->rss, image->peak_rss);
    peaks->likely_rss = larger(peaks->likely_rss, image->likely_peak_rss);
    peaks->heap = larger(peaks->heap, image->heap_peak);
    recording->highest_recorded = larger(recording->highest_recorded, peaks->likely_rss);
}

/* These two take the source, as member_capture_start does. */
static struct capture *start(const struct run_recording *recording, const struct family *family,
                             struct recorded_member *recorded, struct source *source, struct error *error,
                             struct deferred_errors *errors)
{
    struct capture_options options = recording->options;
    options.writer = recording->writer;
    options.member = recorded;
    return member_capture_start(family, source, error, &options, errors);
}

static void begin(struct run_recording *recording, const struct family *family, struct member *member,
                  struct source *source, struct error *error, struct deferred_errors *errors)
{
    member->recorded = xalloc(1, sizeof *member->recorded);
    note_image(recording, member->recorded, &member->image);
    member->recording = start(recording, family, member->recorded, source, error, errors);
}

static void end(struct run_recording *recording, const struct family *family, struct member *member,
                struct deferred_errors *errors)
{
    struct omissions omissions = {.ceilings[OMISSION_BY_CHOICE] = recording->process != NULL};
    if (member->first && member->image.state == PROCESS_DEAD) /* the run itself has reaped it */
        omissions.ceilings[OMISSION_RSS_LIMIT] = family->highest_rss;
    member_capture_omit(member->recording, &omissions, errors);
    recording->lost_a_child |= member->recording && capture_lost_a_child(member->recording);
    member_capture_finish(&member->recording, errors);
    if (member->recorded->pid != 0)
        member_names_add(&recording->closed, member->recorded);
    else
        omit_image(&recording->unrecorded, &member->image);
    free(member->recorded);
    member->recorded = NULL;
}

static void drop_brief(struct run_recording *recording)
{
    if (recording->brief.source)
        omit_image(&recording->unrecorded, &recording->brief.image);
    highest_free(&recording->brief);
}

static void record_brief(struct run_recording *recording, const struct family *family, struct deferred_errors *errors)
{
    struct highest *brief = &recording->brief;
    if (!brief->source || brief->image.likely_peak_rss <= recording->highest_recorded || !has_file(recording, errors)) {
        drop_brief(recording);
        return;
    }
    struct member member = {.image = brief->image};
    struct error error;
    source_use_read_options(brief->source, family->read_options);
    begin(recording, family, &member, brief->source, &error, errors);
    brief->source = NULL;
    end(recording, family, &member, errors);
}

static bool is_wanted(const struct run_recording *recording, const struct catalog_entry *image)
{
    return !recording->process || fnmatch(recording->process, image->program, 0) == 0;
}

/* For a process that is over, or is seen for the last time, and has not been recorded. */
static void consider_brief(struct run_recording *recording, const struct catalog_entry *image)
{
    struct highest *brief = &recording->brief;
    const struct catalog_entry *loser = image, before = brief->image;
    const bool had_one = brief->source != NULL;
    if (is_wanted(recording, image) && image->likely_peak_rss > recording->highest_recorded &&
        (!image->replaced || image->likely_peak_rss >= LEAST_REPLACED) && highest_consider(brief, image)) {
        loser = had_one ? &before : NULL;
        if (!had_one)
            recording->brief_due = clock_now() + recording->options.interval;
    }
    if (loser)
        omit_image(&recording->unrecorded, loser);
}

static bool is_due(const struct run_recording *recording, const struct member *member)
{
    const bool leads = recording->process ? !recording->writer : member->first;
    return is_wanted(recording, &member->image) &&
           (leads || (member_is_live(member) && clock_now() - member->began >= recording->options.interval));
}

static void decide(struct run_recording *recording, const struct family *family, struct member *member, bool last,
                   struct deferred_errors *errors)
{
    if (member->recording_decided)
        return;
    if (!is_wanted(recording, &member->image) &&
        member->image.likely_peak_rss >= recording->passed_over.likely_peak_rss)
        recording->passed_over = member->image;
    struct error error;
    if (is_due(recording, member) && has_file(recording, errors))
        begin(recording, family, member, member_open(family, member, &error), &error, errors);
    else if (last || (!member_is_live(member) && !(member->first && member->image.replaced)))
        consider_brief(recording, &member->image);
    else
        return;
    member->recording_decided = true;
}

/* The catalog also has the images that members have left by exec since the last step. */
static void note_replaced(struct run_recording *recording, const struct family *family)
{
    for (size_t i = 0; i < family->catalog.count; i++) {
        const struct catalog_entry *image = &family->catalog.entries[i];
        const struct member *member = image->run == family->run && image->replaced ? family_find(family, image) : NULL;
        if (member && member->recorded)
            note_image(recording, member->recorded, image);
        else if (member && member->image.started != image->started)
            omit_image(&recording->unrecorded, image);
    }
}

static void step_tree(struct run_recording *recording, const struct family *family, int64_t *due,
                      struct deferred_errors *errors)
{
    struct error error;
    if (recording->tree->source && !recording->tree_member.is_tree && has_file(recording, errors)) {
        recording->tree_member.is_tree = true;
        recording->tree_capture =
            start(recording, family, &recording->tree_member, run_tree_open(recording->tree, &error), &error, errors);
    }
    member_capture_step(&recording->tree_capture, true, due, errors);
}

size_t run_recording_step(struct run_recording *recording, struct family *family, int64_t *due,
                          struct deferred_errors *errors)
{
    if (!recording->options.path)
        return 0;
    size_t open = 0;
    for (struct member *member = family->members; member < family->members + family->count; member++)
        decide(recording, family, member, false, errors);
    note_replaced(recording, family);
    for (struct member *member = family->members; member < family->members + family->count; member++) {
        if (!member->recorded)
            continue;
        note_image(recording, member->recorded, &member->image);
        if (member_capture_step(&member->recording, member_is_live(member), due, errors))
            open++;
        else if (!member_is_live(member) && !member->first) /* the first has yet to learn the kernel's figure */
            end(recording, family, member, errors);
    }
    step_tree(recording, family, due, errors);
    if (recording->brief.source && clock_now() >= recording->brief_due)
        record_brief(recording, family, errors);
    return open;
}

static void tell_choice(const struct run_recording *recording)
{
    const struct member_names *all = &recording->closed;
    if (all->count < 2)
        return;
    message("'%s' holds %s", recording->options.path, member_names_text(all).text);
    message("it opens on %s, which peaked highest; see --process and --tree",
            text_within(all->highest[0].program, MEMBER_NAME_ROOM).text);
}

static void tell_of_no_match(const struct run_recording *recording, struct deferred_errors *errors)
{
    struct error failure;
    error_set(&failure, "'%s' was not written, as no tracked process matched '%s'; try --process '%s'",
              recording->options.path, recording->process, recording->passed_over.program);
    deferred_errors_fail(errors, &failure);
}

static void close_file(struct run_recording *recording, const struct family *family, int64_t mark,
                       struct deferred_errors *errors)
{
    struct omissions omissions = omissions_of_run(family, mark, recording->unrecorded);
    if (!recording->lost_a_child)
        omissions.ceilings[OMISSION_LOST_CHILD] = 0;
    const struct omissions missed_by_tree = run_tree_omissions(recording->tree);
    if (recording->tree->source || family_count_processes(family) > 1)
        omissions_add(&omissions, &missed_by_tree);
    struct error error;
    const bool ended = recorder_end_run(recording->writer, &omissions, &error);
    if (recording_writer_close(recording->writer, &error) && ended)
        tell_choice(recording);
    else
        deferred_errors_fail(errors, &error);
    recording->writer = NULL;
}

void run_recording_finish(struct run_recording *recording, struct family *family, int64_t mark,
                          struct deferred_errors *errors)
{
    if (!recording->options.path)
        return;
    for (struct member *member = family->members; member < family->members + family->count; member++) {
        decide(recording, family, member, true, errors);
        if (member->recorded)
            end(recording, family, member, errors);
    }
    member_capture_finish(&recording->tree_capture, errors);
    record_brief(recording, family, errors);
    if (recording->writer)
        close_file(recording, family, mark, errors);
    else if (recording->passed_over.pid != 0 && !recording->failed)
        tell_of_no_match(recording, errors);
}
