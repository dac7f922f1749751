#include "cli/run/member_capture.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "snapshot/gap.h"
#include "source/source_loading.h"

static void tell(void *errors, const struct error *notice)
{
    deferred_errors_warn(errors, notice);
}

struct capture *member_capture_start(const struct family *family, struct source *source, struct error *error,
                                     const struct capture_options *options, struct deferred_errors *errors)
{
    struct capture *capture = NULL;
    if (source) {
        struct capture_options own = *options;
        own.from_start = true;
        own.tell = tell;
        own.context = errors;
        source_load_in_background(source, family->in_background);
        capture = capture_start(source, &own, error);
        source_close(source);
    }
    if (!capture)
        deferred_errors_fail(errors, error);
    return capture;
}

/* Each capture has its own times, so stepping all at each would cost the square of their number. */
bool member_capture_step(struct capture **capture, bool is_live, int64_t *due, struct deferred_errors *errors)
{
    if (!*capture)
        return false;
    struct error error;
    const bool rests = is_live && capture_due(*capture) > clock_now();
    const enum capture_status status = rests ? CAPTURE_RUNNING : capture_step(*capture, &error);
    if (status == CAPTURE_FAILED) {
        deferred_errors_fail(errors, &error);
        member_capture_finish(capture, errors);
    } else if (status == CAPTURE_RUNNING) {
        *due = smaller(*due, capture_due(*capture));
    }
    return status == CAPTURE_RUNNING;
}

void member_capture_omit(struct capture *capture, const struct omissions *omissions, struct deferred_errors *errors)
{
    struct error error;
    if (capture && !capture_omit(capture, omissions, &error))
        deferred_errors_fail(errors, &error);
}

void member_capture_finish(struct capture **capture, struct deferred_errors *errors)
{
    struct error error;
    if (*capture && !capture_finish(*capture, &error))
        deferred_errors_fail(errors, &error);
    *capture = NULL;
}

void omit_image(struct omissions *omissions, const struct catalog_entry *image)
{
    omission_raise(omissions, OMISSION_OTHER_HEAP, image->heap_peak);
    omission_raise(omissions, OMISSION_OTHER_RSS, image->peak_rss);
}

struct omissions omissions_of_run(const struct family *family, int64_t mark, struct omissions omissions)
{
    if (family->some_were_killed && family_had_larger(family, mark))
        omissions.ceilings[OMISSION_KILLED] = family->highest_rss;
    if (family->unseen.count > 0)
        omissions.ceilings[OMISSION_UNTRACKED] = family_unseen_ceiling(family, mark);
    omission_raise(&omissions, OMISSION_OTHER_RSS, family_larger_child(family, mark));
    omissions.ceilings[OMISSION_LOST_CHILD] = family_ceiling(family);
    return omissions;
}
