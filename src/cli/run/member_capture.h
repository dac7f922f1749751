/* What --csv and --save do alike with the capture of a member, or of the tree. A capture may be NULL, as it is after a
 * failure, which goes to `errors`. Main thread only. */
#ifndef CLI_RUN_MEMBER_CAPTURE_H
#define CLI_RUN_MEMBER_CAPTURE_H

#include "cli/run/deferred_errors.h"
#include "cli/run/family/family.h"

/* Takes the source. If that is NULL, `error` says why. */
struct capture *member_capture_start(const struct family *family, struct source *source, struct error *error,
                                     const struct capture_options *options, struct deferred_errors *errors);

/* Returns whether the capture goes on, and then lowers `*due` to its next step. One that is done stays open. */
bool member_capture_step(struct capture **capture, bool is_live, int64_t *due, struct deferred_errors *errors);

void member_capture_omit(struct capture *capture, const struct omissions *omissions, struct deferred_errors *errors);
void member_capture_finish(struct capture **capture, struct deferred_errors *errors);

/* For a process that a capture lacks. */
void omit_image(struct omissions *omissions, const struct catalog_entry *image);

/* Adds what the run could not see. `mark` is the highest RSS that is known of any process. */
struct omissions omissions_of_run(const struct family *family, int64_t mark, struct omissions omissions);

#endif
